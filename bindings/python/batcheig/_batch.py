"""A batch of the C interface, which takes any number of problems in a fixed number of calls."""

from __future__ import annotations

from ctypes import byref, c_void_p
from typing import Any

import numpy as np

from ._inputs import Array, Inputs
from ._library import LOWER, UPPER, destroy_with, lib
from ._request import Request
from ._result import Backend, Stage, Status
from ._tables import MatrixTable

_SCALARS = "fdFD"  # The position of a type's letter is its code in batcheig.h.
_STATUS_BY_CODE, _STAGE_BY_CODE, _BACKEND_BY_CODE = (
    np.array(list(names), object) for names in (Status, Stage, Backend)
)
_EVERY_PROBLEM = -1


class NativeBatch:
    """Owns a batcheig_batch, and keeps alive the matrices that it is told about."""

    def __init__(self, inputs: Inputs, request: Request) -> None:
        self.handle = c_void_p()
        self.count = len(inputs.orders)
        self._tables: list[MatrixTable] = []
        lib.batcheig_batch_create(_SCALARS.index(inputs.dtype.char), byref(self.handle))
        destroy_with(self, lib.batcheig_batch_destroy, self.handle)
        lib.batcheig_batch_reset(self.handle, self.count)
        lib.batcheig_batch_set_triangle(self.handle, _EVERY_PROBLEM, LOWER if request.lower else UPPER)
        lib.batcheig_batch_set_type(self.handle, int(request.type))
        lib.batcheig_batch_set_eigenvalues_only(self.handle, bool(request.eigvals_only))
        lib.batcheig_batch_set_verify(self.handle, bool(request.verify))
        lib.batcheig_batch_set_cutoff(self.handle, float(request.cutoff or 0))

    def set(self, setter: Any, *arrays: Array) -> None:
        """Calls a setter that takes an entry for each problem."""
        setter(self.handle, self.count, *(array.ctypes.data for array in arrays))

    def set_matrices(self, setter: Any, table: MatrixTable) -> None:
        self._tables.append(table)
        self.set(setter, table.address, table.n, table.ld, table.layout)

    def get(self, getter: Any, dtype: type = np.int32) -> Array:
        """Calls a getter that fills an entry for each problem."""
        entries: Array = np.empty(self.count, dtype)
        getter(self.handle, self.count, entries.ctypes.data)
        return entries

    def outcomes(self) -> dict[str, Any]:
        """The fields of Outcomes."""
        return {
            "status": _STATUS_BY_CODE[self.get(lib.batcheig_batch_get_statuses)].tolist(),
            "stage": _STAGE_BY_CODE[self.get(lib.batcheig_batch_get_stages)].tolist(),
            "minor": self.get(lib.batcheig_batch_get_minors).tolist(),
            "backend": _BACKEND_BY_CODE[self.get(lib.batcheig_batch_get_backends)].tolist(),
            "device": self.get(lib.batcheig_batch_get_devices).tolist(),
        }
