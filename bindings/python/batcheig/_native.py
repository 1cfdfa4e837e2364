"""Owns a solver of the C interface, and takes one batch through it in a fixed number of calls."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int32, c_void_p
from typing import Any

import numpy as np

from ._inputs import Inputs
from ._library import PROBLEM_FAILED, lib
from ._outputs import Outputs
from ._result import Backend, Result, Stage, Status
from ._selection import Ranges
from ._tables import MatrixTable, describe

# The position of a name in these sequences is its code in batcheig.h.
BACKENDS = tuple(Backend)
TRIDIAGONALS = ("auto", "host", "device")
_SCALARS = "fdFD"
_STATUS_BY_CODE, _STAGE_BY_CODE, _BACKEND_BY_CODE = (
    np.array(list(names), object) for names in (Status, Stage, Backend)
)
_LOWER, _UPPER = 0, 1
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
        # Not at exit, when a daemon thread may still be solving.
        weakref.finalize(self, _destroy_solver, self._handle, os.getpid()).atexit = False

    @property
    def backend(self) -> Backend:
        """Where it runs."""
        code = c_int32()
        lib.batcheig_solver_get_backend(self._handle, byref(code))
        return BACKENDS[code.value]

    def solve(self, inputs: Inputs, ranges: Ranges, *, lower: bool) -> Result:
        """Solves the batch. Other Python threads run meanwhile."""
        count, scalar = len(inputs.orders), _SCALARS.index(inputs.dtype.char)
        a = describe(inputs.a, inputs.dtype)
        b = None if inputs.b is None else describe(inputs.b, inputs.dtype)
        outputs = Outputs(inputs, ranges)

        with _temporary(lib.batcheig_batch_create, lib.batcheig_batch_destroy, scalar) as batch:
            lib.batcheig_batch_reset(batch, count)
            lib.batcheig_batch_set_each_a(batch, count, *_pointers(a))
            if b is not None:
                lib.batcheig_batch_set_each_b(batch, count, *_pointers(b))
            lib.batcheig_batch_set_triangle(batch, _EVERY_PROBLEM, _LOWER if lower else _UPPER)
            lib.batcheig_batch_set_each_range(batch, count, ranges.first.ctypes.data, ranges.last.ctypes.data)
            lib.batcheig_batch_set_each_values(batch, count, outputs.value_addresses.ctypes.data)
            lib.batcheig_batch_set_each_vectors(batch, count, *_pointers(outputs.vector_table))
            error = lib.batcheig_solve(self._handle, batch)
            result = _collect(batch, count, outputs)

        if error == PROBLEM_FAILED:
            _spoil_abandoned_outputs(result)
        return result


def _destroy_solver(handle: c_void_p, creator: int) -> None:
    # A forked child has the handle but not the worker threads, and would wait for them forever.
    if os.getpid() == creator:
        lib.batcheig_solver_destroy(handle)


@contextmanager
def _temporary(create: Any, destroy: Any, *arguments: int) -> Iterator[c_void_p]:
    handle = c_void_p()
    create(*arguments, byref(handle))
    try:
        yield handle
    finally:
        destroy(handle)


def _pointers(table: MatrixTable) -> tuple[int, int, int, int]:
    return table.address.ctypes.data, table.n.ctypes.data, table.ld.ctypes.data, table.layout.ctypes.data


def _collect(batch: c_void_p, count: int, outputs: Outputs) -> Result:
    codes = np.empty(count, np.int32)
    address = codes.ctypes.data

    def fetch(getter: Any) -> Any:
        getter(batch, count, address)
        return codes

    return Result(
        values=outputs.values,
        vectors=outputs.vectors,
        status=_STATUS_BY_CODE[fetch(lib.batcheig_batch_get_statuses)].tolist(),
        stage=_STAGE_BY_CODE[fetch(lib.batcheig_batch_get_stages)].tolist(),
        minor=fetch(lib.batcheig_batch_get_minors).tolist(),
        backend=_BACKEND_BY_CODE[fetch(lib.batcheig_batch_get_backends)].tolist(),
        device=fetch(lib.batcheig_batch_get_devices).tolist(),
    )


def _spoil_abandoned_outputs(result: Result) -> None:
    """The library fills the outputs of a failed problem with NaN, except after these two statuses."""
    for k in result.failed:
        if result.status[k] in (Status.DEVICE_FAILURE, Status.CANCELLED):
            result.values[k].fill(np.nan)
            result.vectors[k].fill(np.nan)
