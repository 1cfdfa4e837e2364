"""A batch of the C interface, which takes any number of problems in a fixed number of calls."""

from __future__ import annotations

from ctypes import byref, c_void_p
from typing import Any

from ._frameworks import join_streams
from ._inputs import Inputs
from ._kind import Array
from ._library import LOWER, UPPER, destroy_with, lib
from ._report import NativeReport
from ._request import Request
from ._result import Backend
from ._tables import MatrixTable, Strided, for_each

EVERY_PROBLEM = -1
_SCALARS = "fdFD"  # The position of a type's letter is its code in batcheig.h.


class _Handle(c_void_p):
    """A batcheig_batch. A result keeps it, for its report, long after the matrices may have gone."""


class NativeBatch:
    """Owns a batcheig_batch, and keeps alive the matrices that it is told about."""

    def __init__(self, inputs: Inputs, request: Request) -> None:
        self.handle = _Handle()
        self.count = inputs.count
        self._entry_bytes, self._triangle = inputs.dtype.itemsize, LOWER if request.lower else UPPER
        self._real_bytes = self._entry_bytes // (2 if inputs.dtype.kind == "c" else 1)
        self._places: list[MatrixTable | Strided] = []
        lib.batcheig_batch_create(_SCALARS.index(inputs.dtype.char), byref(self.handle))
        destroy_with(self.handle, lib.batcheig_batch_destroy, self.handle.value)
        if request.type != 1:
            lib.batcheig_batch_set_type(self.handle, int(request.type))
        if request.eigvals_only:
            lib.batcheig_batch_set_eigenvalues_only(self.handle, 1)
        if request.verify:
            lib.batcheig_batch_set_verify(self.handle, 1)
        if request.cutoff:
            lib.batcheig_batch_set_cutoff(self.handle, float(request.cutoff))

    def make_stack(self, a: Strided, b: Strided, values: Strided, vectors: Strided, pairs: int) -> None:
        """Describes all problems at once. Each asks for its lowest pairs."""
        self._places += a, b, values, vectors
        size = self._entry_bytes
        lib.batcheig_batch_set_stack(
            *(self.handle, self.count, a.n, pairs, self._triangle),
            *(a.address, a.ld, a.stride_bytes // size),
            *(b.address, b.ld, b.stride_bytes // size),
            *(values.address, values.stride_bytes // self._real_bytes),
            *(vectors.address, vectors.ld, vectors.stride_bytes // size),
        )
        lib.batcheig_batch_set_stack_layouts(self.handle, a.layout, b.layout, vectors.layout)

    def make_list(self) -> None:
        """Makes blank problems, for the next three methods."""
        lib.batcheig_batch_reset(self.handle, self.count)
        lib.batcheig_batch_set_triangle(self.handle, EVERY_PROBLEM, self._triangle)

    def set(self, setter: Any, *arrays: Array) -> None:
        """Calls a setter that takes an entry for each problem."""
        whole = [for_each(array, self.count) for array in arrays]
        setter(self.handle, self.count, *(array.ctypes.data for array in whole))

    def set_matrices(self, setter: Any, place: MatrixTable | Strided) -> None:
        table = self._keep(place)
        self.set(setter, table.address, table.n, table.ld, table.layout)

    def set_values(self, place: MatrixTable | Strided) -> None:
        self.set(lib.batcheig_batch_set_each_values, self._keep(place).address)

    def follow_streams(self, inputs: Inputs, backend: Backend) -> None:
        """Puts the batch after the caller's GPU work so far, which must include every copy and allocation for it."""
        if backend is Backend.CPU:  # It never calls CUDA.
            for kind in inputs.pinned_kinds:
                kind.synchronise()
        if kinds := inputs.foreign_kinds | inputs.pinned_kinds:
            lib.batcheig_batch_set_stream(self.handle, join_streams(kinds))

    def report(self) -> NativeReport:
        """Once the batch is solved, after which it must not be changed."""
        return NativeReport(self.handle, self.count)

    def _keep(self, place: MatrixTable | Strided) -> MatrixTable:
        self._places.append(place)
        return place.table(self.count) if isinstance(place, Strided) else place
