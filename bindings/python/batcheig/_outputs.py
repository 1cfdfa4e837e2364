"""Room for a batch's eigenpairs, in arrays of the kind that each problem's A is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ._inputs import Inputs, Stack, kind_of
from ._kind import NUMPY, Kind
from ._selection import Indices
from ._tables import COLUMN_MAJOR, ROW_MAJOR, MatrixTable, Strided, for_each


class Room(Protocol):
    """Holds an array of the same rank for each problem."""

    place: MatrixTable | Strided
    """Where they lie. Eigenvalues count as a matrix of one row."""

    def take(self, pairs: Indices | None, abandoned: list[int]) -> Any:
        """What the caller gets: the first pairs[k] columns of each array, or all, and NaN in the abandoned ones."""


class _Stacked:
    """One array whose first index is the problem."""

    place: MatrixTable | Strided

    def __init__(self, kind: Kind, count: int, rows: int | None, columns: int, dtype: np.dtype[Any]) -> None:
        n = 1 if rows is None else rows
        shape, ld, layout = ((columns, n), n, COLUMN_MAJOR) if kind.has_views else ((n, columns), columns, ROW_MAJOR)
        self._kind = kind
        self._array, address = kind.empty((count, columns) if rows is None else (count, *shape), dtype)
        self.place = Strided(address, n, max(ld, 1), layout, n * columns * dtype.itemsize, self._array)

    def take(self, pairs: Indices | None, abandoned: list[int]) -> Any:
        array = self._kind.with_nan(self._array, np.array(abandoned)) if abandoned else self._array
        if array.ndim == 3 and self._kind.has_views:
            array = array.swapaxes(1, 2)
        return array if pairs is None else [array[k, ..., :m] for k, m in enumerate(pairs.tolist())]


class _Packed:
    """Views into one buffer, which costs one allocation however many problems there are."""

    place: MatrixTable | Strided

    def __init__(self, kind: Kind, rows: Indices | None, columns: Indices, dtype: np.dtype[Any]) -> None:
        self._kind, self._rows, self._columns = kind, rows, columns
        self._sizes = columns if rows is None else rows * columns
        self._starts = self._sizes.cumsum() - self._sizes
        self._buffer, address = kind.empty((int(self._sizes.sum()),), dtype)
        self.place = _table(address + self._starts * dtype.itemsize, rows, columns, COLUMN_MAJOR, self._buffer)

    def take(self, pairs: Indices | None, abandoned: list[int]) -> Any:
        pairs = self._columns if pairs is None else pairs
        buffer, starts = self._buffer, self._starts.tolist()
        for k in abandoned:
            self._kind.with_nan(buffer, slice(starts[k], starts[k] + int(self._sizes[k])))
        if self._rows is None:
            return [buffer[start : start + m] for start, m in zip(starts, pairs.tolist())]
        shapes = zip(self._rows.tolist(), pairs.tolist())
        return [buffer[start : start + n * m].reshape(m, n).T for start, (n, m) in zip(starts, shapes)]


class _Separate:
    """An array for each problem: where their kinds differ, or where a slice of a buffer would be a copy."""

    place: MatrixTable | Strided

    def __init__(self, kinds: Sequence[Kind], rows: Indices | None, columns: Indices, dtype: np.dtype[Any]) -> None:
        shapes = zip(columns.tolist()) if rows is None else zip(rows.tolist(), columns.tolist())
        made = [kind.empty(shape, dtype) for kind, shape in zip(kinds, shapes)]
        self._kinds = kinds
        self._arrays = [array for array, _ in made]
        self.place = _table(np.array([address for _, address in made], np.int64), rows, columns, ROW_MAJOR, made)

    def take(self, pairs: Indices | None, abandoned: list[int]) -> Any:
        arrays = list(self._arrays)
        for k in abandoned:
            arrays[k] = self._kinds[k].with_nan(arrays[k], ...)
        if pairs is None:
            return arrays
        return [array if array.shape[-1] == m else array[..., :m] for array, m in zip(arrays, pairs.tolist())]


def _table(addresses: Indices, rows: Indices | None, columns: Indices, layout: int, owner: object) -> MatrixTable:
    n = np.ones(1, np.int64) if rows is None else rows
    ld = np.maximum(n if layout == COLUMN_MAJOR else columns, 1)
    return MatrixTable(addresses, n, ld, np.array([layout], np.int32), owner)


class Outputs:
    """The addresses that the library writes to, and the arrays that the caller then gets."""

    def __init__(self, inputs: Inputs, room: Indices, common_size: int | None, *, with_vectors: bool) -> None:
        """Problem k has at most room[k] pairs. A `common_size` says that every one of them has so many."""
        self.room = room
        self.values = _allocate(inputs, room, common_size, vectors=False)
        self.vectors = _allocate(inputs, room, common_size, vectors=True) if with_vectors else None


def _allocate(inputs: Inputs, room: Indices, common_size: int | None, *, vectors: bool) -> Room:
    a, count = inputs.a, inputs.count
    dtype = inputs.dtype if vectors else np.dtype(inputs.dtype.char.lower())
    if isinstance(a, Stack) and common_size is not None:
        return _Stacked(kind_of(a.array), count, a.n if vectors else None, common_size, dtype)
    rows, columns = for_each(inputs.orders, count) if vectors else None, for_each(room, count)
    if not inputs.foreign_kinds or count == 0:
        return _Packed(NUMPY, rows, columns, dtype)
    kinds = [kind_of(a.array)] * count if isinstance(a, Stack) else [kind_of(matrix) for matrix in a]
    if kinds[0].has_views and kinds.count(kinds[0]) == count:
        return _Packed(kinds[0], rows, columns, dtype)
    return _Separate(kinds, rows, columns, dtype)
