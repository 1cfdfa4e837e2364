"""The public entry points."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from ctypes import byref, c_double, c_int64
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._batch import NativeBatch
from ._call import Call
from ._factor import Factor
from ._inputs import read_inputs
from ._job import Job, run_interruptibly
from ._library import lib
from ._native import BACKENDS, TRIDIAGONALS, NativeSolver, Options, read_ordinals
from ._request import BackendName, Keywords, OnError, Request, TridiagonalName, require_choice
from ._result import Backend, Estimate, Factorisation, Result, conclude, on_demand
from ._tables import describe, for_each

if TYPE_CHECKING:
    from typing_extensions import Unpack


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


Batch = Union[ArrayLike, CudaArray, Iterable[Union[ArrayLike, CudaArray, None]]]

_SolverT = TypeVar("_SolverT", bound="Solver")


class Solver:
    """Owns the workers, streams and workspace that calls reuse. Any number of threads may call one solver at once.

    Args:
        backend: Where calls run unless they name a backend themselves.
        tridiagonal: Where the CUDA backend solves the tridiagonal problems, unless a call says otherwise.
        workspace_limit: The most bytes of workspace on each device. A batch that needs more is solved in pieces.
        devices: The CUDA ordinals of the GPUs to use; all visible ones by default. One listed twice counts as two.
        threads: The most host threads that work on one call. By default OpenMP's settings and the affinity mask say.
        coalesce: Whether calls that wait for a GPU are merged. Results can then differ in the last bits.
        queue_limit: The most jobs that may be unfinished before `submit` waits.
        time_stages: Whether results have `stage_seconds`, at a small cost.
        trace_file: Receives a timeline of the solver's work, which Perfetto opens.

    Raises:
        BackendUnavailableError: If "cuda" is asked for and there is no GPU.
    """

    def __init__(
        self,
        *,
        backend: BackendName = "auto",
        tridiagonal: TridiagonalName = "auto",
        workspace_limit: int | None = None,
        devices: Iterable[int] | None = None,
        threads: int | None = None,
        coalesce: bool = True,
        queue_limit: int = 64,
        time_stages: bool = False,
        trace_file: str | os.PathLike[str] | None = None,
    ) -> None:
        ordinals = None if devices is None else read_ordinals(devices)
        options = Options(
            backend, tridiagonal, workspace_limit, ordinals, threads, coalesce, queue_limit, time_stages, trace_file
        )
        native = NativeSolver(options)
        self._backend = native.backend
        if native.backend is Backend.CPU:
            options = replace(options, backend="cpu")
        self._options = options
        # The library fixes both choices when it makes a solver, and its worker threads do not survive a fork.
        # So there is one for each process and each pair of choices that calls ask for.
        self._natives: dict[tuple[int, str, str], NativeSolver] | None = {
            (os.getpid(), options.backend, tridiagonal): native
        }

    @property
    def backend(self) -> Backend:
        """The solver's backend, which is "cuda" if it uses a GPU, and otherwise "cpu"."""
        return self._backend

    def solve_batch(self, a: Batch, b: Batch | None = None, **keywords: Unpack[Keywords]) -> Result:
        """As `batcheig.solve_batch`, except that "auto" means this solver's own backend and tridiagonal stage."""
        call = prepare(self, a, b, **keywords)
        # Only the main thread hears Ctrl-C, and only between two calls of the library.
        if call.is_brief() or threading.current_thread() is not threading.main_thread():
            return call.run(lib.batcheig_solve)
        return run_interruptibly(call)

    def submit(self, a: Batch, b: Batch | None = None, **keywords: Unpack[Keywords]) -> Job:
        """As `solve_batch`, but returns once the problems are checked and queued. A full queue makes it wait.

        The job keeps the matrices alive, but does not copy them: leave them unchanged until it has ended.
        """
        return Job(prepare(self, a, b, **keywords))

    def estimate(self, a: Batch, b: Batch | None = None, **keywords: Unpack[Keywords]) -> Estimate:
        """The time and workspace that `solve_batch` would need. It checks the same arguments, but solves nothing."""
        call = prepare(self, a, b, **keywords)
        seconds, workspace = c_double(), c_int64()
        lib.batcheig_estimate(call.solver.handle, call.batch.handle, byref(seconds), byref(workspace))
        return Estimate(seconds.value, workspace.value)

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
        request = Request(lower=lower, on_error=on_error)
        native = self._native(backend, "auto")
        inputs = read_inputs(b, None, name="b")
        if dtype is not None:
            require_choice("dtype", np.dtype(dtype).name, ("float32", "float64", "complex64", "complex128"))
            if not np.can_cast(inputs.dtype, dtype, "same_kind"):
                raise TypeError(f"b is {inputs.dtype}, which dtype {np.dtype(dtype)} cannot hold")
            inputs.dtype = np.dtype(np.dtype(dtype).name)
        batch = NativeBatch(inputs, request)
        batch.make_list()
        batch.set_matrices(lib.batcheig_batch_set_each_b, describe(inputs.a, inputs.dtype))
        batch.follow_streams(inputs, native.backend)
        handles = np.zeros(batch.count, np.uintp)
        lib.batcheig_factorise(native.handle, batch.handle, batch.count, handles.ctypes.data)
        orders = for_each(inputs.orders, inputs.count).tolist()
        factors = [Factor(handle, n, inputs.dtype) for handle, n in zip(handles.tolist(), orders)]
        return conclude(on_demand(Factorisation, batch.report(), factors=factors), on_error)

    def release_workspace(self) -> None:
        """Frees the workspace, on the GPUs and on the host, that no call is using. Later calls allocate it again."""
        for (process, _, _), native in dict(self._natives or {}).items():
            if process == os.getpid():
                lib.batcheig_solver_release_workspace(native.handle)

    def close(self) -> None:
        """Releases the workers and workspace, once running calls have ended and jobs are collected or dropped."""
        self._natives = None

    def __enter__(self: _SolverT) -> _SolverT:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _native(self, backend: str, tridiagonal: str) -> NativeSolver:
        require_choice("backend", backend, BACKENDS)
        require_choice("tridiagonal", tridiagonal, TRIDIAGONALS)
        natives = self._natives
        if natives is None:
            raise ValueError("the solver is closed")
        backend = self._options.backend if backend == "auto" else backend
        tridiagonal = self._options.tridiagonal if tridiagonal == "auto" else tridiagonal
        key = (os.getpid(), backend, tridiagonal)
        if key not in natives:
            devices = None if backend == "cpu" else self._options.devices
            # A second solver of the library would overwrite the trace of the first.
            options = replace(self._options, backend=backend, tridiagonal=tridiagonal, devices=devices, trace_file=None)
            natives.setdefault(key, NativeSolver(options))
        return natives[key]


