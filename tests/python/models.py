"""Problems with known structure, for the tests of `eigh`, `density_matrix` and `bands`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest

from libraries import NAMES, Library, open_library
from problems import Array, random_stacks

EVERY_LIBRARY = ["numpy", *(pytest.param(name, marks=pytest.mark.once) if "cpu" in name else name for name in NAMES)]
GRAPHENE_CELLS = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
DIRAC_POINT = np.array([1 / 3, 2 / 3])


def open_any(name: str, monkeypatch: pytest.MonkeyPatch) -> Library:
    return Library(np, np.array, np.asarray, "cpu") if name == "numpy" else open_library(name, monkeypatch)


def adjoint(x: Any) -> Any:
    return x.conj().swapaxes(-1, -2)


def stacks(rng: np.random.Generator, leading: tuple[int, ...], n: int, dtype: Any = np.complex128) -> list[Array]:
    return [x.reshape(*leading, n, n) for x in random_stacks(rng, int(np.prod(leading)), n, dtype)]


def with_spectrum(rng: np.random.Generator, spectrum: Any) -> tuple[Array, Array]:
    """An A and a B whose eigenvalues are these, up to rounding."""
    values = np.array(spectrum, float)
    a, b = stacks(rng, values.shape[:-1], values.shape[-1])
    basis = np.linalg.cholesky(b) @ np.linalg.eigh(a)[1]
    return basis * values[..., None, :] @ adjoint(basis), b


def with_kramers_pairs(rng: np.random.Generator, n: int) -> list[Array]:
    """An A and a B of order 2 n that time reversal leaves as they are."""
    reversal = np.kron([[0, 1], [-1, 0]], np.eye(n))
    return [x + reversal @ x.conj() @ reversal.T for x in stacks(rng, (), 2 * n)]


def graphene(on_site: float, hopping: float) -> Array:
    """The blocks of GRAPHENE_CELLS."""
    up = np.array([[0, hopping], [0, 0]])
    return np.array([on_site * np.eye(2) + up + up.T, up, up, up.T, up.T])


def padded(matrices: Array, sizes: Any) -> Array:
    """With NaN beyond each one's size."""
    inside = np.arange(matrices.shape[-1]) < np.array(sizes)[..., None]
    return np.where(inside[..., :, None] & inside[..., None, :], matrices, np.nan)
