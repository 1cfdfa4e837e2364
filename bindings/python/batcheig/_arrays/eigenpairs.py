"""`eigh` and `eigvalsh`, and their derivatives.

First-order perturbation theory for A X = B X W with X^H B X = I. With M = X^H dA X, N = X^H dB X, o the elementwise
product, L[i, j] = (w[i] + w[j]) / 2, and F[i, j] = 1 / (w[j] - w[i]) but zero on ties:

    dw = diag(M - L o N)        dX = X (F o (M - L o N) - N / 2)

Type 3 is type 1 with the inverse of B, and the vectors of type 2 are the dual basis X^-H of those of type 3. So they
differ only in the bases that make M and N, and in the signs of the two terms in N.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arguments import read_on_error, read_problems, read_request
from .failures import raise_if_failed
from .framework import Array, Arrays, Framework, Operation, Request
from .spectrum import Spectrum, add, adjoint, hermitian_part, pairwise_mean, present


def solve_eigenpairs(
    fw: Framework, a: Any, b: Any, sizes: Any, subset: Any, vectors: bool, lower: bool, type: int, on_error: str
) -> tuple[Array, Array]:
    raises = read_on_error(on_error)
    a, b, sizes = read_problems(fw, a, b, sizes)
    request = read_request(a.shape[-1], subset, vectors, lower, type)
    w, x, statuses = eigenpairs(fw, a, b, sizes, request, raises)
    if raises:
        raise_if_failed(fw, statuses)
    return w, x


def eigenpairs(fw: Framework, a: Array, b: Array | None, sizes: Array | None, request: Request, raises: bool) -> Arrays:
    """The values, vectors and statuses. A derivative needs all the pairs, so the subset is then cut from those."""

    def solve(*problems: Array) -> Arrays:
        return fw.apply(_Eigenpairs(request, raises), *problems)

    def solve_all_and_cut(*problems: Array) -> Arrays:
        everything = request._replace(first=0, last=problems[0].shape[-1], vectors=True)
        w, x, statuses = fw.apply(_Eigenpairs(everything, raises), *problems)
        pairs = slice(request.first, request.last)
        return w[..., pairs], x[..., pairs] if request.vectors else fw.detach(x[..., :0]), statuses

    if request.vectors and request.last - request.first == a.shape[-1]:
        return solve(a, b, sizes)
    return fw.either(solve, solve_all_and_cut, a, b, sizes)


@dataclass(frozen=True)
class _Eigenpairs(Operation):
    """(a, b, sizes) -> (w, x, statuses). It can be differentiated if the request is for all pairs."""

    request: Request
    raises: bool

    def evaluate(self, fw: Framework, *inputs: Array) -> Arrays:
        a, b, sizes = inputs
        w, x, statuses = fw.solve(a, b, sizes, self.request)
        if sizes is None:
            return w, x, statuses
        n, where = a.shape[-1], fw.xp.where
        rows = present(fw, sizes, n)
        pairs = rows[..., self.request.first : self.request.last]
        # The solver writes neither the padding nor anything of a problem whose size is invalid.
        is_invalid = ((sizes < 0) | (sizes > n))[..., None]
        w = where(is_invalid, np.nan, where(pairs, w, 0))
        if self.request.vectors:
            x = where(is_invalid[..., None], np.nan, where(rows[..., :, None] & pairs[..., None, :], x, 0))
        return w, x, statuses

    def keep(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        return *outputs[:2], inputs[2]

    def push_forward(self, fw: Framework, kept: Arrays, tangents: Arrays) -> Arrays:
        da, db, _ = tangents
        spectrum, for_a, for_b = self._bases(fw, kept)
        terms = []
        if da is not None:
            moved = spectrum.times(da, for_a)
            dw = (for_a.conj() * moved).real.sum(-2)
            terms.append((dw, _inverse_gaps(spectrum) * fw.matmul(adjoint(for_a), moved)))
        if db is not None:
            moved = spectrum.times(db, for_b)
            dw = self._shift_sign * spectrum.w * (for_b.conj() * moved).real.sum(-2)
            factors = self._shift_sign * pairwise_mean(spectrum.w) * _inverse_gaps(spectrum) + self._norm_sign / 2
            terms.append((dw, factors * fw.matmul(adjoint(for_b), moved)))
        if not terms:
            return None, None, None
        dw, mixing = (add(*parts) for parts in zip(*terms))
        return spectrum.trim_values(dw), spectrum.trim(fw.matmul(spectrum.x, mixing)), None

    def pull_back(self, fw: Framework, kept: Arrays, gradients: Arrays, wanted: Sequence[bool]) -> Arrays:
        spectrum, for_a, for_b = self._bases(fw, kept)
        of_w, of_x = spectrum.trim_values(gradients[0]), spectrum.trim(gradients[1])
        if of_x is None:
            of_a = spectrum.from_diagonal(of_w, for_a) if wanted[0] else None
            of_b = spectrum.from_diagonal(self._shift_sign * spectrum.w * of_w, for_b) if wanted[1] else None
            return of_a, of_b, None
        overlaps = fw.matmul(adjoint(spectrum.x), of_x)
        of_m = add(_inverse_gaps(spectrum) * (overlaps - adjoint(overlaps)) / 2, spectrum.as_diagonal(of_w))
        of_a, of_b = spectrum.from_basis(of_m, for_a) if wanted[0] else None, None
        if wanted[1]:
            of_n = self._shift_sign * pairwise_mean(spectrum.w) * of_m + self._norm_sign / 2 * hermitian_part(overlaps)
            of_b = spectrum.from_basis(of_n, for_b)
        return of_a, of_b, None

    def _bases(self, fw: Framework, kept: Arrays) -> tuple[Spectrum, Array, Array]:
        """The spectrum, and the bases of M and of N."""
        w, x, sizes = kept
        spectrum = Spectrum(fw, w, x, sizes, self.raises)
        type = self.request.type
        return spectrum, spectrum.dual() if type == 2 else spectrum.x, spectrum.dual() if type == 3 else spectrum.x

    @property
    def _shift_sign(self) -> int:
        """Of L o N."""
        return -1 if self.request.type == 1 else 1

    @property
    def _norm_sign(self) -> int:
        """Of N / 2."""
        return 1 if self.request.type == 3 else -1


def _inverse_gaps(spectrum: Spectrum) -> Array:
    """F. A tie counts as an infinite gap."""
    xp = spectrum.fw.xp
    return xp.reciprocal(xp.where(spectrum.ties(), np.inf, spectrum.gaps))
