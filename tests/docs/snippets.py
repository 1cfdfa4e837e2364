"""Reads the fenced blocks of the manual. test_snippets.py says what becomes of each."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(
    r"^(?: *<!-- test: (?P<verb>\w+) *(?P<argument>[^\n]*?) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
_IMPORT = re.compile(r"^(?:import|from) (\w+)", re.MULTILINE)


@dataclass
class Snippet:
    page: Path
    line: int
    language: str
    code: str
    is_marked_to_run: bool = False
    output: str = ""
    """What the manual says that it prints."""
    files: dict[str, str] = field(default_factory=dict)
    """Those that the page has told the reader to save so far."""

    @property
    def name(self) -> str:
        return "-".join([f"{self.page.name}:{self.line}", *self.imports])

    @property
    def imports(self) -> list[str]:
        return sorted(set(_IMPORT.findall(self.code))) if self.language == "python" else []

    def context(self, suffix: str) -> str:
        paths = [Path(__file__).parent / "context" / f"{stem}{suffix}" for stem in ("manual", self.page.stem)]
        return "".join(path.read_text() for path in paths if path.exists())


def read_page(page: Path) -> list[Snippet]:
    text = page.read_text()
    snippets: list[Snippet] = []
    files: dict[str, str] = {}
    for block in _BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("language")) + 1
        snippet = Snippet(page, line, block["language"], textwrap.dedent(block["code"]), files=files)
        if block["verb"] == "output":
            snippets[-1].output += snippet.code
            continue
        if block["verb"] == "run":
            snippet.is_marked_to_run = True
        elif block["verb"] == "with":
            snippet.code = f"{block['argument']}\n{snippet.code}"
        elif block["verb"] == "file":
            files = {**files, block["argument"]: snippet.code}
        elif block["verb"]:
            raise ValueError(f"{page}:{line}: no test is called {block['verb']!r}")
        snippets.append(snippet)
    return snippets


def in_language(*languages: str) -> list[Snippet]:
    return [snippet for snippet in ALL if snippet.language in languages]


def python_programs() -> list[Snippet]:
    """Joins each block that imports nothing to the one before it on its page."""
    programs: list[Snippet] = []
    for snippet in in_language("python"):
        if snippet.imports or not programs or programs[-1].page != snippet.page:
            programs.append(snippet)
        else:
            programs[-1].code += snippet.code
            programs[-1].output += snippet.output
    return programs


ALL = [snippet for page in PAGES for snippet in read_page(page)]
