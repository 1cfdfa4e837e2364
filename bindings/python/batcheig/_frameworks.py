"""CuPy, PyTorch and JAX. None of them is imported here: a caller who has one of their arrays has done that."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ._kind import LEGACY_STREAMS, Foreign, Kind, Memory, OtherCudaLibrary, UnusableArrayError

_TRACED_BY_PYTORCH = "is being traced by PyTorch: call batcheig outside jit.trace, fx and export"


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
        if array.is_nested:
            raise UnusableArrayError("is a nested tensor: pass its unbind()")
        if array.layout != self.torch.strided:
            raise UnusableArrayError("is sparse: convert it with to_dense()")
        if array.requires_grad and self.torch.is_grad_enabled():
            raise UnusableArrayError("requires grad, but batcheig has no derivative: use detach() or no_grad()")
        self._require_eager(array)
        if self.torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            raise UnusableArrayError("has a forward-mode tangent, but batcheig has no derivative: use detach()")
        if array.requires_grad:
            array = array.detach()
        if array.dtype == self.torch.bfloat16 or array.is_conj() or array.is_neg():
            wait_for_pinned(array)
        if array.dtype == self.torch.bfloat16:
            array = array.float()
        # conj(), mH and the imag of those only set a flag, which the array interface leaves out.
        array = array.resolve_conj().resolve_neg()
        try:
            return Foreign(self, array, None if array.is_cuda else array.numpy())
        except (KeyError, RuntimeError, TypeError) as error:
            raise UnusableArrayError(f"cannot be read in place: {error}") from error

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        return array.to(getattr(self.torch, dtype.name), copy=True, memory_format=self.torch.contiguous_format)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        # A tensor that was made in inference mode could not be given its NaN by a result() outside it.
        with self.torch.inference_mode(False):
            array = self.torch.empty(shape, dtype=getattr(self.torch, dtype.name), device=self.device)
        try:
            self._require_eager(array)
        except UnusableArrayError as error:
            raise TypeError(f"the result {error}") from None
        return array, array.data_ptr()

    def stream(self) -> int:
        return int(self.torch.cuda.current_stream(self.device).cuda_stream) if self.device.type == "cuda" else 0

    def synchronise(self) -> None:
        self.torch.cuda.current_stream(self.device).synchronize()

    def _require_eager(self, array: Any) -> None:
        """A trace would record the allocation of the outputs, and not the solve that fills them."""
        if self.torch.jit.is_tracing() or _make_fx_is_tracing():
            raise UnusableArrayError(_TRACED_BY_PYTORCH)
        if self.torch._C._functorch.is_functorch_wrapped_tensor(array):
            raise UnusableArrayError("is wrapped by torch.func: call batcheig outside vmap, grad, jvp and the like")
        if type(array).__torch_dispatch__ is not self.torch.Tensor.__torch_dispatch__:
            raise UnusableArrayError(f"is a {type(array).__name__}, whose memory cannot be used as a plain tensor's")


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
    if (fx := sys.modules.get("torch.fx")) and isinstance(value, fx.Proxy):
        raise UnusableArrayError(_TRACED_BY_PYTORCH)
    if (jax := sys.modules.get("jax")) and isinstance(value, jax.Array):
        return Jax(jax, _only_device(jax, value))
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return OtherCudaLibrary(interface.get("stream") or 0)
    return None


def pinned_kinds(arrays: Iterable[Any]) -> set[Kind]:
    """For the arrays in pinned host memory, the libraries whose current streams may still be filling them.

    This never starts CUDA: a library that has not done so has no work to wait for.
    """
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    kinds: set[Kind] = set()
    for owner in map(_owner, arrays) if cupy or torch else ():
        if isinstance(owner, np.ndarray):
            continue
        if torch and isinstance(owner, torch.Tensor):
            if not owner.is_cuda and torch.cuda.is_initialized() and owner.is_pinned():
                kinds.add(PyTorch(torch, torch.device("cuda", torch.cuda.current_device())))
        elif cupy and not isinstance(owner, cupy.ndarray) and isinstance(owner, cupy.cuda.PinnedMemoryPointer):
            kinds.add(CuPy(cupy, cupy.cuda.Device().id))
    return kinds


def wait_for_pinned(array: Any) -> None:
    """Must come before the host reads an array, as it does for a copy."""
    for kind in pinned_kinds([array]):
        kind.synchronise()


def join_streams(kinds: Iterable[Kind]) -> int:
    """The one stream that the library has to wait for, after the host has waited for any others."""
    busy = [(kind, stream) for kind in kinds if (stream := kind.stream()) not in LEGACY_STREAMS]
    busy.sort(key=lambda entry: not isinstance(entry[0], OtherCudaLibrary))  # The host cannot wait for those.
    for kind, _ in busy[1:]:
        kind.synchronise()
    return busy[0][1] if busy else 0


def _owner(array: Any) -> Any:
    """The object that holds the memory of an array, through any number of views."""
    owner = array.source if isinstance(array, Foreign) else array
    while (base := getattr(owner, "base", None)) is not None:
        owner = base
    return owner.obj if isinstance(owner, memoryview) else owner


def _make_fx_is_tracing() -> bool:
    """It also serves torch.export. The query got its present name in PyTorch 2.5."""
    fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return fx is not None and (getattr(fx, "get_proxy_mode", None) or fx.get_innermost_proxy_mode)() is not None


def _only_device(jax: Any, array: Any) -> Any:
    if isinstance(array, jax.core.Tracer):
        raise UnusableArrayError("is being traced by JAX: call batcheig outside jit, vmap and grad")
    devices = array.devices()
    if len(devices) != 1:
        raise UnusableArrayError(f"is spread over {len(devices)} devices: pass a list of matrices, each on one")
    return next(iter(devices))
