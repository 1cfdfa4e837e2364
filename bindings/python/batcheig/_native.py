"""Owns a solver of the C interface."""

from __future__ import annotations

from ctypes import byref, c_int32, c_void_p

from ._library import destroy_with, lib
from ._result import Backend

# The position of a name in these sequences is its code in batcheig.h.
BACKENDS = tuple(Backend)
TRIDIAGONALS = ("auto", "host", "device")


class NativeSolver:
    """A batcheig_solver that lives as long as something refers to it, so it cannot vanish under a running call."""

    def __init__(self, backend: str, tridiagonal: str, workspace_limit: int) -> None:
        self.handle, options = c_void_p(), c_void_p()
        lib.batcheig_options_create(byref(options))
        try:
            lib.batcheig_options_set_backend(options, BACKENDS.index(backend))
            lib.batcheig_options_set_tridiagonal(options, TRIDIAGONALS.index(tridiagonal))
            lib.batcheig_options_set_workspace_limit(options, workspace_limit)
            lib.batcheig_solver_create(options, byref(self.handle))
        finally:
            lib.batcheig_options_destroy(options)
        destroy_with(self, lib.batcheig_solver_destroy, self.handle)

    @property
    def backend(self) -> Backend:
        """Where it runs."""
        code = c_int32()
        lib.batcheig_solver_get_backend(self.handle, byref(code))
        return BACKENDS[code.value]
