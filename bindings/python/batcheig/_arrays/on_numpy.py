"""The array interface on NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .framework import Array, Shape
from .strided import StridedFramework


class NumPy(StridedFramework):
    name = "NumPy"
    xp = np

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # NaN and overflow are part of the formulas, of which the other libraries do not warn either.
        with np.errstate(all="ignore"):
            return function(self, *arguments)

    def convert(self, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
        array = np.asarray(value, dtype)
        return array if array.flags.aligned else array.copy()

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def contiguous(self, array: Array, shape: Shape) -> Array:
        return np.broadcast_to(array, shape).copy()


FRAMEWORK = NumPy()
