"""Reads a square matrix of numbers from a .npy or Matrix Market file. A ValueError says what is wrong with one."""

from __future__ import annotations

import gzip
import re
import warnings
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Callable

import numpy as np

from .._kind import Array
from .._library import MAX_ORDER

_NUMBERS_IN_ENTRY = {"real": 1, "double": 1, "integer": 1, "complex": 2, "pattern": 0}
_FORTRAN_EXPONENT_LETTERS = str.maketrans("dDqQ", "eEeE")
# Fortran drops the letter to make room for a third digit: 0.1+105.
_BARE_EXPONENT = re.compile(r"(\.[0-9]*)([+-][0-9]{3})(?![^\s%])")


def read_matrix(path: Path, remark: Callable[[str], None]) -> Array:
    name = path.name.lower()
    opener: Any = gzip.open if name.endswith(".gz") else open
    if name.removesuffix(".gz").endswith(".npy"):
        with opener(path, "rb") as file:
            return _read_npy(file)
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as text:
        return _read_matrix_market(text, remark)


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) > 2:
        raise ValueError(f"has shape {shape}, which is not one matrix: save each in a file of its own")
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 0:
        raise ValueError(f"has shape {shape}, which is not square")
    if shape[0] > MAX_ORDER:
        raise ValueError(f"has order {shape[0]}, but the largest supported is {MAX_ORDER}")


def _read_npy(file: IO[bytes]) -> Array:
    npy: Any = np.lib.format
    try:
        major, _ = npy.read_magic(file)
        shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    except Exception as error:  # NumPy lets the errors of Python's parser and tokeniser through.
        raise ValueError(f"is truncated, or not a .npy file ({error})") from error
    if dtype.hasobject:
        raise ValueError("holds pickled objects, which are never loaded: save a dense array of numbers")
    if dtype.kind not in "biufc":
        raise ValueError(f"has dtype {dtype}, which is not a type of numbers")
    _require_square(shape)
    file.seek(0)
    try:
        matrix: Array = npy.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise ValueError(f"is truncated: it ends before its {shape[0]} x {shape[1]} entries do") from error
    if file.read(1):  # This also has gzip check its sum.
        raise ValueError("goes on after its first array, but must hold just one")
    return matrix


