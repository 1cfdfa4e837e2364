"""The files that the command writes: each appears whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from .._kind import Array
from .._library import version
from ._errors import RefusalError
from ._folder import MATRIX_FILE, ProblemFiles

FORMAT_VERSION = 1


@dataclass
class Solution:
    """What became of one problem."""

    index: int
    n: int
    dtype: str
    status: str
    failure: str
    """The status in words, with its stage and minor, and B's file or the device's text if either is to blame."""
    place: str
    values: Array
    vectors: Array | None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RefusalError(f"{path}: cannot be written: {error.strerror or error}") from error


def _input_that_is(target: Path, problems: Sequence[ProblemFiles]) -> Path | None:
    """Either may be a link to the other."""
    if not target.exists():
        return None
    inputs = (path for files in problems for path in (files.a, files.b) if path is not None)
    return next((path for path in inputs if path.exists() and target.samefile(path)), None)


class PendingFile:
    """A temporary file that takes the place of `path` on `commit`. Making it shows that the place can be written."""

    def __init__(self, path: Path, problems: Sequence[ProblemFiles]) -> None:
        self.path = path
        with naming(path):
            self._target = Path(os.path.realpath(path))
            if self._target.exists() and not self._target.is_file():
                raise RefusalError(f"{path}: is not a regular file")
            if MATRIX_FILE.fullmatch(path.name):
                raise RefusalError(f"{path}: is named like an input")
            if (same := _input_that_is(self._target, problems)) is not None:
                raise RefusalError(f"{path}: is the same file as the input {same}")
            if MATRIX_FILE.fullmatch(self._target.name):
                raise RefusalError(f"{path}: is a link to {self._target}, which is named like an input")
            self._temporary = self._target.with_name(f".batcheig-{secrets.token_hex(8)}.tmp")
            self.file: IO[bytes] = self._temporary.open("xb")

    def commit(self) -> None:
        with naming(self.path):
            self.file.flush()
            os.fsync(self.file.fileno())
            self.file.close()
            with suppress(OSError):  # There is no older file, or the file system has no permissions.
                shutil.copymode(self._target, self._temporary)
            self._temporary.replace(self._target)

    def discard(self) -> None:
        """Does nothing after `commit`."""
        self._temporary.unlink(missing_ok=True)
        with suppress(OSError):  # The disk that it would flush to is full.
            self.file.close()


class Archive(PendingFile):
    """The .npz file of docs/cli.md. Vectors are added as they come, so they need not fit in memory together."""

    def __init__(self, path: Path, problems: Sequence[ProblemFiles]) -> None:
        super().__init__(path, problems)
        self._zip = zipfile.ZipFile(self.file, "w")

    def add_vectors(self, solution: Solution) -> None:
        if solution.vectors is not None:
            self._add(f"vectors_{solution.index}", solution.vectors)

    def add_tables(self, names: Sequence[str], solutions: Sequence[Solution]) -> None:
        self._add("version", np.int64(FORMAT_VERSION))
        self._add("written_by", f"batcheig {version()}")
        self._add("names", names)
        self._add("status", [solution.status for solution in solutions])
        self._add("n", np.array([solution.n for solution in solutions], np.int64))
        self._add("m", np.array([len(solution.values) for solution in solutions], np.int64))
        self._add("values", value_table(solutions))
        with naming(self.path):
            self._zip.close()

    def discard(self) -> None:
        with suppress(OSError, ValueError):
            self._zip.close()
        super().discard()

    def _add(self, key: str, array: ArrayLike) -> None:
        npy: Any = np.lib.format
        with naming(self.path), self._zip.open(f"{key}.npy", "w", force_zip64=True) as member:
            npy.write_array(member, np.asarray(array), allow_pickle=False)


def value_table(solutions: Sequence[Solution]) -> Array:
    """A row for each problem, padded with NaN."""
    table = np.full((len(solutions), max(len(solution.values) for solution in solutions)), np.nan)
    for row, solution in zip(table, solutions):
        row[: len(solution.values)] = solution.values
    return table
