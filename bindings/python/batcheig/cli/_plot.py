"""Draws the eigenvalues of a folder's problems as bands."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._kind import Array
from ._errors import RefusalError
from ._folder import ProblemFiles
from ._output import PendingFile, naming

_FORMATS = ("png", "svg", "pdf")
_MOST_NAMES = 12
_MOST_DOTS = 64


class Plot(PendingFile):
    def __init__(self, path: Path, problems: Sequence[ProblemFiles]) -> None:
        self._format = path.suffix[1:].lower()
        if self._format not in _FORMATS:
            raise RefusalError(f"{path}: the name of a plot must end in .png, .svg or .pdf")
        if importlib.util.find_spec("matplotlib") is None:
            raise RefusalError("--plot needs Matplotlib: pip install matplotlib")
        with _drawing(path):
            from matplotlib.backend_bases import get_registered_canvas_class
            from matplotlib.figure import Figure

            get_registered_canvas_class(self._format)  # Imports the format's backend now, and not after the work.
            self._figure = Figure(figsize=(7, 4.5), dpi=150, constrained_layout=True)
        super().__init__(path, problems)

    def draw(self, folder: Path, names: Sequence[str], values: Array) -> None:
        """`values` has a row for each problem. NaN leaves a gap."""
        axes = self._figure.subplots()
        axes.plot(values, color="tab:blue", linewidth=0.8, marker="." if len(names) <= _MOST_DOTS else "", markersize=4)
        ticks = range(0, len(names), -(-len(names) // _MOST_NAMES))
        axes.set_xticks(ticks)
        axes.set_xticklabels([_literal(names[k]) for k in ticks], rotation=45, ha="right", rotation_mode="anchor")
        axes.set(title=_literal(folder.resolve().name), xlabel="problem", ylabel="eigenvalue")
        with _drawing(self.path), naming(self.path):
            self._figure.savefig(self.file, format=self._format)


@contextmanager
def _drawing(path: Path) -> Iterator[None]:
    """The user's settings may name a backend, or a program such as LaTeX, that is not there."""
    try:
        yield
    except (ImportError, RuntimeError, ValueError) as error:
        raise RefusalError(f"{path}: Matplotlib cannot draw it: {error}") from error


def _literal(name: str) -> str:
    """A file's name as text that Matplotlib neither rejects nor takes for a formula."""
    return os.fsencode(name).decode(errors="replace").replace("$", r"\$")
