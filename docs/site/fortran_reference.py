"""The directive `fortran-module`, which lists a module's public names with their `!>` comments and declarations.

Doxygen cannot do this: most of the names are generic, and their procedures are included once for each scalar type.
"""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

COMMENT = r"(?P<comment>(?:^ *!>.*\n)*)(?:^ *!.*\n)*"
STATEMENT = r"(?:.*&\n)*.*"
PUBLIC_NAME = re.compile(r"\bbatcheig_\w+", re.IGNORECASE)


def matches(pattern: str, source: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, source, re.MULTILINE)


def text_of(comment: str) -> Iterator[nodes.Node]:
    if comment:
        yield nodes.paragraph(text=re.sub(r"^ *!> ?", "", comment, flags=re.MULTILINE))


def code_of(code: str) -> nodes.Node:
    return nodes.literal_block(code, code, language="fortran")


def specifics(source: str, generic: str) -> list[str]:
    lists = re.findall(rf"interface {generic}\n *(?:module )?procedure({STATEMENT})", source)
    return re.findall(r"\w+", " ".join(lists))


def procedure(source: str, specific: str, name: str) -> Iterator[nodes.Node]:
    """The specific procedure, under the name by which programs call it."""
    header = rf"^ *(?P<kind>[\w() ]*(?:subroutine|function)) {specific}(?P<arguments>\({STATEMENT})\n"
    for found in matches(rf"{COMMENT}{header}(?P<body>(?s:.*?))^ *end (subroutine|function)", source):
        signature = f"{found['kind']} {name}" + re.sub(r" *&\n *", " ", found["arguments"])
        arguments = [f"  {each[1]}" for each in matches(rf"^ *(.*intent\({STATEMENT})", found["body"])]
        yield from text_of(found["comment"])
        yield code_of("\n".join([" &\n    ".join(textwrap.wrap(signature, 76)), *arguments]))


class Module:
    """The module in one file, which only gathers names from the others in its folder."""

    def __init__(self, path: Path) -> None:
        self.text = path.read_text()
        self.sources = [each.read_text() for each in sorted(path.parent.iterdir()) if each.suffix in (".f90", ".inc")]
        self.renames = dict(re.findall(r"(\w+) => (\w+)", self.text))

        lists = re.findall(rf"only:({STATEMENT})", self.text)
        for whole in matches(r"^ *use (\w+)$", self.text):
            # A module with no file of its own is an instance of typed.inc.
            own = [source for source in self.sources if f"module {whole[1]}\n" in source]
            source = own[0] if own else path.with_name("typed.inc").read_text()
            lists += re.findall(rf"public ::({STATEMENT})", source) or re.findall(r"BATCHEIG_\w+ =", source)
        self.names = set(PUBLIC_NAME.findall(" ".join(lists)))

    def constants(self) -> Iterator[nodes.Node]:
        for found in matches(rf"{COMMENT}(?P<code>^.*parameter ::{STATEMENT})", "".join(self.sources)):
            if self.names.intersection(re.findall(r"(\w+) =", found["code"])):
                yield from text_of(found["comment"])
                yield code_of(textwrap.dedent(found["code"]))

    def describe(self, name: str) -> Iterator[nodes.Node]:
        """The type that has this name, and each procedure that the name can call."""
        renamed = {self.renames.get(each, each) for each in [name, *specifics(self.text, name)]}
        for source in self.sources:
            for found in matches(rf"{COMMENT}(?P<code>^ *type :: {name}\n(?s:.*?)end type)", source):
                yield from text_of(found["comment"])
                is_opaque = any(matches(r"^ *private$", found["code"]))
                yield code_of(f"type :: {name}" if is_opaque else textwrap.dedent(found["code"]))
            for found in matches(rf"{COMMENT}^ *interface {name}$", source):
                yield from text_of(found["comment"])
            for specific in sorted({*renamed, *specifics(source, name)}):
                yield from procedure(source, specific, name)


class FortranModule(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        module = Module(Path(self.env.srcdir, self.arguments[0]))
        entries = {name: list(module.describe(name)) for name in sorted(module.names) if name.islower()}
        if any(name.isupper() for name in module.names):
            entries["Constants"] = list(module.constants())
        for name, parts in entries.items():
            if not any(isinstance(part, nodes.literal_block) for part in parts):
                raise self.error(f"{name} is public, but its declaration was not found")
        return [
            nodes.section("", nodes.title(text=name), *parts, ids=[nodes.make_id(name)])
            for name, parts in entries.items()
        ]


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("fortran-module", FortranModule)
    return {"parallel_read_safe": True}
