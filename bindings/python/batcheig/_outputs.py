"""Room for a batch's eigenpairs: one allocation for all values and one for all vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._inputs import Array, Inputs
from ._selection import Indices, Ranges
from ._tables import COLUMN_MAJOR, MatrixTable


class Outputs:
    """`values` and `vectors` as the caller gets them, and their addresses as the library does."""

    values: Array | list[Array]
    vectors: Array | list[Array]

    def __init__(self, inputs: Inputs, ranges: Ranges) -> None:
        orders, count, pairs = inputs.orders, len(inputs.orders), ranges.last - ranges.first
        values, value_starts = _allocate(pairs, np.finfo(inputs.dtype).dtype)
        vectors, vector_starts = _allocate(orders * pairs, inputs.dtype)

        self.value_addresses = values.ctypes.data + value_starts * values.itemsize
        self.vector_table = MatrixTable(
            address=vectors.ctypes.data + vector_starts * vectors.itemsize,
            n=orders,
            ld=np.maximum(orders, 1),
            layout=np.full(count, COLUMN_MAJOR, np.int32),
            owner=vectors,
        )

        if isinstance(inputs.a, np.ndarray) and ranges.common_size is not None:
            self.values = values.reshape(count, ranges.common_size)
            self.vectors = vectors.reshape(count, ranges.common_size, inputs.a.shape[1]).transpose(0, 2, 1)
        else:
            self.values = [values[start : start + m] for start, m in zip(value_starts.tolist(), pairs.tolist())]
            self.vectors = [
                vectors[start : start + n * m].reshape(m, n).T
                for start, n, m in zip(vector_starts.tolist(), orders.tolist(), pairs.tolist())
            ]


def _allocate(sizes: Indices, dtype: np.dtype[Any]) -> tuple[Array, Indices]:
    """One buffer for pieces of these sizes, and where each starts."""
    return np.empty(sizes.sum(), dtype), sizes.cumsum() - sizes
