"""Room for a batch's eigenpairs, in arrays of the kind that each problem's A is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ._inputs import Inputs, Stack, kind_of
from ._kind import NUMPY, Kind
from ._selection import Indices
from ._tables import COLUMN_MAJOR, ROW_MAJOR, MatrixTable


class Room(Protocol):
    """Holds an array of the same rank for each problem."""

    addresses: Indices
    layout: int

    def take(self, pairs: Indices, abandoned: list[int]) -> Any:
        """What the caller gets: the first pairs[k] columns of each array, and NaN in those that were abandoned."""


class _Stacked:
    """One array whose first index is the problem."""

    def __init__(self, kind: Kind, count: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.layout = COLUMN_MAJOR if kind.has_views else ROW_MAJOR
        self._kind = kind
        self._array, address = kind.empty((count, *(shape[::-1] if kind.has_views else shape)), dtype)
        self.addresses = address + np.arange(count, dtype=np.int64) * (math.prod(shape) * dtype.itemsize)

    def take(self, pairs: Indices, abandoned: list[int]) -> Any:
        array = self._kind.with_nan(self._array, np.array(abandoned)) if abandoned else self._array
        return array.swapaxes(1, 2) if array.ndim == 3 and self.layout == COLUMN_MAJOR else array


class _Packed:
    """Views into one buffer, which costs one allocation however many problems there are."""

    layout = COLUMN_MAJOR

    def __init__(self, kind: Kind, rows: Indices | None, columns: Indices, dtype: np.dtype[Any]) -> None:
        self._kind, self._rows = kind, rows
        self._sizes = columns if rows is None else rows * columns
        self._starts = self._sizes.cumsum() - self._sizes
        self._buffer, address = kind.empty((int(self._sizes.sum()),), dtype)
        self.addresses = address + self._starts * dtype.itemsize

    def take(self, pairs: Indices, abandoned: list[int]) -> Any:
        buffer, starts = self._buffer, self._starts.tolist()
        for k in abandoned:
            self._kind.with_nan(buffer, slice(starts[k], starts[k] + int(self._sizes[k])))
        if self._rows is None:
            return [buffer[start : start + m] for start, m in zip(starts, pairs.tolist())]
        shapes = zip(self._rows.tolist(), pairs.tolist())
        return [buffer[start : start + n * m].reshape(m, n).T for start, (n, m) in zip(starts, shapes)]


class _Separate:
    """An array for each problem: where their kinds differ, or where a slice of a buffer would be a copy."""

    layout = ROW_MAJOR

    def __init__(self, kinds: Sequence[Kind], rows: Indices | None, columns: Indices, dtype: np.dtype[Any]) -> None:
        shapes = zip(columns.tolist()) if rows is None else zip(rows.tolist(), columns.tolist())
        made = [kind.empty(shape, dtype) for kind, shape in zip(kinds, shapes)]
        self._kinds = kinds
        self._arrays = [array for array, _ in made]
        self.addresses = np.array([address for _, address in made], np.int64)

    def take(self, pairs: Indices, abandoned: list[int]) -> Any:
        arrays = list(self._arrays)
        for k in abandoned:
            arrays[k] = self._kinds[k].with_nan(arrays[k], ...)
        return [array if array.shape[-1] == m else array[..., :m] for array, m in zip(arrays, pairs.tolist())]


class Outputs:
    """The addresses that the library writes to, and the arrays that the caller then gets."""

    def __init__(self, inputs: Inputs, room: Indices, common_size: int | None, *, with_vectors: bool) -> None:
        """Problem k has at most room[k] pairs. A `common_size` says that every one of them has so many."""
        self._inputs, self._common_size = inputs, common_size
        self.room = room
        self.values = self._allocate(None, np.finfo(inputs.dtype).dtype)
        self.vectors = self._allocate(inputs.orders, inputs.dtype) if with_vectors else None

    def vector_table(self, vectors: Room) -> MatrixTable:
        orders = self._inputs.orders
        ld = np.maximum(orders if vectors.layout == COLUMN_MAJOR else self.room, 1)
        return MatrixTable(vectors.addresses, orders, ld, np.full(len(orders), vectors.layout, np.int32), vectors)

    def _allocate(self, rows: Indices | None, dtype: np.dtype[Any]) -> Room:
        a, m = self._inputs.a, self._common_size
        if isinstance(a, Stack) and m is not None:
            return _Stacked(kind_of(a.array), a.count, (m,) if rows is None else (a.n, m), dtype)
        if not self._inputs.foreign_kinds or len(self.room) == 0:
            return _Packed(NUMPY, rows, self.room, dtype)
        kinds = [kind_of(a.array)] * a.count if isinstance(a, Stack) else [kind_of(matrix) for matrix in a]
        if kinds[0].has_views and kinds.count(kinds[0]) == len(kinds):
            return _Packed(kinds[0], rows, self.room, dtype)
        return _Separate(kinds, rows, self.room, dtype)
