"""The public functions of the array interface. Dynamo reads this file, so it does little but choose the library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from . import on_cupy, on_numpy
from .density import solve_density
from .eigenpairs import solve_eigenpairs
from .framework import Array, Framework, library_of
from .mesh import solve_bands

OnError = Literal["raise", "nan"]


class Density(NamedTuple):
    """What `density_matrix` returns.

    Attributes:
        density: The sum of f x x^H for each problem, without its weight.
        energy_density: The sum of f lambda x x^H.
        mu: The chemical potential of each group of problems.
        values: All eigenvalues lambda, ascending.
        occupations: Their f, from 0 to 1.
    """

    density: Array
    energy_density: Array
    mu: Array
    values: Array
    occupations: Array


def eigh(
    a: Array,
    b: Array | None = None,
    *,
    subset_by_index: Sequence[int] | None = None,
    lower: bool = True,
    type: int = 1,
    sizes: Any = None,
    on_error: OnError = "raise",
) -> tuple[Array, Array]:
    """Solves A x = lambda B x for stacked NumPy, CuPy, PyTorch or JAX arrays. It can be differentiated and compiled.

    Args:
        a: Hermitian matrices, of shape (..., n, n).
        b: Positive definite matrices of the same library and device, which broadcast with `a`. None means B = I.
        subset_by_index: The first and the last pair that are wanted, (lo, hi), counted from zero.
        lower: Whether the lower or the upper triangle is read.
        type: 2 solves A B x = lambda x, and 3 solves B A x = lambda x.
        sizes: The true order of each padded problem. The padding is never read, and is zero in the results.
        on_error: With "nan", a failed problem gives NaN instead of an exception, and a call on a GPU does not wait.
            A compiled call always behaves that way.

    Returns:
        The eigenvalues `w` in ascending order, and the matrices `v` with an eigenvector in each column. Both are in
        the library and on the device of `a`.

    Raises:
        numpy.linalg.LinAlgError: A problem failed. The message gives its index and the cause.
    """
    w, v = _framework_of(a).call(solve_eigenpairs, a, b, sizes, subset_by_index, True, lower, type, on_error)
    return w, v


def eigvalsh(
    a: Array,
    b: Array | None = None,
    *,
    subset_by_index: Sequence[int] | None = None,
    lower: bool = True,
    type: int = 1,
    sizes: Any = None,
    on_error: OnError = "raise",
) -> Array:
    """The eigenvalues of `eigh`, without the work on the eigenvectors."""
    return _framework_of(a).call(solve_eigenpairs, a, b, sizes, subset_by_index, False, lower, type, on_error)[0]


def density_matrix(
    a: Array,
    b: Array | None = None,
    *,
    electrons: Any = None,
    mu: Any = None,
    kt: Any = 0.0,
    weights: Any = None,
    sizes: Any = None,
    lower: bool = True,
    on_error: OnError = "raise",
) -> Density:
    """Solves as `eigh` does, and fills the levels by Fermi's distribution. Its derivative is exact at degeneracies.

    Args:
        electrons: The sum of weight times occupation in each group of problems. Its shape must match the first
            dimensions of `a`. The problems along the remaining ones, such as k-points and spins, form one group.
        mu: The chemical potential of each group, instead of `electrons`.
        kt: The temperature, in the unit of the eigenvalues. At 0, a multiplet at the Fermi level is filled evenly.
        weights: Each problem's weight in the count of electrons, broadcast to the leading dimensions. 1 by default.

    Raises:
        ValueError: The levels cannot hold that many electrons.
        numpy.linalg.LinAlgError: A problem failed, or a derivative is taken at kt = 0 without a gap.
    """
    return Density(*_framework_of(a).call(solve_density, a, b, sizes, electrons, mu, kt, weights, lower, on_error))


def bands(
    h: Array,
    lattice_vectors: Any,
    k: Any,
    s: Array | None = None,
    *,
    subset_by_index: Sequence[int] | None = None,
    vectors: bool = False,
    progress: bool = False,
    on_error: OnError = "raise",
) -> Any:
    """The eigenvalues of H(k) = sum over R of exp(2 pi i k.R) h[R], with S(k) likewise, built in chunks where `h` is.

    Args:
        h: A block for each cell, of shape (cells, n, n). List both R and -R, whose block is the adjoint.
        lattice_vectors: Each cell's R, in units of the lattice's basis, of shape (cells, d).
        k: Points in fractional coordinates, of shape (..., d).
        s: The blocks of the overlap, in the shape of `h`. None means an orthonormal basis.
        subset_by_index: As in `eigh`.
        vectors: Whether to return (w, v) as `eigh` does, instead of w alone.
        progress: Whether to draw a bar on stderr.
        on_error: As in `eigh`.
    """
    w, v = _framework_of(h).call(solve_bands, h, lattice_vectors, k, s, subset_by_index, vectors, progress, on_error)
    return (w, v) if vectors else w


def _framework_of(array: Array) -> Framework:
    library = library_of(array)
    if library == "PyTorch":
        import batcheig._arrays.on_torch as on_torch  # This form of the statement is the quickest to repeat.

        return on_torch.FRAMEWORK
    if library == "JAX":
        import batcheig._arrays.on_jax as on_jax

        return on_jax.FRAMEWORK
    return on_cupy.FRAMEWORK if library == "CuPy" else on_numpy.FRAMEWORK
