"""Tells the library where matrices lie. An input is copied only if a pointer and a leading dimension cannot do that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frameworks import wait_for_pinned
from ._inputs import Matrices, Stack
from ._kind import Foreign, Memory

COLUMN_MAJOR, ROW_MAJOR = 0, 1


@dataclass
class MatrixTable:
    """The arguments of a batcheig_batch_set_each_* function: contiguous arrays with an entry for each problem."""

    address: NDArray[np.int64]
    n: NDArray[np.int64]
    ld: NDArray[np.int64]
    layout: NDArray[np.int32]
    owner: object
    """Keeps the memory at those addresses alive."""


def describe(matrices: Matrices, dtype: np.dtype[Any]) -> MatrixTable:
    """The table of these matrices as `dtype`."""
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


def _describe_stack(stack: Stack, dtype: np.dtype[Any]) -> MatrixTable:
    readable, ld, layout = _readable(stack.array, dtype)
    stride = readable.strides[0] if readable.ndim == 3 else 0
    return MatrixTable(
        address=_address(readable) + stride * np.arange(stack.count, dtype=np.int64),
        n=np.full(stack.count, stack.n, np.int64),
        ld=np.full(stack.count, ld, np.int64),
        layout=np.full(stack.count, layout, np.int32),
        owner=readable,
    )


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
