"""As much of CuPy as the package uses, over the memory of the emulated GPU.

The host can reach that memory, so these arrays refuse to become NumPy's: a trip through the host fails the test.
"""

from __future__ import annotations

import ctypes
import math
import weakref
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from batcheig._library import lib
from problems import Array

AVAILABLE = hasattr(lib, "batcheig_emulated_allocate")


class Stream:
    """`ptr` is any number, since the emulated GPU has no work of the caller's to wait for."""

    def __init__(self, ptr: int) -> None:
        self.ptr, self.waits = ptr, 0

    def synchronize(self) -> None:
        self.waits += 1

    def is_capturing(self) -> bool:
        return False


class Device:
    current = 0

    def __init__(self, ordinal: int | None = None) -> None:
        self.id = Device.current if ordinal is None else ordinal

    def __enter__(self) -> None:
        self._previous, Device.current = Device.current, self.id

    def __exit__(self, *exception: object) -> None:
        Device.current = self._previous


class PinnedMemoryPointer(bytearray):
    """The buffer under the NumPy arrays of cupyx.empty_pinned."""


streams: dict[int, Stream] = {}
cuda = SimpleNamespace(
    Device=Device,
    PinnedMemoryPointer=PinnedMemoryPointer,
    get_current_stream=lambda: streams.get(Device.current, Stream(0)),
)


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):  # noqa: N801
    def __init__(self, view: Array, device: Device) -> None:
        self._view, self.device = view, device
        self.shape, self.ndim, self.dtype, self.strides = view.shape, view.ndim, view.dtype, view.strides
        self.data = SimpleNamespace(ptr=view.ctypes.data if view.size else 0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {**self._view.__array_interface__, "data": (self.data.ptr, False), "stream": 1}

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("a trip through the host")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Any, **keywords: Any) -> Any:
        return _on_device(getattr(ufunc, method))(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name == "real":
            return ndarray(self._view.real, self.device)
        if name in ("all", "any", "conj", "sum"):
            return _on_device(getattr(self._view, name))
        raise AttributeError(name)

    def __bool__(self) -> bool:
        return bool(self._view)

    def __len__(self) -> int:
        return len(self._view)

    def __getitem__(self, index: Any) -> ndarray:
        return ndarray(self._view[index], self.device)

    def __setitem__(self, index: Any, value: float) -> None:
        self._view[index] = value

    def reshape(self, *shape: Any) -> ndarray:
        return _on_device(self._view.reshape)(*shape)  # type: ignore[no-any-return]

    def swapaxes(self, first: int, second: int) -> ndarray:
        return ndarray(self._view.swapaxes(first, second), self.device)

    @property
    def T(self) -> ndarray:  # noqa: N802
        return ndarray(self._view.T, self.device)

    def astype(self, dtype: Any, order: str) -> ndarray:
        assert (order, Device.current) == ("C", self.device.id)
        return asarray(self._view.astype(dtype))

    def get(self) -> Array:
        return self._view.copy()


def empty(shape: tuple[int, ...], dtype: Any) -> ndarray:
    size = max(math.prod(shape) * np.dtype(dtype).itemsize, 1)
    lib.batcheig_emulated_allocate.restype = ctypes.c_void_p
    address = lib.batcheig_emulated_allocate(Device.current, ctypes.c_size_t(size))
    memory: Any = (ctypes.c_char * size).from_address(address)
    weakref.finalize(memory, lib.batcheig_emulated_free, ctypes.c_void_p(address))
    return ndarray(np.ndarray(shape, dtype, memory), Device(Device.current))


def asarray(source: Array | ndarray, dtype: Any = None) -> ndarray:
    if isinstance(source, ndarray):
        return source if dtype is None or dtype == source.dtype else asarray(source._view, dtype)
    array = empty(source.shape, source.dtype if dtype is None else dtype)
    array._view[...] = source
    return array


def _on_device(function: Any) -> Any:
    """NumPy's function as CuPy's. A view stays one, and any other result moves to the device."""

    def unwrap(value: Any) -> Any:
        assert not isinstance(value, np.ndarray), "an operand on the host"
        return type(value)(map(unwrap, value)) if isinstance(value, (list, tuple)) else getattr(value, "_view", value)

    def call(*arguments: Any, **keywords: Any) -> ndarray:
        with np.errstate(all="ignore"):
            result = np.asarray(function(*unwrap(arguments), **keywords))
        sources = getattr(function, "__self__", None), *unwrap(arguments)
        is_view = any(isinstance(x, np.ndarray) and np.may_share_memory(x, result) for x in sources)
        return ndarray(result, Device()) if is_view else asarray(result)

    return call


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return _on_device(getattr(np, name))


class _Counts(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_size_t) for name in ("allocations", "copies", "waits", "queries", "launches"))


def requests() -> Any:
    """How often the process has asked the emulated GPU for each of those."""
    lib.batcheig_emulated_count.restype = _Counts
    return lib.batcheig_emulated_count()
