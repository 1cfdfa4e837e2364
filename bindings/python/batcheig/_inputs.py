"""Reads `a` and `b` as callers pass them, or says what is wrong with them. Nothing here copies an array."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

import numpy as np
from numpy.typing import NDArray

from ._library import MAX_ORDER

Array = NDArray[Any]
Matrices = Union[Array, Sequence[Optional[Array]]]
"""A stack of shape (count, n, n), or a list in which None is the identity."""

_WORKING_TYPES: dict[str, np.dtype[Any]] = {
    **dict.fromkeys("?bBhHiIlLqQd", np.dtype(np.float64)),
    **dict.fromkeys("ef", np.dtype(np.float32)),
    "F": np.dtype(np.complex64),
    "D": np.dtype(np.complex128),
}


@dataclass
class Inputs:
    """Square numeric matrices whose counts and orders agree."""

    a: Matrices
    b: Matrices | None
    orders: NDArray[np.int64]
    dtype: np.dtype[Any]
    """The one type that the whole batch is solved in."""


def read_inputs(a: object, b: object, at_least: Iterable[np.dtype[Any]] = (), *, name: str = "a") -> Inputs:
    """Checks the matrices of a call, whose type must also hold those of `at_least`. Messages call `a` by `name`."""
    a_matrices = _read_a(a, name)
    orders = _orders(a_matrices)
    if orders.max(initial=0) > MAX_ORDER:  # The library would say so only after copies and outputs were allocated.
        k = orders.argmax()
        raise ValueError(f"problem {k}: {name} has order {orders[k]}, but the largest supported is {MAX_ORDER}")
    b_matrices = None if b is None else _read_b(b, len(orders))
    if b_matrices is not None:
        _require_same_orders(orders, _orders(b_matrices))
    types = _working_types(a_matrices) | _working_types(b_matrices) | set(at_least)
    return Inputs(a_matrices, b_matrices, orders, np.result_type(*types) if types else np.dtype(np.float64))


def _read_a(a: object, name: str) -> Matrices:
    items = _unpack(a, name)
    if _is_one_matrix(items):
        raise ValueError(f"{name} is a single matrix, not a batch: pass [{name}] or {name}[None]")
    if isinstance(items, np.ndarray):
        return _stack(items, name)
    return [_matrix(item, name, k) for k, item in enumerate(items)]


def _read_b(b: object, count: int) -> Matrices:
    items = _unpack(b, "b")
    if _is_one_matrix(items):
        shared = _matrix(items, "b")
        return np.broadcast_to(shared, (count, *shared.shape))
    matrices: Matrices
    if isinstance(items, np.ndarray):
        matrices = _stack(items, "b")
    else:
        matrices = [None if item is None else _matrix(item, "b", k) for k, item in enumerate(items)]
    if len(matrices) != count:
        raise ValueError(f"a has {count} matrices, but b has {len(matrices)}")
    return matrices


def _unpack(batch: Any, name: str) -> Array | list[Any]:
    """An array for anything that is one, and a list for any other collection."""
    if isinstance(batch, (list, tuple)):
        return list(batch)
    if isinstance(batch, Iterable) and not (hasattr(batch, "shape") or hasattr(batch, "__array__")):
        return list(batch)
    array = _dense(batch, name)
    # NumPy keeps matrices of different sizes in a vector of objects, and makes an empty vector of an empty list.
    if array.ndim == 1 and (array.dtype == object or array.size == 0):
        return list(array)
    return array


def _is_one_matrix(items: Array | list[Any]) -> bool:
    if isinstance(items, np.ndarray):
        return items.ndim == 2
    first = items[0] if items else None
    if isinstance(first, (list, tuple)):
        return len(first) > 0 and np.isscalar(first[0])
    return getattr(first, "ndim", None) == 1


def _label(name: str, problem: int | None) -> str:
    return name if problem is None else f"problem {problem}: {name}"


def _dense(value: Any, name: str, problem: int | None = None) -> Array:
    """np.asarray, except where that would drop a mask or wrap a foreign matrix as a single object."""
    if type(value) is np.ndarray:
        return value
    label = _label(name, problem)
    if value is None:
        raise TypeError(f"{label} is None")
    if hasattr(value, "toarray"):
        raise TypeError(f"{label} is sparse: convert it with toarray()")
    if hasattr(value, "__cuda_array_interface__"):
        raise TypeError(f"{label} is in GPU memory: copy it to a NumPy array")
    if np.ma.is_masked(value):
        raise ValueError(f"{label} has masked entries: give them values with filled()")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{label} is not a rectangular array: {error}") from error


def _require_numbers(array: Array, name: str, problem: int | None = None) -> None:
    if array.dtype.char not in _WORKING_TYPES:
        raise TypeError(
            f"{_label(name, problem)} has dtype {array.dtype}: convert it to float32, float64, complex64 or complex128"
        )


def _matrix(value: object, name: str, problem: int | None = None) -> Array:
    matrix = _dense(value, name, problem)
    _require_numbers(matrix, name, problem)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{_label(name, problem)} has shape {matrix.shape}, but must be a square matrix")
    return matrix


def _stack(array: Array, name: str) -> Array:
    _require_numbers(array, name)
    if array.ndim != 3 or array.shape[1] != array.shape[2]:
        raise ValueError(f"{name} has shape {array.shape}, but a stack of square matrices has shape (count, n, n)")
    return array


def _orders(matrices: Matrices) -> NDArray[np.int64]:
    """The order of each matrix, or -1 for None."""
    if isinstance(matrices, np.ndarray):
        return np.full(len(matrices), matrices.shape[1], np.int64)
    return np.array([-1 if matrix is None else len(matrix) for matrix in matrices], np.int64)


def _require_same_orders(a: NDArray[np.int64], b: NDArray[np.int64]) -> None:
    differ = (a != b) & (b >= 0)
    if differ.any():
        k = differ.argmax()
        raise ValueError(f"problem {k}: a is {a[k]} x {a[k]}, but b is {b[k]} x {b[k]}")


def _working_types(matrices: Matrices | None) -> set[np.dtype[Any]]:
    arrays = [matrices] if matrices is None or isinstance(matrices, np.ndarray) else matrices
    return {_WORKING_TYPES[char] for char in {array.dtype.char for array in arrays if array is not None}}
