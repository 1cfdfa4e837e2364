"""CuPy, PyTorch and JAX. None of them is imported here: a caller who has one of their arrays has done that."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ._kind import LEGACY_STREAMS, Foreign, Kind, Memory, OtherCudaLibrary, UnusableArrayError


@dataclass(frozen=True)
class CuPy(Kind):
    """Its pool may hand out memory that earlier work in the current stream still uses, so outputs wait for that too."""

    cupy: Any
    ordinal: int

    def adopt(self, array: Any) -> Memory:
        return Foreign(self, array)

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        with self._device():
            return array.astype(dtype, order="C")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        with self._device():
            array = self.cupy.empty(shape, dtype)
        return array, array.data.ptr

    def with_nan(self, array: Any, index: Any) -> Any:
        with self._device():
            return super().with_nan(array, index)

    def stream(self) -> int:
        # The array interface names the stream of the current device, which need not be the array's.
        with self._device():
            return int(self.cupy.cuda.get_current_stream().ptr)

    def synchronise(self) -> None:
        with self._device():
            self.cupy.cuda.get_current_stream().synchronize()

    def _device(self) -> Any:
        return self.cupy.cuda.Device(self.ordinal)


@dataclass(frozen=True)
class PyTorch(Kind):
    """It names no stream in the array interface, but like CuPy queues its work and allocations on the current one."""

    torch: Any
    device: Any

    def adopt(self, array: Any) -> Memory:
        if self.device.type not in ("cpu", "cuda"):
            raise UnusableArrayError(f"is on the device {self.device}: move it to cpu or cuda")
        if array.layout != self.torch.strided:
            raise UnusableArrayError("is sparse: convert it with to_dense()")
        if array.requires_grad:
            if self.torch.is_grad_enabled():
                raise UnusableArrayError("requires grad, but batcheig has no derivative: use detach() or no_grad()")
            array = array.detach()
        if array.dtype == self.torch.bfloat16:
            array = array.float()
        # conj(), mH and the imag of those only set a flag, which the array interface leaves out.
        array = array.resolve_conj().resolve_neg()
        return Foreign(self, array, None if array.is_cuda else array.numpy())

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        return array.to(getattr(self.torch, dtype.name), copy=True, memory_format=self.torch.contiguous_format)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        # A tensor that was made in inference mode could not be given its NaN by a result() outside it.
        with self.torch.inference_mode(False):
            array = self.torch.empty(shape, dtype=getattr(self.torch, dtype.name), device=self.device)
        return array, array.data_ptr()

    def stream(self) -> int:
        return int(self.torch.cuda.current_stream(self.device).cuda_stream) if self.device.type == "cuda" else 0

    def synchronise(self) -> None:
        self.torch.cuda.current_stream(self.device).synchronize()


@dataclass(frozen=True)
class Jax(Kind):
    """Its streams are private and its work is dispatched asynchronously, so the host waits for each array."""

    has_views: ClassVar[bool] = False

    jax: Any
    device: Any

    def adopt(self, array: Any) -> Memory:
        if array.dtype == self.jax.numpy.bfloat16:
            array = self.converted(array, np.dtype(np.float32))
        array.block_until_ready()
        if self.device.platform == "cpu":
            return Foreign(self, array, np.asarray(array))
        try:
            return Foreign(self, array)
        except AttributeError as error:
            raise UnusableArrayError(f"cannot be read in place: {error}") from error

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        self._require_enabled(dtype)
        with self.jax.ensure_compile_time_eval():
            return array.astype(dtype)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        """Nobody sees the array change, since it is written before anything else can refer to it."""
        self._require_enabled(dtype)
        # JAX fills it on the default device, whichever it is meant for.
        with self.jax.ensure_compile_time_eval(), self.jax.default_device(self.device):
            array = self.jax.numpy.zeros(shape, dtype, device=self.device).block_until_ready()
        return array, array.unsafe_buffer_pointer()

    def with_nan(self, array: Any, index: Any) -> Any:
        return array.at[index].set(np.nan)

    def _require_enabled(self, dtype: np.dtype[Any]) -> None:
        if self.jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"the batch is solved in {dtype}, which JAX holds only if jax_enable_x64 is set")


def foreign_kind(value: Any) -> Kind | None:
    """The kind of an array that NumPy must not convert, or None."""
    if (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        return CuPy(cupy, value.device.id)
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return PyTorch(torch, value.device)
    if (jax := sys.modules.get("jax")) and isinstance(value, jax.Array):
        return Jax(jax, _only_device(jax, value))
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return OtherCudaLibrary(interface.get("stream") or 0)
    return None


def join_streams(kinds: Iterable[Kind]) -> int:
    """The one stream that the library has to wait for, after the host has waited for any others."""
    busy = [(kind, stream) for kind in kinds if (stream := kind.stream()) not in LEGACY_STREAMS]
    busy.sort(key=lambda entry: not isinstance(entry[0], OtherCudaLibrary))  # The host cannot wait for those.
    for kind, _ in busy[1:]:
        kind.synchronise()
    return busy[0][1] if busy else 0


def _only_device(jax: Any, array: Any) -> Any:
    if isinstance(array, jax.core.Tracer):
        raise UnusableArrayError("is being traced by JAX: call batcheig outside jit, vmap and grad")
    devices = array.devices()
    if len(devices) != 1:
        raise UnusableArrayError(f"is spread over {len(devices)} devices: pass a list of matrices, each on one")
    return next(iter(devices))
