"""Pairs the files of a folder into problems."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from ._errors import RefusalError

# macOS leaves a "._NAME" of its own beside each file that it copies to another kind of disk.
MATRIX_FILE = re.compile(r"(?!\._)(?P<name>.*)\.(?P<role>[AB])\.(npy|mtx)(\.gz)?", re.IGNORECASE | re.DOTALL)
# The role of an input or its format, without the other: k.A.npz, k.A.npy.bz2, k_A.npy, k.H.mtx.
_LIKE_MATRIX_FILE = re.compile(r"(?!\._).*(\.[AB]\.|\.(npy|mtx)(\.|$))", re.IGNORECASE | re.DOTALL)
_SKIPPED = "skipped, since inputs end in .A.npy, .B.npy, .A.mtx or .B.mtx, and perhaps .gz"


@dataclass(frozen=True)
class ProblemFiles:
    index: int
    name: str
    a: Path
    b: Path | None


def find_problems(folder: Path, remark: Callable[[list[tuple[str, Path]]], None]) -> list[ProblemFiles]:
    """In the order of their names, where k2 comes before k10. `remark` hears of files that look like inputs."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise RefusalError(f"{folder}: {error.strerror}") from error

    files: dict[str, dict[str, Path]] = {"A": {}, "B": {}}
    faults, skipped = [], []
    for path in paths:
        if match := MATRIX_FILE.fullmatch(path.name):
            other = files[match["role"].upper()].setdefault(match["name"], path)
            if other != path:
                faults.append(f"{path}: {other.name} names the same matrix; remove one of them")
        elif _LIKE_MATRIX_FILE.match(path.name):
            skipped.append(path)
    remark([(_SKIPPED, path) for path in skipped])
    a, b = files["A"], files["B"]
    faults += [f"{path}: has no {name}.A.npy or {name}.A.mtx beside it" for name, path in b.items() if name not in a]
    if faults or not a:
        raise RefusalError(*faults or [f"{folder}: holds no file named NAME.A.npy or NAME.A.mtx"])
    return [ProblemFiles(k, name, a[name], b.get(name)) for k, name in enumerate(sorted(a, key=_natural_order))]


def _natural_order(name: str) -> list[str | float]:
    """With decimal fractions, so that k0.125 comes before k0.25."""
    return [float(part) if k % 2 else part for k, part in enumerate(re.split(r"([0-9]+(?:\.[0-9]+)?)", name))]
