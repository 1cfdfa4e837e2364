"""Owns a solver of the C interface, and takes one batch through it in a fixed number of calls."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int32, c_void_p
from typing import Any

import numpy as np

from ._factor import Factor, handles_of
from ._inputs import Array, Inputs
from ._library import LOWER, PROBLEM_FAILED, UPPER, destroy_with, lib
from ._outputs import Outputs
from ._request import Request
from ._result import Backend, Factorisation, Result, Stage, Status
from ._selection import Ranges
from ._tables import MatrixTable, describe

# The position of a name in these sequences is its code in batcheig.h.
BACKENDS = tuple(Backend)
TRIDIAGONALS = ("auto", "host", "device")
_SCALARS = "fdFD"
_STATUS_BY_CODE, _STAGE_BY_CODE, _BACKEND_BY_CODE = (
    np.array(list(names), object) for names in (Status, Stage, Backend)
)
_EVERY_PROBLEM = -1


class NativeSolver:
    """A batcheig_solver that lives as long as something refers to it, so it cannot vanish under a running call."""

    def __init__(self, backend: str, tridiagonal: str, workspace_limit: int) -> None:
        self._handle = c_void_p()
        with _temporary(lib.batcheig_options_create, lib.batcheig_options_destroy) as options:
            lib.batcheig_options_set_backend(options, BACKENDS.index(backend))
            lib.batcheig_options_set_tridiagonal(options, TRIDIAGONALS.index(tridiagonal))
            lib.batcheig_options_set_workspace_limit(options, workspace_limit)
            lib.batcheig_solver_create(options, byref(self._handle))
        destroy_with(self, lib.batcheig_solver_destroy, self._handle)

    @property
    def backend(self) -> Backend:
        """Where it runs."""
        code = c_int32()
        lib.batcheig_solver_get_backend(self._handle, byref(code))
        return BACKENDS[code.value]

    def solve(self, inputs: Inputs, factors: list[Factor | None] | None, ranges: Ranges, request: Request) -> Result:
        """Solves the batch. Other Python threads run meanwhile."""
        a = describe(inputs.a, inputs.dtype)
        b = None if inputs.b is None else describe(inputs.b, inputs.dtype)
        outputs = Outputs(inputs, ranges, with_vectors=not request.eigvals_only)

        with _new_batch(inputs, lower=request.lower) as batch:
            batch.set_request(request)
            batch.set_matrices(lib.batcheig_batch_set_each_a, a)
            if b is not None:
                batch.set_matrices(lib.batcheig_batch_set_each_b, b)
            if factors is not None:
                batch.set(lib.batcheig_batch_set_each_factor, handles_of(factors))
            if ranges.intervals is None:
                batch.set(lib.batcheig_batch_set_each_range, ranges.first, ranges.last)
            else:
                batch.set(lib.batcheig_batch_set_each_interval, *ranges.intervals, np.maximum(outputs.room, 1))
            batch.set(lib.batcheig_batch_set_each_values, outputs.value_addresses)
            batch.set_matrices(lib.batcheig_batch_set_each_vectors, outputs.vector_table)
            error = lib.batcheig_solve(self._handle, batch.handle)

            values, vectors = _eigenpairs(batch, inputs, ranges, request, outputs)
            result = Result(
                **batch.outcomes(),
                values=values,
                vectors=vectors,
                rank=batch.get(lib.batcheig_batch_get_ranks).tolist(),
                residual=batch.get(lib.batcheig_batch_get_residuals, np.float64) if request.verify else None,
                orthogonality=batch.get(lib.batcheig_batch_get_orthogonalities, np.float64) if request.verify else None,
            )

        if error == PROBLEM_FAILED:
            _spoil_abandoned_outputs(result)
        return result

    def factorise(self, inputs: Inputs, *, lower: bool) -> Factorisation:
        """Factors the matrices `inputs.a`."""
        b = describe(inputs.a, inputs.dtype)
        with _new_batch(inputs, lower=lower) as batch:
            batch.set_matrices(lib.batcheig_batch_set_each_b, b)
            handles = np.zeros(batch.count, np.uintp)
            lib.batcheig_factorise(self._handle, batch.handle, batch.count, handles.ctypes.data)
            factors = [Factor(handle, n, inputs.dtype) for handle, n in zip(handles.tolist(), inputs.orders.tolist())]
            return Factorisation(**batch.outcomes(), factors=factors)


class _Batch:
    """A batcheig_batch, with its functions that take or fill an entry for each problem."""

    def __init__(self, handle: c_void_p, count: int) -> None:
        self.handle = handle
        self.count = count

    def set(self, setter: Any, *arrays: Array) -> None:
        setter(self.handle, self.count, *(array.ctypes.data for array in arrays))

    def set_matrices(self, setter: Any, table: MatrixTable) -> None:
        self.set(setter, table.address, table.n, table.ld, table.layout)

    def set_request(self, request: Request) -> None:
        lib.batcheig_batch_set_type(self.handle, request.type)
        lib.batcheig_batch_set_eigenvalues_only(self.handle, request.eigvals_only)
        lib.batcheig_batch_set_verify(self.handle, request.verify)
        lib.batcheig_batch_set_cutoff(self.handle, request.cutoff)

    def get(self, getter: Any, dtype: type = np.int32) -> Array:
        entries: Array = np.empty(self.count, dtype)
        getter(self.handle, self.count, entries.ctypes.data)
        return entries

    def outcomes(self) -> dict[str, Any]:
        return {
            "status": _STATUS_BY_CODE[self.get(lib.batcheig_batch_get_statuses)].tolist(),
            "stage": _STAGE_BY_CODE[self.get(lib.batcheig_batch_get_stages)].tolist(),
            "minor": self.get(lib.batcheig_batch_get_minors).tolist(),
            "backend": _BACKEND_BY_CODE[self.get(lib.batcheig_batch_get_backends)].tolist(),
            "device": self.get(lib.batcheig_batch_get_devices).tolist(),
        }


@contextmanager
def _temporary(create: Any, destroy: Any, *arguments: int) -> Iterator[c_void_p]:
    handle = c_void_p()
    create(*arguments, byref(handle))
    try:
        yield handle
    finally:
        destroy(handle)


@contextmanager
def _new_batch(inputs: Inputs, *, lower: bool) -> Iterator[_Batch]:
    with _temporary(lib.batcheig_batch_create, lib.batcheig_batch_destroy, _SCALARS.index(inputs.dtype.char)) as handle:
        lib.batcheig_batch_reset(handle, len(inputs.orders))
        lib.batcheig_batch_set_triangle(handle, _EVERY_PROBLEM, LOWER if lower else UPPER)
        yield _Batch(handle, len(inputs.orders))


def _eigenpairs(batch: _Batch, inputs: Inputs, ranges: Ranges, request: Request, outputs: Outputs) -> tuple[Any, Any]:
    """The values and vectors that were found, in the shape that Result promises."""
    if ranges.intervals is not None:
        return outputs.as_lists(batch.get(lib.batcheig_batch_get_found))
    if request.cutoff:
        failed = batch.get(lib.batcheig_batch_get_statuses) != 0
        return outputs.as_lists(np.where(failed, outputs.room, batch.get(lib.batcheig_batch_get_found)))
    if isinstance(inputs.a, np.ndarray) and ranges.common_size is not None:
        return outputs.as_stacks(inputs.a.shape[1], ranges.common_size)
    return outputs.as_lists(outputs.room)


def _spoil_abandoned_outputs(result: Result) -> None:
    """The library fills the outputs of a failed problem with NaN, except after these two statuses."""
    for k in result.failed:
        if result.status[k] in (Status.DEVICE_FAILURE, Status.CANCELLED):
            result.values[k].fill(np.nan)
            if result.vectors is not None:
                result.vectors[k].fill(np.nan)
