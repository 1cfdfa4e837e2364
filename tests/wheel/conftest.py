"""The wheel that scripts/wheel has put into dist/, and the environments that it is installed into."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from outsider import ROOT, run

# For each environment, what comes from conda-forge and what comes from PyPI.
ENVIRONMENTS = {
    "bare": ("python=3.9 libstdcxx", ""),  # NumPy needs the latter.
    "pip": ("python=3.13", "jax matplotlib numpy pytest scipy threadpoolctl torch"),
    "conda-openblas": ("python=3.14 libblas=*=*openblas numpy scipy threadpoolctl", ""),
    "conda-mkl": ("python=3.13 libblas=*=*mkl numpy pytorch-cpu>=2.11 scipy threadpoolctl", ""),
}


@pytest.fixture(scope="session")
def wheel() -> Path:
    (version,) = re.findall(r"project\(batcheig VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    path = ROOT / f"dist/batcheig-{version}-py3-none-manylinux_2_28_x86_64.whl"
    assert path.exists(), "run scripts/wheel first"
    return path


@pytest.fixture(scope="session")
def python_of(wheel: Path) -> Callable[[str], Path]:
    """The interpreter of an environment that holds the wheel. The environments are kept between runs."""

    @functools.cache
    def install(name: str) -> Path:
        from_conda, from_pypi = (packages.split() for packages in ENVIRONMENTS[name])
        prefix = ROOT / "build-wheel-tests" / name
        python = prefix / "bin/python"
        if not python.exists():
            run("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", "pip", *from_conda)
        run(python, "-m", "pip", "uninstall", "--yes", "batcheig")
        run(python, "-m", "pip", "install", "--only-binary=:all:", "--no-compile", wheel, *from_pypi)
        return python

    return install


@pytest.fixture(scope="session")
def tools() -> Path:
    """The conda environment that scripts/wheel builds with."""
    return ROOT / "build-manylinux/tools"
