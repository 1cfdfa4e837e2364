"""Turns SciPy's inclusive `subset_by_index` into the library's half-open ranges."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Inputs

Indices = NDArray[np.int64]


@dataclass
class Ranges:
    """Problem k asks for the pairs [first[k], last[k])."""

    first: Indices
    last: Indices
    common_size: int | None
    """The size that all ranges are known to have. It gives even an empty stack's results their shape."""


def read_ranges(subset_by_index: object, inputs: Inputs) -> Ranges:
    """Checks the argument of solve_batch against the orders of the problems."""
    orders, count = inputs.orders, len(inputs.orders)
    if subset_by_index is None:
        return Ranges(
            np.zeros(count, np.int64), orders, inputs.a.shape[1] if isinstance(inputs.a, np.ndarray) else None
        )

    pairs = _integers(subset_by_index)
    if pairs.shape not in ((2,), (count, 2)) and not pairs.size == count == 0:
        raise ValueError(
            f"subset_by_index has shape {pairs.shape}, but must be one pair (lo, hi) "
            f"or a pair for each of the {count} problems"
        )
    pairs = pairs.reshape(-1, 2)
    bounds = np.empty((2, count), np.int64)
    bounds[:] = pairs.T
    lo, hi = bounds

    outside = (lo < 0) | (hi < lo - 1) | (hi >= orders)
    if outside.any():
        k = outside.argmax()
        raise ValueError(
            f"problem {k}: subset_by_index is ({lo[k]}, {hi[k]}), but must have 0 <= lo <= hi < n = {orders[k]}, "
            "or hi = lo - 1 for no pairs"
        )
    sizes = np.maximum(pairs[:, 1] + 1 - pairs[:, 0], 0)
    return Ranges(lo, hi + 1, int(sizes[0]) if len(sizes) and (sizes == sizes[0]).all() else None)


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
