"""The array interface on PyTorch.

An `autograd.Function` carries the derivatives and the rule for vmap. Under it, the operator `batcheig::solve` is what
tracers record. Plain tensors go past both, which would cost more than a small solve.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch._C import _functorch
from torch.autograd import forward_ad

from .framework import Array, Arrays, Operation, Request, Shape, leading_shape
from .strided import StridedFramework

_NAMES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
_TO_TORCH = {np.dtype(name): getattr(torch, name) for name in _NAMES}
_TO_NUMPY = {theirs: ours for ours, theirs in _TO_TORCH.items()}
_TO_NUMPY |= {torch.bfloat16: np.dtype(np.float16), torch.complex32: np.dtype(np.complex64)}  # Both are widened.


def _is_plain(tensor: Array | None) -> bool:
    """Whether it has memory of its own, and no tracer needs to see what is done with that."""
    return tensor is None or (
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and not (tensor.is_meta or _functorch.is_functorch_wrapped_tensor(tensor))
        and not (torch._C._len_torch_dispatch_stack() or torch._C._is_tracing())
    )


def _unwrapped(tensor: Array, is_wrapper: Callable[[Array], bool] = _functorch.is_functorch_wrapped_tensor) -> Array:
    while is_wrapper(tensor):
        tensor = _functorch.get_unwrapped(tensor)
    return tensor


class PyTorch(StridedFramework):
    name = "PyTorch"
    xp = torch

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if torch.compiler.is_dynamo_compiling():
            from .on_dynamo import call_in_graph  # Importing Dynamo takes seconds.

            return call_in_graph(function.__name__, *arguments)
        return function(self, *arguments)

    def solve(self, a: Array, b: Array | None, sizes: Array | None, request: Request) -> Arrays:
        if _is_plain(a) and _is_plain(b) and _is_plain(sizes):
            return _solve(a, b, sizes, *request)
        return torch.ops.batcheig.solve(a, b, sizes, *request)  # type: ignore[no-any-return]

    def check(self, name: str, array: Array, like: Array) -> None:
        if array.layout != torch.strided or array.is_nested or array.dtype not in _TO_NUMPY:
            raise TypeError(f"{name} must be a dense tensor of an ordinary type")
        if not (array.is_cuda or array.is_cpu or array.is_meta):
            raise ValueError(f"{name} is on the device {array.device}: move it to cpu or cuda")
        if array is not like and array.device != like.device:
            raise ValueError(f"{name} is on {array.device}, but the first array is on {like.device}")

    def dtype(self, array: Array) -> np.dtype[Any]:
        return _TO_NUMPY[array.dtype]

    def convert(self, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
        wanted = _TO_TORCH[dtype]
        if isinstance(value, float):
            return torch.full((), value, dtype=wanted, device=like.device)
        if isinstance(value, np.ndarray):
            value = torch.tensor(value.astype(dtype, order="C"), device="cpu")
        if value.device != like.device:
            return value.to(like.device, wanted, non_blocking=like.is_cuda)
        return value if value.dtype == wanted else value.to(wanted)

    def arange(self, count: int, like: Array) -> Array:
        return torch.arange(count, device=like.device)

    def matmul(self, x: Array, y: Array) -> Array:
        with torch._C._DisableAutocast():
            return x @ y

    def inverse(self, matrices: Array) -> Array:
        return torch.linalg.inv_ex(matrices).inverse

    def take(self, array: Array, indices: Array) -> Array:
        return torch.gather(array, -1, indices)

    def any(self, array: Array) -> bool:
        array = _unwrapped(array)
        if not _is_plain(array) or (array.is_cuda and torch.cuda.is_current_stream_capturing()):
            return False
        return bool(array.any())

    def to_numpy(self, array: Array) -> NDArray[Any]:
        with torch._C._DisableFuncTorch():
            return np.asarray(_unwrapped(array).detach().cpu().numpy())

    def is_differentiated(self, *arrays: Array | None) -> bool:
        for array in arrays:
            if array is None:
                continue
            inner = _unwrapped(array, _functorch.is_batchedtensor)
            if (inner.requires_grad and torch.is_grad_enabled()) or _functorch.is_gradtrackingtensor(inner):
                return True
        return bool(forward_ad._current_level >= 0)

    def detach(self, array: Array) -> Array:
        return array.detach()

    def apply(self, operation: Operation, *inputs: Array | None) -> Arrays:
        if torch._C._are_functorch_transforms_active() or self.is_differentiated(*inputs):
            return _Function.apply(self, operation, *inputs)  # type: ignore[no-any-return]
        return operation.evaluate(self, *inputs)

    def map_chunks(
        self, function: Callable[..., Arrays], size: int, rows: Array, *shared: Array, advance: Callable[..., None]
    ) -> Arrays:
        """The backward pass solves each chunk again instead of keeping its vectors, which torch.func does not allow."""
        is_eager = all(map(_is_plain, (rows, *shared))) and not torch._C._are_functorch_transforms_active()
        if is_eager and forward_ad._current_level < 0 and self.is_differentiated(rows, *shared):
            from torch.utils.checkpoint import checkpoint

            function = partial(checkpoint, function, use_reentrant=False, preserve_rng_state=False)
        return super().map_chunks(function, size, rows, *shared, advance=advance)

    def address(self, array: Array) -> int:
        return array.data_ptr()  # type: ignore[no-any-return]

    def strides(self, array: Array) -> tuple[Shape, int]:
        return array.stride(), 1

    def stream(self, like: Array) -> int | None:
        return torch._C._cuda_getCurrentRawStream(like.get_device()) if like.is_cuda else None

    def empty(self, shape: Shape, dtype: np.dtype[Any], like: Array) -> Array:
        return like.new_empty(shape, dtype=_TO_TORCH[dtype])

    def contiguous(self, array: Array, shape: Shape) -> Array:
        return array.expand(shape).contiguous()


FRAMEWORK = PyTorch()


def _resolved(tensor: Array | None) -> Array:
    """conj(), mH and the imag of those only set a flag."""
    return (
        tensor.resolve_conj().resolve_neg() if tensor is not None and (tensor.is_conj() or tensor.is_neg()) else tensor
    )


def _solve(a: Array, b: Array | None, sizes: Array | None, *request: Any) -> Arrays:
    return StridedFramework.solve(FRAMEWORK, _resolved(a), _resolved(b), sizes, Request(*request))


def _allocate_results(a: Array, b: Array | None, sizes: Array | None, *request: Any) -> Arrays:
    leading = leading_shape(a, b, sizes)
    values, vectors = Request(*request).shapes(leading, a.shape[-1])
    real = a.dtype.to_real()
    return a.new_empty(values, dtype=real), a.new_empty(vectors), a.new_empty(leading, dtype=torch.int32)


torch.library.define(
    "batcheig::solve",
    "(Tensor a, Tensor? b, Tensor? sizes, SymInt first, SymInt last, bool vectors, bool lower, int type)"
    " -> (Tensor, Tensor, Tensor)",
    tags=torch.Tag.pt2_compliant_tag,
)
torch.library.impl("batcheig::solve", ("cpu", "cuda"), _solve)
torch.library.register_fake("batcheig::solve", _allocate_results)


def _refuse_backward(*_: object) -> None:
    raise RuntimeError("a traced or exported batcheig call has no derivative: use it eagerly or under torch.compile")


torch.library.register_autograd("batcheig::solve", _refuse_backward)


class _Function(torch.autograd.Function):  # type: ignore[misc]
    """apply(framework, operation, *inputs)"""

    @staticmethod
    def forward(*arguments: Any) -> Arrays:
        fw, operation, *inputs = arguments
        outputs = operation.evaluate(fw, *inputs)
        # Forward mode refuses an output that is an input.
        return tuple(output.clone() if any(output is x for x in inputs) else output for output in outputs)

    @staticmethod
    def setup_context(ctx: Any, inputs: Arrays, output: Arrays) -> None:
        ctx.fw, ctx.operation, *arrays = inputs
        kept = ctx.operation.keep(arrays, output)
        ctx.save_for_backward(*kept)
        ctx.save_for_forward(*kept)
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *gradients: Array | None) -> Arrays:
        if all(gradient is None for gradient in gradients):
            return (None,) * len(ctx.needs_input_grad)
        return None, None, *ctx.operation.pull_back(ctx.fw, ctx.saved_tensors, gradients, ctx.needs_input_grad[2:])

    @staticmethod
    def jvp(ctx: Any, *tangents: Array | None) -> Arrays:
        # PyTorch turns forward mode off here, which would make the jvp of a jvp zero.
        with forward_ad._set_fwd_grad_enabled(True):
            kept = [None if x is None else forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]
            return tuple(ctx.operation.push_forward(ctx.fw, kept, tangents[2:]))

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], fw: PyTorch, operation: Operation, *inputs: Array) -> Any:
        def mapped_first(x: Array, dim: int | None) -> Array:
            return x.expand(info.batch_size, *x.shape) if dim is None else x.movedim(dim, 0)

        stacks = [None if x is None else mapped_first(x, dim) for x, dim in zip(inputs, dims[2:])]
        return tuple(fw.apply(operation, *stacks)), 0
