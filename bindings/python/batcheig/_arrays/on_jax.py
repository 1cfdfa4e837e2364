"""The array interface on JAX. The solve is the custom call in libbatcheig_jax.so.

One primitive carries the derivatives and the rule for vmap. A `custom_jvp` would lose its rule inside `scan`, before a
second derivative is taken.
"""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from numpy.typing import NDArray

from .._library import LIBRARY_PATH, lib
from .framework import Array, Arrays, Framework, Operation, Request, leading_shape

_TARGET = "batcheig_solve"


def _register_custom_call() -> None:
    folders = [*map(Path, sys.modules["batcheig"].__path__), Path(LIBRARY_PATH).parent]
    path = next((file for folder in folders if (file := folder / "libbatcheig_jax.so").exists()), None)
    if path is None:
        raise ImportError(
            "this copy of batcheig has no libbatcheig_jax.so: install it with pip on Python 3.10 or later, "
            "which fetches XLA's headers for the build"
        )
    handlers = ctypes.CDLL(str(path))
    handlers.batcheig_jax_bind(ctypes.c_void_p(lib._handle))
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handlers.batcheig_jax_solve_on_host), platform="cpu")
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handlers.batcheig_jax_solve_on_gpu), platform="CUDA")


_register_custom_call()


@partial(jax.jit, static_argnums=0)
def _solve(request: Request, a: Array, b: Array | None, sizes: Array | None) -> Arrays:
    """The handler takes one matrix for all problems or one for each, and an empty array for an absent one."""
    leading, n = leading_shape(a, b, sizes), a.shape[-1]
    # Under shard_map, all operands and results must vary over the same mesh axes. Adding this zero sees to that.
    zero: Array = sum(jnp.zeros_like(x, np.int32, shape=()) for x in (a, b, sizes) if x is not None)

    def zeros(shape: tuple[int, ...], dtype: Any) -> Array:
        return jnp.zeros(shape, dtype) + zero.astype(dtype)

    def stack(x: Array) -> Array:
        return x + zeros(() if math.prod(x.shape[:-2]) == 1 else (*leading, n, n), x.dtype)

    values, vectors = request.shapes(leading, n)
    results = zeros(values, jnp.finfo(a.dtype).dtype), zeros(vectors, a.dtype), zeros(leading, np.int32)
    if math.prod(values) == 0:
        return results
    outputs = jax.ffi.ffi_call(_TARGET, results)(
        stack(a),
        zeros((0,), a.dtype) if b is None else stack(b),
        zeros((0,), np.int32) if sizes is None else sizes + zeros(leading, np.int32),
        first=np.int64(request.first),
        lower=request.lower,
        type=np.int32(request.type),
    )
    return tuple(outputs)


@dataclass(frozen=True)
class _Call:
    """The parameter of the primitive, whose operands are those of the inputs that are not None."""

    evaluate: Callable[..., Arrays]
    differentiate: Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]
    is_given: tuple[bool, ...]

    def inputs(self, operands: Iterable[Array]) -> list[Array | None]:
        remaining = iter(operands)
        return [next(remaining) if is_given else None for is_given in self.is_given]


def _bind(evaluate: Callable[..., Arrays], differentiate: Callable[..., Any], inputs: Arrays) -> Arrays:
    call = _Call(evaluate, differentiate, tuple(x is not None for x in inputs))
    return _primitive.bind(*(x for x in inputs if x is not None), call=call)  # type: ignore[no-any-return]


def _evaluate(*operands: Array, call: _Call) -> Arrays:
    return list(call.evaluate(*call.inputs(operands)))


def _result_types(*operands: Any, call: _Call) -> Arrays:
    return jax.make_jaxpr(partial(_evaluate, call=call))(*operands).out_avals  # type: ignore[no-any-return]


