"""What the array interface needs from an array library, beyond the functions that all of them spell alike."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = Any
Arrays = Sequence[Any]
Shape = tuple[int, ...]


class Request(NamedTuple):
    """Asks each problem for its pairs [first, last). Without `vectors`, the array of them has no columns."""

    first: int
    last: int
    vectors: bool
    lower: bool
    type: int

    def shapes(self, leading: Shape, n: int) -> tuple[Shape, Shape]:
        """Of the values and of the vectors."""
        m = self.last - self.first
        return (*leading, m), (*leading, n, m if self.vectors else 0)


class Operation(ABC):
    """A function of arrays that brings its own derivative. All its arrays have equally many leading dimensions.

    None stands for an absent array or a derivative of zero. The two rules are written in the library's differentiable
    functions, which gives the derivatives of higher order.
    """

    @abstractmethod
    def evaluate(self, fw: Framework, *inputs: Array) -> Arrays:
        """The outputs."""

    @abstractmethod
    def keep(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        """Those of the arrays that the rules need."""

    @abstractmethod
    def push_forward(self, fw: Framework, kept: Arrays, tangents: Arrays) -> Arrays:
        """The tangent of each output, from those of the inputs."""

    @abstractmethod
    def pull_back(self, fw: Framework, kept: Arrays, gradients: Arrays, wanted: Sequence[bool]) -> Arrays:
        """The adjoint of `push_forward`, which JAX derives for itself. Broadcast dimensions are not yet summed."""


def library_of(value: object) -> str:
    """Whatever is not an array of another library is left to NumPy. Who has such an array has imported its library."""
    if (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.Tensor):
        return "PyTorch"
    if (jax := sys.modules.get("jax")) is not None and isinstance(value, jax.Array):
        return "JAX"
    if (cupy := sys.modules.get("cupy")) is not None and isinstance(value, cupy.ndarray):
        return "CuPy"
    return "NumPy"


def broadcast_shapes(*shapes: Shape) -> Shape:
    """As NumPy's, for shapes of one length, but faster and fit for the symbolic sizes of a compiler."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape != result:
            result = tuple(x if y == 1 else y for x, y in zip(result, shape))
    return tuple(result)


def leading_shape(a: Array, b: Array | None, sizes: Array | None) -> Shape:
    own = a.shape[:-2]
    return broadcast_shapes(own, own if b is None else b.shape[:-2], own if sizes is None else sizes.shape)


class Framework(ABC):
    """The defaults are those of a library that is spelled like NumPy, runs at once and has no derivatives.

    Types are always named by NumPy's dtypes.
    """

    name: str
    xp: Any

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs function(self, *arguments). The first argument is the array that decides the device."""
        return function(self, *arguments)

    @abstractmethod
    def solve(self, a: Array, b: Array | None, sizes: Array | None, request: Request) -> Arrays:
        """The values, vectors and statuses. What lies beyond a problem's own size is left undefined."""

    # Arrays

    def check(self, name: str, array: Array, like: Array) -> None:  # noqa: B027
        """Refuses an array of this library that cannot be solved together with `like`."""

    def from_symbols(self, value: Any) -> Any:
        """Makes an array of numbers that a compiler has replaced by symbols, and leaves anything else as it is."""
        return value

    def dtype(self, array: Array) -> np.dtype[Any]:
        return array.dtype  # type: ignore[no-any-return]

    def convert(self, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
        """A number, or an array of this library or of NumPy, on the device of `like`."""
        return self.xp.asarray(value, dtype)

    def arange(self, count: int, like: Array) -> Array:
        return self.xp.arange(count)

    def matmul(self, x: Array, y: Array) -> Array:
        """In the full precision of their type."""
        return x @ y

    def inverse(self, matrices: Array) -> Array:
        return self.xp.linalg.inv(matrices)

    def take(self, array: Array, indices: Array) -> Array:
        return self.xp.take_along_axis(array, indices, axis=-1)

    # Reading back

    def any(self, array: Array) -> bool:
        """Whether an entry is known not to be zero. Nothing is known while a call is compiled or captured."""
        return bool(array.any())

    def to_numpy(self, array: Array) -> NDArray[Any]:
        """Only for an array of which `any` was true."""
        return np.asarray(array)

    # Derivatives

    def is_differentiated(self, *arrays: Array | None) -> bool:
        """False only if no derivative will be taken through any of them."""
        return False

    def detach(self, array: Array) -> Array:
        return array

    def apply(self, operation: Operation, *inputs: Array | None) -> Arrays:
        return operation.evaluate(self, *inputs)

    def either(self, plain: Callable[..., Arrays], differentiable: Callable[..., Arrays], *inputs: Array) -> Arrays:
        """Calls the first of two equal functions, unless a derivative is taken."""
        return (differentiable if self.is_differentiated(*inputs) else plain)(*inputs)

    def map_chunks(
        self, function: Callable[..., Arrays], size: int, rows: Array, *shared: Array, advance: Callable[..., None]
    ) -> Arrays:
        """Joins function(chunk, *shared) over chunks of `size` rows. After each it calls advance(done, results)."""
        parts = []
        for start in range(0, len(rows), size):
            parts.append(function(rows[start : start + size], *shared))
            advance(min(start + size, len(rows)), parts[-1])
        return [self.xp.concatenate(arrays) for arrays in zip(*parts)]
