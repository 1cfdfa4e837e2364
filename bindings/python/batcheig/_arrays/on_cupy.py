"""The array interface on CuPy."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .framework import Array
from .strided import StridedFramework


class CuPy(StridedFramework):
    name = "CuPy"

    @property
    def xp(self) -> Any:
        return sys.modules["cupy"]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self.xp.cuda.Device(arguments[0].device.id):
            return function(self, *arguments)

    def check(self, name: str, array: Array, like: Array) -> None:
        if array.device.id != like.device.id:
            raise ValueError(f"{name} is on GPU {array.device.id}, but the first array is on GPU {like.device.id}")

    def convert(self, value: Any, dtype: np.dtype[Any], like: Array) -> Array:
        return self.xp.full((), value, dtype) if isinstance(value, float) else self.xp.asarray(value, dtype)

    def any(self, array: Array) -> bool:
        return not self.xp.cuda.get_current_stream().is_capturing() and bool(array.any())

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def stream(self, like: Array) -> int:
        return int(self.xp.cuda.get_current_stream().ptr)


FRAMEWORK = CuPy()
