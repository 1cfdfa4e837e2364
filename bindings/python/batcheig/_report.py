"""Reads what became of a solved batch from the library, which keeps that in a size independent of the count."""

from __future__ import annotations

from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np

from ._kind import Array
from ._library import lib
from ._result import Backend, DeviceLoad, Matrix, Stage, Status

# For each list of a result: its getter, and the meaning of each code unless they are plain numbers.
_LISTS: dict[str, tuple[str, Array | None]] = {
    "status": ("statuses", np.array(list(Status), object)),
    "stage": ("stages", np.array(list(Stage), object)),
    "minor": ("minors", None),
    "matrix": ("matrices", np.array(list(Matrix), object)),
    "backend": ("backends", np.array(list(Backend), object)),
    "device": ("devices", None),
    "rerouted": ("rerouted", np.array([False, True])),
    "rank": ("ranks", None),
}

# The library fills the outputs of a failed problem with NaN, except after these two statuses.
_ABANDONED = [list(Status).index(status) for status in (Status.DEVICE_FAILURE, Status.CANCELLED)]


class NativeReport:
    """The outcomes in a batcheig_batch. Its methods are named after the fields of a result that they make."""

    def __init__(self, handle: c_void_p, count: int) -> None:
        failures = c_int64()
        lib.batcheig_batch_get_failure_count(handle, byref(failures))
        self.handle, self.count, self.failures = handle, count, failures.value

    def get(self, getter: Any, dtype: type = np.int32) -> Array:
        """Calls a getter that fills an entry for each problem."""
        entries: Array = np.empty(self.count, dtype)
        getter(self.handle, self.count, entries.ctypes.data)
        return entries

    def field(self, name: str) -> Any:
        if name not in _LISTS:
            return getattr(self, name)()
        getter, meanings = _LISTS[name]
        codes = self.get(getattr(lib, f"batcheig_batch_get_{getter}"))
        return (codes if meanings is None else meanings[codes]).tolist()

    def abandoned(self) -> list[int]:
        """The problems whose outputs are as they happen to be."""
        if not self.failures:
            return []
        statuses = self.get(lib.batcheig_batch_get_statuses)
        return list(np.flatnonzero((statuses == _ABANDONED[0]) | (statuses == _ABANDONED[1])).tolist())

    def cause(self) -> str:
        text = c_char_p()
        lib.batcheig_batch_get_cause(self.handle, byref(text))
        return (text.value or b"").decode(errors="replace")

    def residual(self) -> Array:
        return self.get(lib.batcheig_batch_get_residuals, np.float64)

    def orthogonality(self) -> Array:
        return self.get(lib.batcheig_batch_get_orthogonalities, np.float64)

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
