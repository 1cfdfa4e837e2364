"""Sphinx's settings. Its source folder is the repository's root, so the same links work here and on a forge."""

import re
import sys
from pathlib import Path

from sphinx.application import Sphinx

SITE = Path(__file__).parent
ROOT = SITE.parents[1]
sys.path.insert(0, str(SITE))

project = "batcheig"
release = re.findall(r"project\(batcheig VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
copyright = "the batcheig authors"

extensions = ["autoapi.extension", "breathe", "fortran_reference", "myst_parser", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/**", "examples/*/README.md", "tests/compatibility/README.md"]
myst_heading_anchors = 4
highlight_language = "text"
maximum_signature_line_length = 100

html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False

# AutoAPI reads the package without importing it, so the site needs no compiled library.
autoapi_dirs = [str(ROOT / "bindings/python")]
autoapi_generate_api_docs = False
autodoc_typehints = "none"
napoleon_use_ivar = True
default_role = "literal"
# It cannot follow the import of a private constant that is assigned in a tuple or a try block.
suppress_warnings = ["autoapi.python_import_resolution"]

breathe_projects = {project: str(ROOT / "build/site-cache/xml")}
breathe_default_project = project
breathe_show_enumvalue_initializer = True
breathe_show_include = False
breathe_domain_by_extension = {"h": "c"}


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """The sidebar hangs from the front page, but a forge would show its directives as code."""
    if name == root_doc:
        source[0] += (SITE / "contents.txt").read_text()


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
