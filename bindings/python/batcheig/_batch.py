"""A batch of the C interface, which takes any number of problems in a fixed number of calls."""

from __future__ import annotations

from ctypes import byref, c_double, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np

from ._frameworks import join_streams
from ._inputs import Inputs
from ._kind import Array
from ._library import LOWER, UPPER, destroy_with, lib
from ._request import Request
from ._result import Backend, DeviceLoad, Stage, Status
from ._tables import MatrixTable

_SCALARS = "fdFD"  # The position of a type's letter is its code in batcheig.h.
_STATUS_BY_CODE, _STAGE_BY_CODE, _BACKEND_BY_CODE = (
    np.array(list(names), object) for names in (Status, Stage, Backend)
)
_OUTCOME_GETTERS = [
    getattr(lib, f"batcheig_batch_get_{name}")
    for name in ("statuses", "stages", "minors", "backends", "devices", "rerouted")
]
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

    def follow_streams(self, inputs: Inputs, backend: Backend) -> None:
        """Puts the batch after the caller's GPU work so far, which must include every copy and allocation for it."""
        if backend is Backend.CPU:  # It never calls CUDA.
            for kind in inputs.pinned_kinds:
                kind.synchronise()
        if kinds := inputs.foreign_kinds | inputs.pinned_kinds:
            lib.batcheig_batch_set_stream(self.handle, join_streams(kinds))

    def get(self, getter: Any, dtype: type = np.int32) -> Array:
        """Calls a getter that fills an entry for each problem."""
        entries: Array = np.empty(self.count, dtype)
        getter(self.handle, self.count, entries.ctypes.data)
        return entries

    def outcomes(self) -> dict[str, Any]:
        """The fields of Outcomes."""
        table = np.empty((len(_OUTCOME_GETTERS), self.count), np.int32)
        address = table.ctypes.data  # Asking for it costs more than a call of the library.
        for row, getter in enumerate(_OUTCOME_GETTERS):
            getter(self.handle, self.count, address + row * table.strides[0])
        return {
            "status": _STATUS_BY_CODE[table[0]].tolist(),
            "stage": _STAGE_BY_CODE[table[1]].tolist(),
            "minor": table[2].tolist(),
            "backend": _BACKEND_BY_CODE[table[3]].tolist(),
            "device": table[4].tolist(),
            "rerouted": table[5].astype(bool).tolist(),
        }

    def load(self) -> list[DeviceLoad]:
        count, ordinal, problems, seconds, lost = c_int64(), c_int32(), c_int64(), c_double(), c_int32()
        lib.batcheig_batch_get_device_count(self.handle, byref(count))
        outputs = byref(ordinal), byref(problems), byref(seconds), byref(lost)
        devices = []
        for device in range(count.value):
            lib.batcheig_batch_get_device_load(self.handle, device, *outputs)
            backend = Backend.CPU if ordinal.value < 0 else Backend.CUDA
            devices.append(DeviceLoad(backend, ordinal.value, problems.value, seconds.value, bool(lost.value)))
        return devices

    def peak_workspace(self) -> int:
        size = c_int64()
        lib.batcheig_batch_get_peak_workspace(self.handle, byref(size))
        return size.value

    def stage_seconds(self) -> dict[Stage, float]:
        seconds = c_double()
        by_stage: dict[Stage, float] = {}
        for code, stage in enumerate(Stage):
            if stage is not Stage.NONE:
                lib.batcheig_batch_get_stage_seconds(self.handle, code, byref(seconds))
                by_stage[stage] = seconds.value
        return by_stage
