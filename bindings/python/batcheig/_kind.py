"""What the package needs of an array library, and the two kinds of array that need no library of their own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Union

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
LEGACY_STREAMS = (0, 1)
"""The handles of CUDA's legacy default stream, which the library waits for unasked."""


class UnusableArrayError(Exception):
    """Its text goes on from the name of the argument, which only the caller knows."""


@dataclass(frozen=True)
class Kind:
    """An array library and one of its devices. This base is NumPy and the host."""

    has_views: ClassVar[bool] = True
    """Whether slices and transposes share their memory."""

    def adopt(self, array: Any) -> Memory:
        """The numbers that the array stands for, valid once the work in `stream` has ended."""
        return np.asarray(array)

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        """The array as `dtype`, aligned and in C order, on the same device."""
        return np.array(array, dtype, order="C")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        """A new array in C order and its address, which may be written once the work in `stream` has ended."""
        array = np.empty(shape, dtype)
        return array, array.ctypes.data

    def with_nan(self, array: Any, index: Any) -> Any:
        """The array after array[index] = NaN."""
        array[index] = np.nan
        return array

    def stream(self) -> int:
        """The cudaStream_t on which the calling thread's work is queued."""
        return 0

    def synchronise(self) -> None:
        """Makes the host wait for the work in `stream`."""


NUMPY = Kind()


class Foreign:
    """A matrix or stack of another library, in as many of an ndarray's attributes as describe its memory."""

    __slots__ = ("address", "dtype", "host", "kind", "shape", "source", "strides")

    def __init__(self, kind: Kind, source: Any, host: Array | None = None) -> None:
        """`host` is NumPy's view of a source in host memory. Any other source has the CUDA array interface."""
        interface = source.__cuda_array_interface__ if host is None else host.__array_interface__
        if interface.get("mask") is not None:
            raise UnusableArrayError("has a mask: give its masked entries values")
        self.kind, self.source, self.host = kind, source, host
        self.address: int = interface["data"][0]
        self.dtype: np.dtype[Any] = np.dtype(interface["typestr"])
        self.shape: tuple[int, ...] = tuple(interface["shape"])
        self.strides: tuple[int, ...] = interface.get("strides") or _c_strides(self.shape, self.dtype.itemsize)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def first(self) -> Memory:
        """The first matrix of a stack, or all of it if its library is not known to have views."""
        return self if isinstance(self.kind, OtherCudaLibrary) else self.kind.adopt(self.source[0])


Memory = Union[Array, Foreign]


@dataclass(frozen=True)
class OtherCudaLibrary(Kind):
    """Any other array with `__cuda_array_interface__`. That cannot allocate or copy, so its results are NumPy's."""

    producer: int

    def adopt(self, array: Any) -> Memory:
        return Foreign(self, array)

    def converted(self, array: Any, dtype: np.dtype[Any]) -> Any:
        raise TypeError(f"a GPU array of type {type(array).__name__} must be {dtype}, with contiguous rows or columns")

    def stream(self) -> int:
        return self.producer

    def synchronise(self) -> None:
        raise ValueError("the GPU arrays name different streams in __cuda_array_interface__, but a call takes one")


def _c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    strides = [itemsize]
    for extent in shape[:0:-1]:
        strides.append(strides[-1] * extent)
    return tuple(strides[::-1])