def solve_batch(
    a: Batch,
    b: Batch | None = None,
    *,
    subset_by_index: ArrayLike | None = None,
    subset_by_value: ArrayLike | None = None,
    lower: bool = True,
    type: int = 1,
    eigvals_only: bool = False,
    factors: Factor | Iterable[Factor | None] | None = None,
    cutoff: float | None = None,
    verify: bool = False,
    backend: BackendName = "auto",
    tridiagonal: TridiagonalName = "auto",
    on_error: OnError = "raise",
) -> Result:
    """Solves A x = lambda B x for each Hermitian A and positive definite B of a batch.

    The inputs are never written. The whole batch is solved in one type: the narrowest of float32, float64, complex64
    and complex128 that holds all matrices, where integers count as float64.

    The matrices may be arrays of NumPy, CuPy, PyTorch or JAX. Those on a GPU are read there, after the work that is
    queued on the current stream, and each problem's pairs come back in the library and on the device of its A.
    That work also comes before pinned host arrays are read.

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
        factors: For each problem a factor from `factorise`, which stands in for its B, or None. Or one for all.
        cutoff: For nearly dependent bases, in type 1. B is scaled to a unit diagonal, its eigenvectors with eigenvalues
            below the cutoff are dropped, and the problem is solved in the span of the others. Pairs beyond the
            result's `rank` do not exist, and are left out.
        verify: Whether the result has each problem's `residual` and `orthogonality`. Needs `b` beside any `factors`.
        backend: "auto" follows the environment's BATCHEIG_BACKEND if that is set, and otherwise takes the faster.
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
        backend: The backend of the later calls.
        on_error: Whether a B that has no factor raises BatchError, or only shows in the result's `status`.
    """
    return _shared_solver(backend).factorise(b, lower=lower, dtype=dtype, on_error=on_error)


def release_workspace() -> None:
    """Frees the workspace that `solve_batch` and `factorise` keep from call to call."""
    for solver in list(_shared_solvers.values()):
        solver.release_workspace()


def prepare(solver: Solver | None, a: Batch, b: Batch | None = None, **keywords: Unpack[Keywords]) -> Call:
    """All of solve_batch that comes before the solve, with every error that Python finds. None is the shared solver."""
    request = Request(**keywords)
    solver = solver or _shared_solver(request.backend)
    return Call(solver._native(request.backend, request.tridiagonal), a, b, request)


_shared_solvers: dict[tuple[str, str | None], Solver] = {}


def _shared_solver(backend: BackendName) -> Solver:
    require_choice("backend", backend, BACKENDS)
    # A solver reads the environment only when it is made, and the program may have changed it since.
    key = (backend, os.environ.get("BATCHEIG_BACKEND") if backend == "auto" else None)
    return _shared_solvers.get(key) or _shared_solvers.setdefault(key, Solver(backend=backend))
