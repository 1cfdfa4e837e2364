"""Reads `a` and `b` as callers pass them, or says what is wrong with them."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

import numpy as np
from numpy.typing import NDArray

from ._frameworks import foreign_kind, pinned_kinds, wait_for_pinned
from ._kind import NUMPY, Foreign, Kind, Memory, UnusableArrayError
from ._library import MAX_ORDER

_WORKING_TYPES: dict[str, np.dtype[Any]] = {
    **dict.fromkeys("?bBhHiIlLqQd", np.dtype(np.float64)),
    **dict.fromkeys("ef", np.dtype(np.float32)),
    "F": np.dtype(np.complex64),
    "D": np.dtype(np.complex128),
}
_FLAT_SEQUENCES = (str, bytes, memoryview)


@dataclass
class Stack:
    """An array of shape (count, n, n), or one matrix that stands for `count` of them."""

    array: Memory
    count: int

    @property
    def n(self) -> int:
        return self.array.shape[-1]


Matrices = Union[Stack, Sequence[Optional[Memory]]]
"""In a list, None is the identity."""


@dataclass
class Inputs:
    """Square numeric matrices whose counts and orders agree."""

    a: Matrices
    b: Matrices | None
    count: int
    orders: NDArray[np.int64]
    """Like any array with an entry for each problem, it has just one if that serves them all, as for a stack."""
    dtype: np.dtype[Any]
    """The one type that the whole batch is solved in."""
    foreign_kinds: set[Kind]
    """Those among the matrices, other than NumPy."""
    pinned_kinds: set[Kind]
    """Those whose streams may still be filling a matrix in pinned host memory."""


def read_inputs(a: object, b: object, at_least: Iterable[np.dtype[Any]] = (), *, name: str = "a") -> Inputs:
    """Checks the matrices of a call, whose type must also hold those of `at_least`. Messages call `a` by `name`."""
    a_matrices = _read_a(a, name)
    count = a_matrices.count if isinstance(a_matrices, Stack) else len(a_matrices)
    orders = _orders(a_matrices)
    if count and orders[(k := orders.argmax())] > MAX_ORDER:  # The library would say so only after allocations.
        raise ValueError(f"problem {k}: {name} has order {orders[k]}, but the largest supported is {MAX_ORDER}")
    b_matrices = None if b is None else _read_b(b, count)
    if b_matrices is not None:
        _require_same_orders(orders, _orders(b_matrices))
    arrays = _arrays(a_matrices) + _arrays(b_matrices)
    types = {_WORKING_TYPES[char] for char in {array.dtype.char for array in arrays}} | set(at_least)
    dtype = np.result_type(*types) if types else np.dtype(np.float64)
    foreign_kinds = {array.kind for array in arrays if isinstance(array, Foreign)}
    return Inputs(a_matrices, b_matrices, count, orders, dtype, foreign_kinds, pinned_kinds(arrays))


def kind_of(array: Memory | None) -> Kind:
    return array.kind if isinstance(array, Foreign) else NUMPY


def _read_a(a: object, name: str) -> Matrices:
    items = _unpack(a, name)
    if _is_one_matrix(items):
        raise ValueError(f"{name} is a single matrix, not a batch: pass [{name}] or {name}[None]")
    return _list(items, name, {}) if isinstance(items, list) else _stack(items, name)


def _read_b(b: object, count: int) -> Matrices:
    items = _unpack(b, "b")
    if _is_one_matrix(items):
        return Stack(_matrix(items, "b"), count)
    matrices = _list(items, "b", {id(None): None}) if isinstance(items, list) else _stack(items, "b")
    if len(items) != count:
        raise ValueError(f"a has {count} matrices, but b has {len(items)}")
    return matrices


def _unpack(batch: Any, name: str) -> Memory | list[Any]:
    """An array for anything that is one, and a list for any other collection."""
    if isinstance(batch, (list, tuple)):
        return list(batch)
    if isinstance(batch, Mapping):
        raise TypeError(f"{name} is a mapping, not a batch: pass {name}.values()")
    if isinstance(batch, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} is a file name, not a batch: load the matrices first")
    if isinstance(batch, Iterable) and not (hasattr(batch, "__array__") or hasattr(batch, "shape")):
        return list(batch)
    array = _dense(batch, name)
    # NumPy keeps matrices of different sizes in a vector of objects, and makes an empty vector of an empty list.
    if isinstance(array, np.ndarray) and array.ndim == 1 and (array.dtype == object or array.size == 0):
        return list(array)
    return array


def _is_one_matrix(items: Memory | list[Any]) -> bool:
    if not isinstance(items, list):
        return items.ndim == 2
    first = items[0] if items else None
    if isinstance(first, (list, tuple)):
        return len(first) > 0 and np.isscalar(first[0])
    return getattr(first, "ndim", None) == 1


def _label(name: str, problem: int | None) -> str:
    return name if problem is None else f"problem {problem}: {name}"


def _dense(value: Any, name: str, problem: int | None = None) -> Memory:
    """np.asarray, except where that would drop a mask, leave a GPU, or wrap a foreign matrix as a single object."""
    if type(value) is np.ndarray or type(value) is Foreign:
        return value
    label = _label(name, problem)
    if value is None:
        raise TypeError(f"{label} is None")
    array = _convert(value, label)
    if array.ndim == 0 and isinstance(array, np.ndarray) and not isinstance(value, np.ndarray):
        complaint = f"is of type {type(value).__name__}, not an array"
        if array.dtype.char in _WORKING_TYPES:
            raise ValueError(f"{label} has shape (): it {complaint}")
        if array.dtype != object:
            raise TypeError(f"{label} has dtype {array.dtype}: it {complaint}")
        raise TypeError(f"{label} {complaint}")
    return array


def _convert(value: Any, label: str) -> Memory:
    if hasattr(type(value), "toarray"):
        raise TypeError(f"{label} is sparse: convert it with toarray()")
    try:
        if (kind := foreign_kind(value)) is not None:
            return kind.adopt(value)
    except UnusableArrayError as error:
        raise TypeError(f"{label} {error}") from None
    if isinstance(value, Sequence) and not isinstance(value, _FLAT_SEQUENCES):
        _check_parts(value, label)
    try:
        array = np.asanyarray(value)  # A variable of netCDF, for one, gives a masked array.
    except ValueError as error:
        raise ValueError(f"{label} is not a rectangular array: {error}") from error
    if np.ma.is_masked(value) or np.ma.is_masked(array):
        raise ValueError(f"{label} has masked entries: give them values with filled()")
    return np.asarray(array)


def _check_parts(parts: Sequence[Any], label: str) -> None:
    """NumPy copies the bare numbers of rows and entries, without their masks, tangents or streams."""
    if not all(issubclass(part_type, numbers.Number) for part_type in set(map(type, parts))):
        for part in parts:
            wait_for_pinned(_convert(part, label))


def _require_numbers(array: Memory, name: str, problem: int | None = None) -> None:
    if array.dtype.char not in _WORKING_TYPES:
        raise TypeError(
            f"{_label(name, problem)} has dtype {array.dtype}: convert it to float32, float64, complex64 or complex128"
        )


def _matrix(value: object, name: str, problem: int | None = None) -> Memory:
    matrix = _dense(value, name, problem)
    _require_numbers(matrix, name, problem)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{_label(name, problem)} has shape {matrix.shape}, but must be a square matrix")
    return matrix


def _list(items: list[Any], name: str, known: dict[int, Memory | None]) -> Matrices:
    """An item that is repeated stays one matrix, even if reading it makes a copy."""
    for k, item in enumerate(items):
        if id(item) not in known:
            known[id(item)] = _matrix(item, name, k)
    return [known[id(item)] for item in items]


def _stack(array: Memory, name: str) -> Stack:
    _require_numbers(array, name)
    if array.ndim != 3 or array.shape[1] != array.shape[2]:
        raise ValueError(f"{name} has shape {array.shape}, but a stack of square matrices has shape (count, n, n)")
    if array.strides[0] != 0 or 0 in array.shape:
        return Stack(array, len(array))
    # A broadcast matrix is converted once, not once for each problem.
    return Stack(_first_of(array), len(array))


def _first_of(array: Memory) -> Memory:
    return array.first() if isinstance(array, Foreign) else np.asarray(array[0])


def _orders(matrices: Matrices) -> NDArray[np.int64]:
    """The order of each matrix, or -1 for None."""
    if isinstance(matrices, Stack):
        return np.array([matrices.n] if matrices.count else [], np.int64)
    return np.array([-1 if matrix is None else len(matrix) for matrix in matrices], np.int64)


def _require_same_orders(a: NDArray[np.int64], b: NDArray[np.int64]) -> None:
    differ = (a != b) & (b >= 0)
    if np.count_nonzero(differ):
        k, (a, b) = differ.argmax(), np.broadcast_arrays(a, b)
        raise ValueError(f"problem {k}: a is {a[k]} x {a[k]}, but b is {b[k]} x {b[k]}")


def _arrays(matrices: Matrices | None) -> list[Memory]:
    if isinstance(matrices, Stack):
        return [matrices.array]
    return [matrix for matrix in matrices or () if matrix is not None]
