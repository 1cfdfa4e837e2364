"""The Python reference lists its names one by one, to group them. The other references read whole files."""

import re

import pytest
from snippets import ROOT


@pytest.mark.parametrize("module", ["batcheig", "batcheig.mpi"])
def test_the_python_reference_has_every_public_name(module: str):
    page = (ROOT / "docs/reference/python.rst").read_text()
    listed = re.findall(rf"^\.\. autoapi(?:class|function):: {module}\.(\w+)$", page, re.MULTILINE)
    assert sorted(listed) == sorted(pytest.importorskip(module, exc_type=ImportError).__all__)
