"""Cholesky factors that the library keeps for later calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from ._kind import Array
from ._library import LOWER, UPPER, destroy_with, lib
from ._tables import COLUMN_MAJOR


class Factor:
    """The Cholesky factor of one B, as `factorise` makes it.

    It stays on the device that made it for as long as something refers to it, and serves any solver of that backend.

    Attributes:
        n: The order of B.
        dtype: The type of the problems that it can serve.
    """

    def __init__(self, handle: int, n: int, dtype: np.dtype[Any]) -> None:
        self._handle = handle
        self.n = n
        self.dtype = dtype
        destroy_with(self, lib.batcheig_factor_destroy, handle)

    def to_array(self, *, lower: bool = True) -> Array:
        """The L of B = L L^H, or the U of B = U^H U, with zeros in the other triangle."""
        if lower not in (True, False):  # LAPACK's "U" is true.
            raise ValueError(f"lower is {lower!r}, but must be one of True, False")
        out = np.zeros((self.n, self.n), self.dtype, order="F")
        if self.n > 0:
            lib.batcheig_factor_copy(
                self._handle, LOWER if lower else UPPER, out.ctypes.data, self.n, self.n, COLUMN_MAJOR
            )
        return out

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Factor cannot be pickled or copied: share it, or factorise again")

    def __repr__(self) -> str:
        return f"<batcheig.Factor of order {self.n}, {self.dtype}>"


def read_factors(factors: Factor | Iterable[Factor | None] | None) -> Factor | list[Factor | None] | None:
    """Checks the argument of solve_batch. The list keeps the factors alive during the call."""
    if factors is None or isinstance(factors, Factor):
        return factors
    if not isinstance(factors, Iterable):
        raise TypeError(f"factors is a {type(factors).__name__}, but must be a list with an entry for each problem")
    entries = list(factors)
    for k, entry in enumerate(entries):
        if entry is not None and not isinstance(entry, Factor):
            raise TypeError(f"problem {k}: factors holds a {type(entry).__name__}, but must hold a Factor or None")
    return entries


def handles_of(factors: list[Factor | None]) -> Array:
    """The argument of batcheig_batch_set_each_factor."""
    return np.array([0 if factor is None else factor._handle for factor in factors], np.uintp)
