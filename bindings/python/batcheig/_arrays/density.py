"""`density_matrix`, and its derivative.

For P = X g(W) X^H, with the letters of eigenpairs.py, G[i, j] = (g[i] + g[j]) / 2, and the divided differences
D[i, j] = (g[i] - g[j]) / (w[i] - w[j]) off the diagonal (Daleckii and Krein):

    dP = X (diag(dg) + D o (M - L o N) - G o N) X^H

D has a limit at a tie, so this is exact at any degeneracy. The shift of the chemical potential arrives in dg.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arguments import read_on_error, read_problems, read_request
from .eigenpairs import eigenpairs
from .failures import raise_if_failed
from .framework import Array, Arrays, Framework, Operation
from .occupations import occupy
from .spectrum import Spectrum, add, pairwise_mean


def solve_density(
    fw: Framework,
    a: Any,
    b: Any,
    sizes: Any,
    electrons: Any,
    mu: Any,
    kt: Any,
    weights: Any,
    lower: bool,
    on_error: str,
) -> Arrays:
    """The fields of a Density."""
    raises = read_on_error(on_error)
    if (electrons is None) == (mu is None):
        raise ValueError("give either electrons or mu")
    a, b, sizes = read_problems(fw, a, b, sizes)
    w, x, statuses = eigenpairs(fw, a, b, sizes, read_request(a.shape[-1], None, True, lower, 1), raises)
    if raises:
        raise_if_failed(fw, statuses)

    f, mu, kt = occupy(fw, w, sizes, electrons, mu, kt, weights, raises)
    shared = w, x, sizes, f, kt.reshape((1,) * x.ndim)
    (density,) = fw.apply(_SumOfProjectors(False, raises), a, b, f, *shared)
    (energy_density,) = fw.apply(_SumOfProjectors(True, raises), a, b, f * w, *shared)
    return density, energy_density, mu, w, f


@dataclass(frozen=True)
class _SumOfProjectors(Operation):
    """(a, b, g, w, x, sizes, f, kt) -> P, where g is f, or f w if `with_energy`.

    The change of x is taken from those of a and b, since x has no derivative at a tie.
    """

    with_energy: bool
    raises: bool

    def evaluate(self, fw: Framework, *inputs: Array) -> Arrays:
        _, _, g, w, x, sizes, _, _ = inputs
        return (Spectrum(fw, w, x, sizes, self.raises).from_diagonal(g, x),)

    def keep(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        return inputs[2:]

    def push_forward(self, fw: Framework, kept: Arrays, tangents: Arrays) -> Arrays:
        da, db, dg, *_ = tangents
        spectrum, of_m, of_n = self._factors(fw, kept)
        change = add(
            None if da is None else of_m * spectrum.to_basis(da, spectrum.x),
            None if db is None else of_n * spectrum.to_basis(db, spectrum.x),
        )
        if change is None:
            return (None if dg is None else spectrum.from_diagonal(dg, spectrum.x),)
        return (spectrum.from_basis(add(change, spectrum.as_diagonal(dg)), spectrum.x),)

    def pull_back(self, fw: Framework, kept: Arrays, gradients: Arrays, wanted: Sequence[bool]) -> Arrays:
        spectrum, of_m, of_n = self._factors(fw, kept)
        projected = spectrum.to_basis(gradients[0], spectrum.x)
        of_a = spectrum.from_basis(of_m * projected, spectrum.x) if wanted[0] else None
        of_b = spectrum.from_basis(of_n * projected, spectrum.x) if wanted[1] else None
        return of_a, of_b, projected.diagonal(0, -2, -1).real, *(None,) * 5

    def _factors(self, fw: Framework, kept: Arrays) -> tuple[Spectrum, Array, Array]:
        """The spectrum, and what multiplies M and N."""
        g, w, x, sizes, f, kt = kept
        spectrum = Spectrum(fw, w, x, sizes, self.raises)
        differences = _divided_differences(spectrum, f, kt)
        if self.with_energy:
            differences = pairwise_mean(w) * differences + pairwise_mean(f)
        differences = fw.xp.where(spectrum.diagonal(), 0, differences)
        return spectrum, differences, -pairwise_mean(w) * differences - pairwise_mean(g)


def _divided_differences(spectrum: Spectrum, f: Array, kt: Array) -> Array:
    """Of the Fermi function, without cancellation: f(u) - f(v) = f(u) (1 - f(v)) (1 - exp((u - v) / kt)) for u <= v."""
    xp, gaps = spectrum.fw.xp, spectrum.gaps
    limits = np.finfo(spectrum.fw.dtype(f))
    product = f[..., :, None] * (1 - f[..., None, :])
    product = xp.where(gaps > 0, product, product.swapaxes(-1, -2))
    is_apart, is_warm = abs(gaps) > float(limits.eps) * kt + float(limits.tiny), kt > 0
    gaps, kt = xp.where(is_apart, abs(gaps), 1), xp.where(is_warm, kt, 1)
    return product * xp.where(is_apart, xp.where(is_warm, xp.expm1(-gaps / kt), -1) / gaps, -1 / kt)
