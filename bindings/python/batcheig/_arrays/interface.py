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
    """Solves A x = lambda B x for stacks of NumPy, CuPy, PyTorch or JAX. It can be differentiated and compiled.

    Args:
        a: Hermitian matrices, of shape (..., n, n).
        b: Positive definite ones of the same library and device, which broadcast with `a`. None means B = I.
        subset_by_index: The first and the last pair that are wanted, (lo, hi), counted from zero.
        lower: Whether the lower or the upper triangle is read.
        type: 2 solves A B x = lambda x, and 3 solves B A x = lambda x.
        sizes: Each problem's true order. The rest of its matrices is never read, and the rest of its results is zero.
        on_error: With "nan", a failed problem is NaN, and a call on a GPU does not wait. So is it when compiled.

    Returns:
        The eigenvalues w, ascending, and the eigenvectors v[..., :, j], in the library and on the device of `a`.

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
        electrons: The sum of weight times occupation over each group of problems. Its shape is a prefix of the
            leading dimensions, and the problems along the others, such as k-points and spins, are a group.
        mu: The chemical potential of each group, instead of `electrons`.
        kt: The temperature, in the unit of the eigenvalues. At 0, a multiplet at the Fermi level is filled evenly.
        weights: Of each problem in the count of electrons, broadcast to the leading dimensions. They are 1 by default.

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
        h: The block of each cell, of shape (cells, n, n). That of -R must be there, and be the adjoint of that of R.
        lattice_vectors: Each cell's R, in units of the lattice's basis, of shape (cells, d).
        k: Points in fractional coordinates, of shape (..., d).
        s: The blocks of the overlap, in the shape of `h`. None means an orthonormal basis.
        vectors: Whether to return (w, v) as `eigh` does, instead of w alone.
        progress: Whether to draw a bar on stderr.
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