def _jvp(operands: Arrays, tangents: Arrays, *, call: _Call) -> tuple[Arrays, Arrays]:
    def is_zero(tangent: Array | None) -> bool:
        return tangent is None or isinstance(tangent, ad.Zero) or tangent.dtype == jax.dtypes.float0

    outputs, results = call.differentiate(
        call.inputs(operands), call.inputs(None if is_zero(t) else t for t in tangents)
    )
    zeros = (ad.Zero(jax.typeof(output).to_tangent_aval()) for output in outputs)
    return list(outputs), [zero if is_zero(t) else t for t, zero in zip(results, zeros)]


def _vmap(operands: Arrays, axes: Arrays, *, call: _Call) -> tuple[Arrays, Arrays]:
    """Only the first operand is repeated. So a B that is not mapped stays one matrix, and is factored once."""
    first, *others = (x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(operands, axes))
    size = next(x.shape[axis] for x, axis in zip(operands, axes) if axis is not None)
    outputs = _primitive.bind(jnp.broadcast_to(first, (size, *first.shape[1:])), *others, call=call)
    return outputs, [0] * len(outputs)


_primitive = Primitive("batcheig")
_primitive.multiple_results = True
_primitive.def_impl(_evaluate)
_primitive.def_abstract_eval(_result_types)
mlir.register_lowering(_primitive, mlir.lower_fun(_evaluate, multiple_results=True))
ad.primitive_jvps[_primitive] = _jvp
batching.primitive_batchers[_primitive] = _vmap


def _concrete(array: Array) -> Array | None:
    return array.to_concrete_value() if isinstance(array, jax.core.Tracer) else array


class Jax(Framework):
    name = "JAX"
    xp = jnp

    def solve(self, a: Array, b: Array | None, sizes: Array | None, request: Request) -> Arrays:
        return _solve(request, a, b, sizes)  # type: ignore[no-any-return]

    def dtype(self, array: Array) -> np.dtype[Any]:
        return np.dtype(np.float16 if array.dtype == jnp.bfloat16 else array.dtype)

    def convert(self, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
        return jnp.asarray(value, jax.dtypes.canonicalize_dtype(dtype))

    def matmul(self, x: Array, y: Array) -> Array:
        return jnp.matmul(x, y, precision="highest")

    def any(self, array: Array) -> bool:
        value = _concrete(array)
        return value is not None and bool(value.any())

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(_concrete(array))

    def is_differentiated(self, *arrays: Array | None) -> bool:
        return any(isinstance(array, jax.core.Tracer) for array in arrays)

    def detach(self, array: Array) -> Array:
        return jax.lax.stop_gradient(array)

    def apply(self, operation: Operation, *inputs: Array | None) -> Arrays:
        def differentiate(inputs: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
            outputs = self.apply(operation, *inputs)
            return outputs, operation.push_forward(self, operation.keep(inputs, outputs), tangents)

        return _bind(partial(operation.evaluate, self), differentiate, inputs)

    def either(self, plain: Callable[..., Arrays], differentiable: Callable[..., Arrays], *inputs: Array) -> Arrays:
        def differentiate(inputs: Arrays, tangents: Arrays) -> Any:
            def of_moving(arrays: dict[int, Array]) -> Arrays:
                return differentiable(*(arrays.get(k, x) for k, x in enumerate(inputs)))

            moving = {k: t for k, t in enumerate(tangents) if t is not None}
            return jax.jvp(of_moving, ({k: inputs[k] for k in moving},), (moving,))

        return _bind(plain, differentiate, inputs)

    def map_chunks(
        self, function: Callable[..., Arrays], size: int, rows: Array, *shared: Array, advance: Callable[..., None]
    ) -> Arrays:
        """A traced call is a compiled loop, whose backward pass solves each chunk again instead of keeping it."""
        if not self.is_differentiated(rows, *shared):
            return super().map_chunks(function, size, rows, *shared, advance=advance)
        count = len(rows)
        chunks = -(-count // size)
        padded = jnp.pad(rows, ((0, -count % chunks), (0, 0)), mode="edge").reshape(chunks, -1, rows.shape[1])
        results = jax.lax.map(jax.checkpoint(lambda chunk: function(chunk, *shared)), padded)
        return [x.reshape(chunks * x.shape[1], *x.shape[2:])[:count] for x in results]


FRAMEWORK = Jax()
