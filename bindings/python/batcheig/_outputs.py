"""Room for a batch's eigenpairs: one allocation for all values and one for all vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._inputs import Array, Inputs
from ._selection import Indices, Ranges
from ._tables import COLUMN_MAJOR, MatrixTable


class Outputs:
    """The addresses that the library writes to, and the arrays that the caller then gets."""

    def __init__(self, inputs: Inputs, ranges: Ranges, *, with_vectors: bool) -> None:
        self._orders = inputs.orders
        self._with_vectors = with_vectors
        self.room = ranges.last - ranges.first
        self._values, self._value_starts = _allocate(self.room, np.finfo(inputs.dtype).dtype)
        self._vectors, self._vector_starts = _allocate(self._orders * self.room * with_vectors, inputs.dtype)

        self.value_addresses = self._values.ctypes.data + self._value_starts * self._values.itemsize
        self.vector_table = MatrixTable(
            address=self._vectors.ctypes.data + self._vector_starts * self._vectors.itemsize,
            n=self._orders,
            ld=np.maximum(self._orders, 1),
            layout=np.full(len(self._orders), COLUMN_MAJOR, np.int32),
            owner=self._vectors,
        )

    def as_stacks(self, n: int, m: int) -> tuple[Array, Array | None]:
        """Values and vectors, if every problem has order n and m pairs."""
        count = len(self._orders)
        vectors = self._vectors.reshape(count, m, n).transpose(0, 2, 1) if self._with_vectors else None
        return self._values.reshape(count, m), vectors

    def as_lists(self, pairs: Indices) -> tuple[list[Array], list[Array] | None]:
        """Values and vectors of the first pairs[k] pairs of each problem."""
        values = [self._values[start : start + m] for start, m in zip(self._value_starts.tolist(), pairs.tolist())]
        if not self._with_vectors:
            return values, None
        return values, [
            self._vectors[start : start + n * m].reshape(m, n).T
            for start, n, m in zip(self._vector_starts.tolist(), self._orders.tolist(), pairs.tolist())
        ]


def _allocate(sizes: Indices, dtype: np.dtype[Any]) -> tuple[Array, Indices]:
    """One buffer for pieces of these sizes, and where each starts."""
    return np.empty(sizes.sum(), dtype), sizes.cumsum() - sizes
