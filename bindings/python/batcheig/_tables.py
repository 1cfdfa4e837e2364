"""Tells the library where matrices lie. An input is copied only if a pointer and a leading dimension cannot do that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Array, Matrices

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
    if isinstance(matrices, np.ndarray):
        return _describe_stack(matrices, dtype)

    # A matrix that appears twice is converted once, so that the library sees that it is shared.
    distinct = {id(matrix): matrix for matrix in matrices if matrix is not None}
    owners, row_of = [], {id(None): (0, 0, 0, COLUMN_MAJOR)}
    for key, matrix in distinct.items():
        readable, ld, layout = _readable(matrix, dtype)
        owners.append(readable)
        row_of[key] = (readable.ctypes.data, len(readable), ld, layout)
    rows = [row_of[id(matrix)] for matrix in matrices]
    addresses, orders, lds, layouts = np.array(rows, np.int64).reshape(-1, 4).T.copy()
    return MatrixTable(addresses, orders, lds, layouts.astype(np.int32), owners)


def _describe_stack(stack: Array, dtype: np.dtype[Any]) -> MatrixTable:
    count, n, _ = stack.shape
    shared = stack.strides[0] == 0  # A broadcast matrix is converted once, not once for each problem.
    readable, ld, layout = _readable(stack[:1] if shared else stack, dtype)
    stride = 0 if shared else readable.strides[0]
    return MatrixTable(
        address=readable.ctypes.data + stride * np.arange(count, dtype=np.int64),
        n=np.full(count, n, np.int64),
        ld=np.full(count, ld, np.int64),
        layout=np.full(count, layout, np.int32),
        owner=readable,
    )


def _readable(array: Array, dtype: np.dtype[Any]) -> tuple[Array, int, int]:
    """A matrix or stack that the library can read, with its leading dimension and layout."""
    n = array.shape[-1]
    if array.dtype == dtype and array.flags.aligned:
        size = dtype.itemsize
        down, across = array.strides[-2:]
        if across == size and down >= n * size and down % size == 0:
            return array, down // size, ROW_MAJOR
        if down == size and across >= n * size and across % size == 0:
            return array, across // size, COLUMN_MAJOR
    return np.array(array, dtype, order="C"), max(n, 1), ROW_MAJOR
