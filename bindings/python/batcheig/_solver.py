"""The public entry points."""

from __future__ import annotations

import numbers
import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Optional, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._factor import Factor, read_factors
from ._inputs import read_inputs
from ._native import BACKENDS, TRIDIAGONALS, NativeSolver
from ._request import Request
from ._result import Backend, BatchError, Factorisation, Outcomes, Result
from ._selection import read_selection

Batch = Union[ArrayLike, Iterable[Optional[ArrayLike]]]
BackendName = Union[Backend, Literal["auto", "cpu", "cuda"]]
TridiagonalName = Literal["auto", "host", "device"]
OnError = Literal["raise", "report"]

_ON_ERROR = ("raise", "report")
_SolverT = TypeVar("_SolverT", bound="Solver")
_OutcomesT = TypeVar("_OutcomesT", bound=Outcomes)


class Solver:
    """Owns the workers, streams and workspace that calls reuse. Any number of threads may call one solver at once.

    Args:
        backend: Where calls run unless they name a backend themselves.
        tridiagonal: Likewise for the tridiagonal stage.
        workspace_limit: Bytes of workspace on each device. A batch that needs more goes through in pieces.

    Raises:
        BackendUnavailableError: If "cuda" is asked for and there is no GPU.
    """

    def __init__(
        self,
        *,
        backend: BackendName = "auto",
        tridiagonal: TridiagonalName = "auto",
        workspace_limit: int | None = None,
    ) -> None:
        _require_choice("backend", backend, BACKENDS)
        _require_choice("tridiagonal", tridiagonal, TRIDIAGONALS)
        if workspace_limit is not None and not 0 < operator.index(workspace_limit) < 2**63:
            raise ValueError(f"workspace_limit is {workspace_limit}, but must be a positive number of bytes or None")
        self._tridiagonal = tridiagonal
        self._workspace_limit = int(workspace_limit or 0)
        native = NativeSolver(backend, tridiagonal, self._workspace_limit)
        self._backend = native.backend
        # The library fixes both choices when it makes a solver, and its worker threads do not survive a fork.
        # So there is one for each process and each pair of choices that calls ask for.
        self._natives: dict[tuple[int, str, str], NativeSolver] | None = {
            (os.getpid(), self._backend, tridiagonal): native
        }

    @property
    def backend(self) -> Backend:
        """Where this solver runs: "cpu" or "cuda"."""
        return self._backend

    def solve_batch(
        self,
        a: Batch,
        b: Batch | None = None,
        *,
        subset_by_index: ArrayLike | None = None,
        subset_by_value: ArrayLike | None = None,
        lower: bool = True,
        type: int = 1,
        eigvals_only: bool = False,
        factors: Iterable[Factor | None] | None = None,
        cutoff: float | None = None,
        verify: bool = False,
        backend: BackendName = "auto",
        tridiagonal: TridiagonalName = "auto",
        on_error: OnError = "raise",
    ) -> Result:
        """As `batcheig.solve_batch`, except that "auto" means this solver's own backend and tridiagonal stage."""
        for name, flag in ("lower", lower), ("eigvals_only", eigvals_only), ("verify", verify):
            _require_choice(name, flag, (True, False))
        _require_choice("type", type, (1, 2, 3))
        _require_choice("on_error", on_error, _ON_ERROR)
        if cutoff is not None and not isinstance(cutoff, numbers.Real):
            raise TypeError(f"cutoff is {cutoff!r}, but must be a real number or None")
        request = Request(lower, int(type), bool(eigvals_only), bool(verify), float(cutoff or 0))
        native = self._native(backend, tridiagonal)

        kept = read_factors(factors)
        inputs = read_inputs(a, b, {factor.dtype for factor in kept or () if factor is not None})
        if kept is not None and len(kept) != len(inputs.orders):
            raise ValueError(f"a has {len(inputs.orders)} matrices, but factors has {len(kept)} entries")
        ranges = read_selection(subset_by_index, subset_by_value, inputs)
        return _conclude(native.solve(inputs, kept, ranges, request), on_error)

    def factorise(
        self,
        b: Batch,
        *,
        lower: bool = True,
        dtype: DTypeLike | None = None,
        backend: BackendName = "auto",
        on_error: OnError = "raise",
    ) -> Factorisation:
        """As `batcheig.factorise`, except that "auto" means this solver's own backend."""
        _require_choice("lower", lower, (True, False))
        _require_choice("on_error", on_error, _ON_ERROR)
        native = self._native(backend, "auto")
        inputs = read_inputs(b, None, name="b")
        if dtype is not None:
            _require_choice("dtype", np.dtype(dtype).name, ("float32", "float64", "complex64", "complex128"))
            if not np.can_cast(inputs.dtype, dtype, "same_kind"):
                raise TypeError(f"b is {inputs.dtype}, which dtype {np.dtype(dtype)} cannot hold")
            inputs.dtype = np.dtype(np.dtype(dtype).name)
        return _conclude(native.factorise(inputs, lower=lower), on_error)

    def close(self) -> None:
        """Releases the workers and workspace, as soon as the calls that are running have ended."""
        self._natives = None

    def __enter__(self: _SolverT) -> _SolverT:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _native(self, backend: str, tridiagonal: str) -> NativeSolver:
        _require_choice("backend", backend, BACKENDS)
        _require_choice("tridiagonal", tridiagonal, TRIDIAGONALS)
        natives = self._natives
        if natives is None:
            raise ValueError("the solver is closed")
        backend = self._backend if backend == "auto" else backend
        tridiagonal = self._tridiagonal if tridiagonal == "auto" else tridiagonal
        key = (os.getpid(), backend, tridiagonal)
        return natives.get(key) or natives.setdefault(key, NativeSolver(backend, tridiagonal, self._workspace_limit))


