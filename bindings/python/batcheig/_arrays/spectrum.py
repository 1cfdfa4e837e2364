"""What the derivative rules share: padding, ties, and the change to the basis of the eigenvectors and back."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from .failures import NoDerivativeWhere
from .framework import Array, Framework

_NO_SECOND_DERIVATIVE = "a problem has degenerate eigenvalues, at which batcheig gives first derivatives only"


def adjoint(x: Array) -> Array:
    return x.conj().swapaxes(-1, -2)


def hermitian_part(x: Array) -> Array:
    return (x + adjoint(x)) / 2


def pairwise_mean(values: Array) -> Array:
    return (values[..., :, None] + values[..., None, :]) / 2


def add(*terms: Array | None) -> Array | None:
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


def tie_bound(n: Any, largest: Array, dtype: np.dtype[Any]) -> Array:
    """The members of a multiplet lie within this of each other.

    The first term is the solver's rounding. The second is the caller's, who may have summed the matrix from larger
    terms, as at a Dirac point.
    """
    eps = float(np.finfo(dtype).eps)
    return (10 * eps * n + eps**0.75) * largest


def present(fw: Framework, sizes: Array, n: int) -> Array:
    """Which of the n rows or pairs each problem has. One whose size is invalid has all, and they are NaN."""
    return (fw.arange(n, sizes) < sizes[..., None]) | (sizes[..., None] < 0)


class Spectrum:
    """All eigenvalues w and eigenvectors x of a stack, as a derivative rule uses them.

    The rules are right at a degeneracy, but their own derivatives are not. So x refuses those there.
    """

    def __init__(self, fw: Framework, w: Array, x: Array, sizes: Array | None, raises: bool) -> None:
        self.fw, self.w, self.x, self._sizes = fw, w, x, sizes
        self._present = None if sizes is None else present(fw, sizes, w.shape[-1])
        if fw.is_differentiated(x):
            is_degenerate = self.trim(self.ties() & ~self.diagonal()).any(-1).any(-1)[..., None, None]
            (self.x,) = fw.apply(NoDerivativeWhere(_NO_SECOND_DERIVATIVE, raises), x, is_degenerate)

    def diagonal(self) -> Array:
        index = self.fw.arange(self.w.shape[-1], self.w)
        return index[:, None] == index

    @cached_property
    def gaps(self) -> Array:
        """Entry (i, j) is w[j] - w[i]."""
        return self.w[..., None, :] - self.w[..., :, None]

    def ties(self) -> Array:
        w = self.w
        n = w.shape[-1] if self._sizes is None else self._sizes[..., None]
        largest = self.fw.xp.amax(abs(w), axis=-1, keepdims=True) if w.shape[-1] else w
        return abs(self.gaps) <= tie_bound(n, largest, self.fw.dtype(w))[..., None]

    def trim(self, matrices: Array | None) -> Array:
        """Zeroes the padding, whatever it held."""
        if self._present is None or matrices is None:
            return matrices
        return self.fw.xp.where(self._present[..., :, None] & self._present[..., None, :], matrices, False)

    def trim_values(self, values: Array | None) -> Array:
        return values if self._present is None or values is None else self.fw.xp.where(self._present, values, 0)

    def dual(self) -> Array:
        """The inverse of x's adjoint."""
        x = self.x
        if self._present is not None:
            x = self.fw.xp.where(self.diagonal() & ~self._present[..., None], 1, x)
        return self.trim(adjoint(self.fw.inverse(x)))

    def times(self, matrices: Array, basis: Array) -> Array:
        """Of a change of A or B, only the Hermitian part within the problem's size counts."""
        return self.fw.matmul(hermitian_part(self.trim(matrices)), basis)

    def to_basis(self, matrices: Array, basis: Array) -> Array:
        return self.fw.matmul(adjoint(basis), self.times(matrices, basis))

    def from_basis(self, matrices: Array, basis: Array) -> Array:
        return self.trim(self.fw.matmul(self.fw.matmul(basis, matrices), adjoint(basis)))

    def from_diagonal(self, values: Array, basis: Array) -> Array:
        return self.trim(self.fw.matmul(basis * values[..., None, :], adjoint(basis)))

    def as_diagonal(self, values: Array | None) -> Array | None:
        return None if values is None else self.fw.xp.where(self.diagonal(), values[..., None, :], 0)
