"""Random problems, and the accuracy gates that their solutions must pass."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import DTypeLike, NDArray

import batcheig

Array = NDArray[Any]
DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def random_pair(rng: np.random.Generator, n: int, dtype: DTypeLike = np.complex128) -> tuple[Array, Array]:
    """An exactly Hermitian A and a well-conditioned B."""
    x, y = rng.standard_normal((2, n, n)) + (1j * rng.standard_normal((2, n, n)) if np.dtype(dtype).kind == "c" else 0)
    b = y @ y.conj().T + n * np.eye(n)
    return (x + x.conj().T).astype(dtype), (b + b.conj().T).astype(dtype)


def random_lists(
    rng: np.random.Generator, orders: list[int], dtype: DTypeLike = np.complex128
) -> tuple[list[Array], list[Array]]:
    pairs = [random_pair(rng, n, dtype) for n in orders]
    return [a for a, _ in pairs], [b for _, b in pairs]


def random_stacks(
    rng: np.random.Generator, count: int, n: int, dtype: DTypeLike = np.complex128
) -> tuple[Array, Array]:
    a, b = random_lists(rng, [n] * count, dtype)
    return np.stack(a), np.stack(b)


def assert_eigenpairs(
    a: Array, b: Array | None, w: Array, z: Array, *, first: int = 0, spectrum: Array | None = None
) -> None:
    """Checks that (w, z) are the pairs of (a, b) from `first` on, as accurately as their type allows."""
    unit = len(a) * float(np.finfo(z.dtype).eps)
    a, z = a.astype(np.complex128), z.astype(np.complex128)
    b = np.eye(len(a)) if b is None else b.astype(np.complex128)
    spectrum = scipy.linalg.eigvalsh(a, b) if spectrum is None else spectrum
    top = np.abs(spectrum).max()
    root = np.sqrt(b.diagonal().real)
    cond = np.linalg.cond(b / np.outer(root, root))

    def norm(matrix: Array) -> float:
        return float(np.linalg.norm(matrix, 1))

    assert (np.diff(w) >= 0).all()
    assert np.abs(w - spectrum[first : first + len(w)]).max() <= 10 * unit * top * cond
    assert norm(a @ z - b @ z * w) <= 5 * unit * (norm(a) + top * norm(b)) * norm(z)
    assert norm(z.conj().T @ b @ z - np.eye(len(w))) <= 30 * unit * cond


def assert_solves(result: batcheig.Result, a: Any, b: Any = None) -> None:
    """Checks that the result holds all pairs of every problem."""
    assert result.status == ["ok"] * len(a)
    for k, matrix in enumerate(a):
        assert result.vectors[k].shape == matrix.shape
        assert_eigenpairs(matrix, None if b is None else b[k], result.values[k], result.vectors[k])