def solve_batch(
    a: Batch,
    b: Batch | None = None,
    *,
    subset_by_index: ArrayLike | None = None,
    subset_by_value: ArrayLike | None = None,
    lower: bool = True,
    type: int = 1,
    eigvals_only: bool = False,
    factors: Iterable[Factor | None] | None = None,
    cutoff: float | None = None,
    verify: bool = False,
    backend: BackendName = "auto",
    tridiagonal: TridiagonalName = "auto",
    on_error: OnError = "raise",
) -> Result:
    """Solves A x = lambda B x for each Hermitian A and positive definite B of a batch.

    The inputs are never written. The whole batch is solved in one type: the narrowest of float32, float64, complex64
    and complex128 that holds all matrices, where integers count as float64.

    Args:
        a: A list of square matrices, whose sizes may differ, or an array of shape (count, n, n).
        b: The same, or one matrix for all problems. None, also as an entry of a list, is the identity.
        subset_by_index: The inclusive range (lo, hi) of the pairs wanted, counted from zero in ascending order, or one
            such range for each problem. All pairs by default.
        subset_by_value: Instead, the interval lo < lambda <= hi of the pairs wanted, or one for each problem.
        lower: Whether the lower or the upper triangle of A and B is read. The other may hold anything.
        type: 1 for A x = lambda B x, 2 for A B x = lambda x, or 3 for B A x = lambda x. The vectors satisfy
            Z^H B Z = I, or Z^H B^-1 Z = I for type 3.
        eigvals_only: Whether all work on the eigenvectors is skipped.
        factors: For each problem a factor from `factorise`, which stands in for its B, or None.
        cutoff: For nearly dependent bases, in type 1. B is scaled to a unit diagonal, its eigenvectors with eigenvalues
            below the cutoff are dropped, and the problem is solved in the span of the others. Pairs beyond the
            result's `rank` do not exist, and are left out.
        verify: Whether the result has each problem's `residual` and `orthogonality`. Needs `b` beside any `factors`.
        backend: "auto" takes the environment's BATCHEIG_BACKEND, and then "cuda" if there is a GPU.
        tridiagonal: Where the CUDA backend solves the tridiagonal problems.
        on_error: Whether a failed problem raises, or only shows in the result's `status`.

    Returns:
        The eigenpairs and the outcome of each problem.

    Raises:
        BatchError: If a problem fails and `on_error` is "raise". It carries the whole result.
        BackendUnavailableError: If "cuda" is asked for and there is no GPU.
        ValueError: Before any work, if a shape, range or option is wrong, or a problem is too large.
        TypeError: Before any work, if a matrix is not a dense array of numbers.
    """
    return _shared_solver(backend).solve_batch(
        a,
        b,
        subset_by_index=subset_by_index,
        subset_by_value=subset_by_value,
        lower=lower,
        type=type,
        eigvals_only=eigvals_only,
        factors=factors,
        cutoff=cutoff,
        verify=verify,
        tridiagonal=tridiagonal,
        on_error=on_error,
    )


def factorise(
    b: Batch,
    *,
    lower: bool = True,
    dtype: DTypeLike | None = None,
    backend: BackendName = "auto",
    on_error: OnError = "raise",
) -> Factorisation:
    """Factors each positive definite B once, for many calls of `solve_batch(a, factors=result.factors)`.

    Args:
        b: A list of square matrices, or an array of shape (count, n, n).
        lower: Whether the lower or the upper triangle is read.
        dtype: The type of the later calls, if it is not that of `b`, as with a real B and a complex A.
        backend: That of the later calls.
        on_error: Whether a B that has no factor raises BatchError, or only shows in the result's `status`.
    """
    return _shared_solver(backend).factorise(b, lower=lower, dtype=dtype, on_error=on_error)


def _conclude(result: _OutcomesT, on_error: OnError) -> _OutcomesT:
    if on_error == "raise" and not result.ok:
        raise BatchError(result)
    return result


_shared_solvers: dict[tuple[str, str | None], Solver] = {}


def _shared_solver(backend: BackendName) -> Solver:
    _require_choice("backend", backend, BACKENDS)
    # A solver reads the environment only when it is made, and the program may have changed it since.
    key = (backend, os.environ.get("BATCHEIG_BACKEND") if backend == "auto" else None)
    return _shared_solvers.get(key) or _shared_solvers.setdefault(key, Solver(backend=backend))


def _require_choice(name: str, value: object, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
