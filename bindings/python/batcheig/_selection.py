"""Turns SciPy's `subset_by_index` and `subset_by_value` into the library's ranges and intervals."""

from __future__ import annotations

import numbers
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Inputs, Stack

Indices = NDArray[np.int64]


@dataclass
class Ranges:
    """Problem k asks for the pairs [first[k], last[k]). A single entry serves all problems."""

    first: Indices
    last: Indices
    common_size: int | None
    """The size that all ranges are known to have. It gives even an empty stack's results their shape."""
    intervals: NDArray[np.float64] | None = None
    """If it is given, rows of lower and upper ends that select among those pairs."""

    @property
    def is_uniform(self) -> bool:
        """Whether all problems make the same selection."""
        return len(self.first) == len(self.last) == 1 and (self.intervals is None or self.intervals.shape[1] == 1)


def read_selection(subset_by_index: object, subset_by_value: object, inputs: Inputs) -> Ranges:
    """Checks the arguments of solve_batch against the problems."""
    if subset_by_value is None:
        return _all_pairs(inputs) if subset_by_index is None else _read_ranges(subset_by_index, inputs)
    if subset_by_index is not None:
        raise ValueError("subset_by_index and subset_by_value cannot both be given")

    ends = _as_pairs(_reals(subset_by_value), "subset_by_value", inputs.count).T
    if inputs.count and not (ordered := ends[0] < ends[1]).all():
        k = ordered.argmin()
        raise ValueError(f"problem {k}: subset_by_value is ({ends[0, k]}, {ends[1, k]}), but must have lo < hi")
    return _all_pairs(inputs, ends)


def _all_pairs(inputs: Inputs, intervals: NDArray[np.float64] | None = None) -> Ranges:
    return Ranges(np.zeros(1, np.int64), inputs.orders, inputs.a.n if isinstance(inputs.a, Stack) else None, intervals)


def _read_ranges(subset_by_index: object, inputs: Inputs) -> Ranges:
    pairs = _as_pairs(_integers(subset_by_index), "subset_by_index", inputs.count)
    lo, hi, orders = pairs[:, 0], pairs[:, 1], inputs.orders
    last = hi + 1
    outside = (lo < 0) | (last < lo) | (hi >= orders)
    if np.count_nonzero(outside):
        k, (lo, hi, orders) = outside.argmax(), np.broadcast_arrays(lo, hi, orders)
        raise ValueError(
            f"problem {k}: subset_by_index is ({lo[k]}, {hi[k]}), but must have 0 <= lo <= hi < n = {orders[k]}, "
            "or hi = lo - 1 for no pairs"
        )
    sizes = last - lo
    return Ranges(lo, last, max(int(sizes[0]), 0) if _are_all_equal(sizes) else None)


def _as_pairs(pairs: NDArray[Any], name: str, count: int) -> NDArray[Any]:
    """A row for each problem, or one for all."""
    if pairs.shape not in ((2,), (count, 2)) and not pairs.size == count == 0:
        raise ValueError(
            f"{name} has shape {pairs.shape}, but must be one pair (lo, hi) or a pair for each of the {count} problems"
        )
    pairs = pairs.reshape(-1, 2)
    return pairs[:1] if _are_all_equal(pairs) else pairs


def _are_all_equal(entries: NDArray[Any]) -> bool:
    """False if there are none."""
    return len(entries) == 1 or (len(entries) > 1 and bool((entries == entries[0]).all()))


def _reals(value: Any) -> NDArray[np.float64]:
    entries = np.array(value, dtype=object)
    # A Fermi level that PyTorch or JAX has computed is an array without dimensions.
    ends = [entry.item() if getattr(entry, "shape", None) == () else entry for entry in entries.flat]
    if not all(isinstance(end, numbers.Real) for end in ends):
        raise TypeError("subset_by_value must hold pairs of real numbers")
    return np.array(ends, np.float64).reshape(entries.shape)


def _integers(value: Any) -> Indices:
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return np.asarray(value, np.int64)
    # Entry by entry, because NumPy would truncate a float, and makes floats of an int beside a uint64.
    try:
        entries = np.array(value, dtype=object)
        return np.array([operator.index(entry) for entry in entries.flat], np.int64).reshape(entries.shape)
    except (TypeError, ValueError) as error:
        raise TypeError(f"subset_by_index must hold pairs of integers: {error}") from error
    except OverflowError as error:
        raise ValueError("subset_by_index holds an index beyond 64 bits") from error