def _read_matrix_market(text: IO[str], remark: Callable[[str], None]) -> Array:
    """Not scipy.io.mmread, which takes 1.5D+02 for 1.5, and pads a truncated symmetric array with zeros."""
    storage, field, symmetry = _read_banner(text.readline())
    lines = _Lines(text, remark)
    sizes = _words(next(iter(lines), ""))
    if len(sizes) != (3 if storage == "coordinate" else 2) or not all(size.isdecimal() for size in sizes):
        raise ValueError("is truncated, or has no line of sizes after its banner" + f": {lines.quote()}" * bool(sizes))
    n, columns, *stored = map(int, sizes)
    _require_square((n, columns))

    if storage == "coordinate":
        table = _read_table(lines, stored[0], 2 + _NUMBERS_IN_ENTRY[field])
        return _assemble(n, *_indices(table[:, :2], n, lines), _entries(table[:, 2:]), symmetry)
    if symmetry == "general":
        return _entries(_read_table(lines, n * n, _NUMBERS_IN_ENTRY[field])).reshape(n, n).T
    entries = _entries(_read_table(lines, n * (n + 1) // 2, _NUMBERS_IN_ENTRY[field]))
    j, i = np.triu_indices(n)  # The lower triangle, column by column.
    return _assemble(n, i, j, entries, symmetry)


class _Lines:
    """The lines of numbers after the banner. It keeps its place for messages, since NumPy counts rows, not lines."""

    def __init__(self, text: IO[str], remark: Callable[[str], None]) -> None:
        self._text, self._remark = text, remark
        self._number, self._last, self._odd_first_row = 1, "", ""
        self.of_row = array("q")
        """The number of the line that holds each row of the table."""

    def __iter__(self) -> Iterator[str]:
        for line in self._text:
            self._number, self._last = self._number + 1, line.strip()
            if self._last and not self._last.startswith("%"):
                if not line[-1].isspace():
                    self._remark("no newline at the end, so the last number may be truncated")
                yield line

    def rows(self, columns: int) -> Iterator[str]:
        """The remaining lines, with exponents as NumPy reads them."""
        for line in self:
            if not self.of_row and len(_words(line)) != columns:
                self._odd_first_row = self.quote()
            self.of_row.append(self._number)
            yield _BARE_EXPONENT.sub(r"\1e\2", line.translate(_FORTRAN_EXPONENT_LETTERS))

    def quote(self) -> str:
        return f"line {self._number} is {self._last[:80]!r}"

    def at_fault(self) -> str:
        """NumPy takes the first row for the rule, and so stops at a good one if the first is odd."""
        return self._odd_first_row or self.quote()


def _words(line: str) -> list[str]:
    return line.partition("%")[0].split()


def _read_banner(line: str) -> tuple[str, str, str]:
    words = line.lower().split()
    if len(words) != 5 or words[:2] != ["%%matrixmarket", "matrix"]:
        raise ValueError('does not start with "%%MatrixMarket matrix FORMAT FIELD SYMMETRY"')
    storage, field, symmetry = words[2:]
    if symmetry == "skew-symmetric":
        raise ValueError("is skew-symmetric, not Hermitian")
    known = storage in ("array", "coordinate") and symmetry in ("general", "symmetric", "hermitian")
    if not known or field not in _NUMBERS_IN_ENTRY:
        raise ValueError(f"has the unknown kind {' '.join(words[2:])!r}")
    return storage, field, symmetry


def _read_table(lines: _Lines, rows: int, columns: int) -> Array:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # It warns of no rows, which are counted below.
            table = np.loadtxt(lines.rows(columns), comments="%", ndmin=2)
    except ValueError as error:
        raise ValueError(f"is truncated or malformed: {lines.at_fault()}") from error
    if table.size < rows * columns:
        raise ValueError(f"is truncated: it has {table.size} of the {rows * columns} numbers that its header promises")
    if table.size > rows * columns:
        raise ValueError(f"has {table.size} numbers, but its header promises {rows * columns}")
    if table.size > 0 and table.shape != (rows, columns):
        raise ValueError(f"has {table.shape[1]} numbers on each line, but must have {columns}")
    return table.reshape(rows, columns)


def _entries(numbers: Array) -> Array:
    if numbers.shape[1] == 0:
        return np.ones(len(numbers))
    return np.ascontiguousarray(numbers).view(np.complex128 if numbers.shape[1] == 2 else np.float64)[:, 0]


def _indices(numbers: Array, n: int, lines: _Lines) -> tuple[Array, Array]:
    valid = ((numbers >= 1) & (numbers <= n) & (numbers == np.floor(numbers))).all(axis=1)
    if not valid.all():
        (i, j), line = numbers[valid.argmin()], lines.of_row[valid.argmin()]
        raise ValueError(f"has an entry at ({i:g}, {j:g}), but its indices must be integers from 1 to {n}: line {line}")
    rows, columns = numbers.astype(np.int64).T - 1
    return rows, columns


def _assemble(n: int, i: Array, j: Array, entries: Array, symmetry: str) -> Array:
    """Repeated entries add up, as in SciPy, but an entry beside its own mirror image would be doubled."""
    matrix = np.zeros((n, n), entries.dtype)
    np.add.at(matrix, (i, j), entries)
    if symmetry != "general":
        if np.intersect1d((i * n + j)[i > j], (j * n + i)[i < j]).size > 0:
            raise ValueError(f"is marked {symmetry}, but stores entries in both triangles: mark it general")
        i, j = i[i != j], j[i != j]
        matrix[j, i] = matrix[i, j].conj() if symmetry == "hermitian" else matrix[i, j]
    return matrix
