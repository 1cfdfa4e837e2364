"""The public entry points."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Optional, TypeVar, Union

from numpy.typing import ArrayLike

from ._inputs import read_inputs
from ._native import BACKENDS, TRIDIAGONALS, NativeSolver
from ._result import Backend, BatchError, Result
from ._selection import read_ranges

Batch = Union[ArrayLike, Iterable[Optional[ArrayLike]]]
BackendName = Union[Backend, Literal["auto", "cpu", "cuda"]]
TridiagonalName = Literal["auto", "host", "device"]
OnError = Literal["raise", "report"]

_SolverT = TypeVar("_SolverT", bound="Solver")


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
        lower: bool = True,
        backend: BackendName = "auto",
        tridiagonal: TridiagonalName = "auto",
        on_error: OnError = "raise",
    ) -> Result:
        """As `batcheig.solve_batch`, except that "auto" means this solver's own backend and tridiagonal stage."""
        _require_choice("lower", lower, (True, False))
        _require_choice("backend", backend, BACKENDS)
        _require_choice("tridiagonal", tridiagonal, TRIDIAGONALS)
        _require_choice("on_error", on_error, ("raise", "report"))
        native = self._native(backend, tridiagonal)
        inputs = read_inputs(a, b)
        result = native.solve(inputs, read_ranges(subset_by_index, inputs), lower=lower)
        if on_error == "raise" and not result.ok:
            raise BatchError(result)
        return result

    def close(self) -> None:
        """Releases the workers and workspace, as soon as the calls that are running have ended."""
        self._natives = None

    def __enter__(self: _SolverT) -> _SolverT:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _native(self, backend: str, tridiagonal: str) -> NativeSolver:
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
    lower: bool = True,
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
        lower: Whether the lower or the upper triangle of A and B is read. The other may hold anything.
        backend: "auto" takes the environment's BATCHEIG_BACKEND, and then "cuda" if there is a GPU.
        tridiagonal: Where the CUDA backend solves the tridiagonal problems.
        on_error: Whether a failed problem raises, or only shows in the result's `status`.

    Returns:
        The eigenpairs and the outcome of each problem.

    Raises:
        BatchError: If a problem fails and `on_error` is "raise". It carries the whole result.
        BackendUnavailableError: If "cuda" is asked for and there is no GPU.
        ValueError: Before any work, if a shape, range or option is wrong.
        TypeError: Before any work, if a matrix is not a dense array of numbers.
    """
    return _shared_solver(backend).solve_batch(
        a, b, subset_by_index=subset_by_index, lower=lower, tridiagonal=tridiagonal, on_error=on_error
    )


_shared_solvers: dict[tuple[str, str | None], Solver] = {}


def _shared_solver(backend: BackendName) -> Solver:
    _require_choice("backend", backend, BACKENDS)
    # A solver reads the environment only when it is made, and the program may have changed it since.
    key = (backend, os.environ.get("BATCHEIG_BACKEND") if backend == "auto" else None)
    return _shared_solvers.get(key) or _shared_solvers.setdefault(key, Solver(backend=backend))


def _require_choice(name: str, value: object, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
