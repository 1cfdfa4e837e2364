"""Tells the library where matrices lie. An input is copied only if a pointer and a leading dimension cannot do that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._frameworks import wait_for_pinned
from ._inputs import Matrices, Stack
from ._kind import Foreign, Memory

COLUMN_MAJOR, ROW_MAJOR = 0, 1


@dataclass
class MatrixTable:
    """The arguments of a batcheig_batch_set_each_* function: arrays with an entry for each problem, or one for all."""

    address: NDArray[np.int64]
    n: NDArray[np.int64]
    ld: NDArray[np.int64]
    layout: NDArray[np.int32]
    owner: object
    """Keeps the memory at those addresses alive."""


class Strided(NamedTuple):
    """A matrix for each problem, at a fixed distance from the last."""

    address: int
    n: int
    ld: int
    layout: int
    stride_bytes: int
    owner: object

    def table(self, count: int) -> MatrixTable:
        addresses = self.address + self.stride_bytes * np.arange(count, dtype=np.int64)
        n, ld = np.array([[self.n], [self.ld]], np.int64)
        return MatrixTable(addresses, n, ld, np.array([self.layout], np.int32), self.owner)

    def suits_a_stack(self, dtype: np.dtype[Any]) -> bool:
        """Whether batcheig_batch_set_stack can take the stride."""
        return self.stride_bytes >= 0 and self.stride_bytes % dtype.itemsize == 0


LEFT_OUT = Strided(0, 0, 0, COLUMN_MAJOR, 0, None)


def for_each(entries: NDArray[Any], count: int) -> NDArray[Any]:
    """A contiguous array with an entry for each problem, from one that may have a single entry for all."""
    return np.ascontiguousarray(entries) if len(entries) == count else entries.repeat(count)


def describe(matrices: Matrices, dtype: np.dtype[Any]) -> MatrixTable | Strided:
    """Where these matrices lie, as `dtype`."""
    if isinstance(matrices, Stack):
        return _describe_stack(matrices, dtype)

    # A matrix that appears twice is converted once, so that the library sees that it is shared.
    distinct = {id(matrix): matrix for matrix in matrices if matrix is not None}
    owners, row_of = [], {id(None): (0, 0, 0, COLUMN_MAJOR)}
    for key, matrix in distinct.items():
        readable, ld, layout = _readable(matrix, dtype)
        owners.append(readable)
        row_of[key] = (_address(readable), len(readable), ld, layout)
    rows = [row_of[id(matrix)] for matrix in matrices]
    addresses, orders, lds, layouts = np.array(rows, np.int64).reshape(-1, 4).T.copy()
    return MatrixTable(addresses, orders, lds, layouts.astype(np.int32), owners)


def _describe_stack(stack: Stack, dtype: np.dtype[Any]) -> Strided:
    readable, ld, layout = _readable(stack.array, dtype)
    return Strided(_address(readable), stack.n, ld, layout, readable.strides[0] if readable.ndim == 3 else 0, readable)


def _readable(array: Memory, dtype: np.dtype[Any]) -> tuple[Memory, int, int]:
    """A matrix or stack that the library can read, with its leading dimension and layout."""
    n = array.shape[-1]
    if array.dtype == dtype and _is_aligned(array):
        size = dtype.itemsize
        down, across = array.strides[-2:]
        if across == size and down >= n * size and down % size == 0:
            return array, down // size, ROW_MAJOR
        if down == size and across >= n * size and across % size == 0:
            return array, across // size, COLUMN_MAJOR
    wait_for_pinned(array)
    if isinstance(array, Foreign):
        return array.kind.adopt(array.kind.converted(array.source, dtype)), max(n, 1), ROW_MAJOR
    return np.array(array, dtype, order="C"), max(n, 1), ROW_MAJOR


def _address(array: Memory) -> int:
    return array.address if isinstance(array, Foreign) else array.ctypes.data


def _is_aligned(array: Memory) -> bool:
    if isinstance(array, Foreign):  # A GPU loads a complex number in one piece.
        return (array.address | array.strides[0]) % array.dtype.itemsize == 0
    return array.flags.aligned
