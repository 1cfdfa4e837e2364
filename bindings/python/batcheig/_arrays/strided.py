"""Calls the solver on the arrays of a library that shows their addresses and strides."""

from __future__ import annotations

import math
from abc import abstractmethod
from ctypes import byref, c_int64, c_void_p
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._library import LOWER, UPPER, lib
from .framework import Array, Arrays, Framework, Request, Shape, leading_shape

_COLUMN_MAJOR, _ROW_MAJOR = 0, 1
_EVERY_PROBLEM = -1
_LARGEST_TINY = 16
"""Up to this order, the solver's fused kernels factor B for each problem, shared or not."""
_STATUS, _BYTE = np.dtype(np.int32), np.dtype(np.uint8)
_CODE_AND_REAL_TYPE: dict[np.dtype[Any], tuple[int, np.dtype[Any]]] = {
    np.dtype(name): (code, np.dtype(name.lower())) for code, name in enumerate("fdFD")
}


class Layout(NamedTuple):
    """Of a stack of matrices, in elements."""

    ld: int
    stride: int
    order: int


_ABSENT = Layout(0, 0, _ROW_MAJOR)


@lru_cache(maxsize=1024)
def _layout(shape: Shape, strides: Shape, unit: int, leading: Shape) -> Layout | None:
    """None if one stride does not lead from each problem's matrix to the next. An element is `unit` strides long."""
    if any(stride % unit for stride in strides):
        return None
    *steps, down, across = (0 if extent == 1 else stride // unit for extent, stride in zip(shape, strides))
    axes = [(extent, step) for extent, step in zip(leading, steps) if extent > 1]
    stride = axes[-1][1] if axes else 0
    if stride < 0 or any(outer != extent * inner for (_, outer), (extent, inner) in zip(axes, axes[1:])):
        return None
    n = shape[-1]
    if n <= 1:
        return Layout(1, stride, _ROW_MAJOR)
    if across == 1 and down >= n:
        return Layout(down, stride, _ROW_MAJOR)
    return Layout(across, stride, _COLUMN_MAJOR) if down == 1 and across >= n else None


class StridedFramework(Framework):
    @abstractmethod
    def address(self, array: Array) -> int: ...

    def strides(self, array: Array) -> tuple[Shape, int]:
        """With the length of one element in their unit."""
        return array.strides, array.dtype.itemsize

    def stream(self, like: Array) -> int | None:
        """The current CUDA stream of its device, or None on the host."""
        return None

    def empty(self, shape: Shape, dtype: np.dtype[Any], like: Array) -> Array:
        return self.xp.empty(shape, dtype)

    def contiguous(self, array: Array, shape: Shape) -> Array:
        return self.xp.ascontiguousarray(self.xp.broadcast_to(array, shape))

    def solve(self, a: Array, b: Array | None, sizes: Array | None, request: Request) -> Arrays:
        leading, n, dtype = leading_shape(a, b, sizes), a.shape[-1], self.dtype(a)
        code, real = _CODE_AND_REAL_TYPE[dtype]
        values_shape, vectors_shape = request.shapes(leading, n)
        values, vectors = self.empty(values_shape, real, a), self.empty(vectors_shape, dtype, a)
        statuses = self.empty(leading, _STATUS, a)
        count, m = math.prod(leading), request.last - request.first
        if count == 0 or m == 0:
            statuses[...] = 0
            return values, vectors, statuses

        a, of_a = self._as_stack(a, leading)
        # Only a list can name one B for some of the problems. It takes no sizes, and its solve waits.
        can_list = b is not None and n > _LARGEST_TINY and sizes is None
        repeated = self._repeated(b, count) if can_list else None
        b, of_b = (None, _ABSENT) if b is None or repeated is not None else self._as_stack(b, leading)
        batch = c_void_p()
        lib.batcheig_batch_create(code, byref(batch))
        try:
            lib.batcheig_batch_set_stack(
                *(batch, count, n, m, LOWER if request.lower else UPPER),
                *(self.address(a), of_a.ld, of_a.stride),
                *(None if b is None else self.address(b), of_b.ld, of_b.stride),
                *(self.address(values), m),
                *(self.address(vectors), m, n * m),
            )
            lib.batcheig_batch_set_stack_layouts(batch, of_a.order, of_b.order, _ROW_MAJOR)
            if sizes is not None:
                sizes = self.contiguous(sizes, leading)
                lib.batcheig_batch_set_stack_sizes(batch, self.address(sizes), None)
            _set_request(batch, request)
            if repeated is None:
                self._enqueue(batch, statuses)
            else:
                self._solve_as_list(batch, repeated, statuses)
        finally:
            lib.batcheig_batch_destroy(batch)
        return values, vectors, statuses

    def _as_stack(self, array: Array, leading: Shape) -> tuple[Array, Layout]:
        """Copies only what the library cannot read in place."""
        if layout := _layout(array.shape, *self.strides(array), leading):
            return array, layout
        n, is_shared = array.shape[-1], math.prod(array.shape[:-2]) == 1
        copy = self.contiguous(array, array.shape if is_shared else (*leading, n, n))
        return copy, Layout(n, 0 if is_shared else n * n, _ROW_MAJOR)

    def _repeated(self, b: Array, count: int) -> Array | None:
        """The distinct matrices of a B on the host that is broadcast along some of the dimensions, but not all."""
        steps = self.strides(b)[0][:-2]
        if 0 in steps:
            b = b[tuple(slice(None if step else 1) for step in steps)]
        return b if 1 < math.prod(b.shape[:-2]) < count and self.stream(b) is None else None

    def _solve_as_list(self, batch: c_void_p, b: Array, statuses: Array) -> None:
        """The solver brings the problems with one address of B together, and factors it once."""
        own, leading = tuple(b.shape[:-2]), tuple(statuses.shape)
        b, layout = self._as_stack(b, own)
        offsets = layout.stride * self.dtype(b).itemsize * np.arange(math.prod(own), dtype=np.int64)
        addresses = np.broadcast_to(self.address(b) + offsets.reshape(own), leading).ravel()
        count = len(addresses)
        n, ld = np.full(count, b.shape[-1], np.int64), np.full(count, layout.ld, np.int64)
        order = np.full(count, layout.order, np.int32)
        lib.batcheig_batch_set_each_b(batch, count, *(column.ctypes.data for column in (addresses, n, ld, order)))
        lib.batcheig_solve(None, batch)
        lib.batcheig_batch_get_statuses(batch, count, self.address(statuses))

    def _enqueue(self, batch: c_void_p, statuses: Array) -> None:
        """The workspace may be freed at once, because the libraries' pools reuse memory in stream order."""
        size = c_int64()
        if (stream := self.stream(statuses)) is not None:
            lib.batcheig_batch_set_stream(batch, stream)
            lib.batcheig_get_workspace_bytes(None, batch, byref(size))
        workspace = self.empty((size.value,), _BYTE, statuses) if size else None
        address = None if workspace is None else self.address(workspace)
        lib.batcheig_enqueue(None, batch, self.address(statuses), address, size)


def _set_request(batch: c_void_p, request: Request) -> None:
    """Each call costs a microsecond, so the defaults are not repeated."""
    if request.first != 0:
        lib.batcheig_batch_set_range(batch, _EVERY_PROBLEM, request.first, request.last)
    if request.type != 1:
        lib.batcheig_batch_set_type(batch, request.type)
    if not request.vectors:
        lib.batcheig_batch_set_eigenvalues_only(batch, True)
