"""Checks the arguments of the array interface, and brings them to one library, device and type."""

from __future__ import annotations

import operator
from functools import cache
from typing import Any

import numpy as np

from .._request import require_choice
from .framework import Array, Framework, Request, Shape, broadcast_shapes, library_of

INT32, INT64, FLOAT64 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float64)


def read_matrices(fw: Framework, name: str, value: Any, like: Any) -> Array:
    if (library := library_of(value)) != fw.name:
        raise TypeError(f"{name} belongs to {library}, but the first array to {fw.name}: use one library for both")
    if isinstance(value, (list, tuple)) and len({each.shape for each in value if hasattr(each, "shape")}) > 1:
        raise ValueError(f"the arrays in {name} differ in shape: use solve_batch, or pad them and pass sizes")
    array = _on_host(name, value) if library == "NumPy" else value
    fw.check(name, array, like)
    shape = array.shape
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise ValueError(f"{name} has shape {tuple(shape)}, but must be (..., n, n)")
    return array


def read_numbers(fw: Framework, name: str, value: Any, *, integers: bool = False) -> tuple[Array, np.dtype[Any]]:
    """An argument that may also come from the host, and its type. It is not converted yet."""
    value = fw.from_symbols(value)
    if (library := library_of(value)) not in ("NumPy", fw.name):
        raise TypeError(f"{name} belongs to {library}, but the first array to {fw.name}: use that library or NumPy")
    array = _on_host(name, value) if library == "NumPy" else value
    dtype = array.dtype if library == "NumPy" else fw.dtype(array)
    if dtype.kind not in ("iu" if integers else "iuf") and 0 not in array.shape:
        raise TypeError(f"{name} has type {dtype}, but must hold {'integers' if integers else 'real numbers'}")
    return array, dtype


def read_reals(fw: Framework, name: str, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
    """A number is filled in on the device, which unlike a copy can be captured in a CUDA graph."""
    array, _ = read_numbers(fw, name, value)
    return fw.convert(float(array) if isinstance(array, np.ndarray) and array.ndim == 0 else array, dtype, like)


def _on_host(name: str, value: Any) -> Array:
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "__cuda_array_interface__") or hasattr(value, "mask"):
        raise TypeError(f"{name} is a {type(value).__name__}, but must be an array of NumPy, CuPy, PyTorch or JAX")
    return np.asarray(value)


@cache
def common_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """Half precision is solved in single, and integers in double unless they stand beside another type."""
    for dtype in dtypes:
        if dtype.kind not in "biu" and dtype.char not in "efdFD":
            raise TypeError(f"matrices of type {dtype} cannot be solved: use float32, float64, complex64 or complex128")
    inexact = [dtype for dtype in dtypes if dtype.kind in "fc"]
    return np.result_type(np.float32, *inexact) if inexact else FLOAT64


def read_problems(fw: Framework, a: Any, b: Any, sizes: Any) -> tuple[Array, Array | None, Array | None]:
    """They come back with equally many leading dimensions, which broadcast."""
    a = read_matrices(fw, "a", a, a)
    if b is None:
        a = fw.convert(a, common_type(fw.dtype(a)), a)
    else:
        b = read_matrices(fw, "b", b, a)
        if a.shape != b.shape:
            a, b = _align(a, b)
        dtype = common_type(fw.dtype(a), fw.dtype(b))
        a, b = fw.convert(a, dtype, a), fw.convert(b, dtype, a)
    if sizes is not None:
        leading = broadcast_shapes(a.shape[:-2], (a if b is None else b).shape[:-2])
        sizes = aligned_to(leading, "sizes", _read_sizes(fw, sizes, a))
    return a, b, sizes


def _align(a: Array, b: Array) -> tuple[Array, Array]:
    leading = zip(reversed(a.shape[:-2]), reversed(b.shape[:-2]))
    if a.shape[-1] != b.shape[-1] or any(x != y and x != 1 and y != 1 for x, y in leading):
        raise ValueError(f"a has shape {tuple(a.shape)} and b has shape {tuple(b.shape)}, which do not broadcast")
    rank = max(a.ndim, b.ndim)
    return _with_rank(a, rank), _with_rank(b, rank)


def _with_rank(array: Array, rank: int) -> Array:
    return array if array.ndim == rank else array[(None,) * (rank - array.ndim)]


def aligned_to(leading: Shape, name: str, array: Array) -> Array:
    """An array with an entry for each problem, or one that broadcasts to that."""
    if array.ndim > len(leading) or any(x != y and x != 1 for x, y in zip(reversed(array.shape), reversed(leading))):
        raise ValueError(f"{name} has shape {tuple(array.shape)}, which does not broadcast to the problems' {leading}")
    return _with_rank(array, len(leading))


def _read_sizes(fw: Framework, sizes: Any, a: Array) -> Array:
    """Those that the host cannot see are checked by the solver, so they must not wrap round into its range."""
    array, dtype = read_numbers(fw, "sizes", sizes, integers=True)
    n = a.shape[-1]
    if isinstance(array, np.ndarray):
        if array.size and (array.min() < 0 or int(array.max()) > n):
            raise ValueError(f"sizes run from {array.min()} to {array.max()}, but must lie from 0 to n = {n}")
    elif dtype != INT32:
        array = fw.xp.clip(fw.convert(array, INT64, a), -1, n + 1)
    return fw.convert(array, INT32, a)


def read_request(n: int, subset_by_index: Any, vectors: bool, lower: bool, type: int) -> Request:
    require_choice("lower", lower, (True, False))
    require_choice("type", type, (1, 2, 3))
    first, last = 0, n
    if subset_by_index is not None:
        try:
            first, highest = map(operator.index, subset_by_index)
        except (TypeError, ValueError):
            raise TypeError(f"subset_by_index is {subset_by_index!r}, but must be two integers (lo, hi)") from None
        last = highest + 1
        if not 0 <= first <= last <= n:
            raise ValueError(
                f"subset_by_index is ({first}, {highest}), but must have 0 <= lo <= hi < n = {n}, "
                "or hi = lo - 1 for no pairs"
            )
    return Request(first, last, bool(vectors), bool(lower), int(type))


def read_on_error(on_error: str) -> bool:
    """Whether to raise."""
    require_choice("on_error", on_error, ("raise", "nan"))
    return on_error == "raise"
