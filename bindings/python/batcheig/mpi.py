"""Batches that are spread over the ranks of an mpi4py communicator.

Every function here is collective. A wrong argument on one rank raises the same error on all, and names that rank.

A bad matrix raises BatchError on its owner alone, which would then miss the next collective call. To avoid that, pass
`on_error="report"`.
"""

from __future__ import annotations

import ctypes
import operator
import os
from ctypes import POINTER, byref, c_double, c_int, c_int32, c_int64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Literal, NamedTuple, TypeVar

import numpy as np

from . import _result
from ._call import Call
from ._library import LIBRARY_PATH, BackendUnavailableError, _raise_on_error
from ._report import NativeReport
from ._request import BackendName, Keywords, require_choice
from ._solver import Batch, Solver, prepare

if TYPE_CHECKING:
    from mpi4py.MPI import Comm
    from typing_extensions import Unpack

__all__ = ["Placement", "Result", "allgather_values", "make_solver", "place", "solve_batch"]

_T = TypeVar("_T")

# The position of a name in these sequences is its code in mpi.h.
_TRANSPORTS = ("auto", "mpi", "nccl")
_BALANCES = ("auto", "never", "always")

_FUNCTIONS = {
    "batcheig_mpi_solve_fortran": (c_void_p, c_int, c_void_p),
    "batcheig_mpi_get_placement_fortran": (c_int, *[c_void_p] * 4),
    "batcheig_mpi_batch_set_transport": (c_void_p, c_int32),
    "batcheig_mpi_batch_set_balance": (c_void_p, c_int32),
    "batcheig_mpi_batch_set_bandwidth": (c_void_p, c_double),
    "batcheig_mpi_batch_set_buffer_limit": (c_void_p, c_int64),
    "batcheig_mpi_batch_get_transport": (c_void_p, c_void_p),
    "batcheig_mpi_batch_get_solved_by": (c_void_p, c_int64, c_void_p),
    "batcheig_mpi_batch_get_traffic": (c_void_p,) * 4,
}


def _load() -> ctypes.CDLL:
    core = Path(LIBRARY_PATH)
    try:
        library = ctypes.CDLL(str(core.with_name(core.name.replace("libbatcheig", "libbatcheig_mpi"))))
    except OSError as error:
        raise ImportError(
            "batcheig.mpi needs a batcheig that was built with your MPI library, which the ready-made wheel is not. "
            "Install MPI, and in batcheig's sources run: "
            f"pip install --force-reinstall -C cmake.define.BATCHEIG_MPI=ON '.[mpi]' ({error})"
        ) from error
    for name, argtypes in _FUNCTIONS.items():
        function = getattr(library, name)
        function.argtypes, function.restype, function.errcheck = argtypes, c_int32, _raise_on_error
    return library


_lib = _load()


@dataclass(frozen=True, eq=False, repr=False)
class Result(_result.Result):
    """A `batcheig.Result` of this rank's problems. Its `load` includes the work that this rank did for others.

    Attributes:
        solved_by: The rank that solved each problem.
        transport: What carried arrays in device memory: "mpi" or "nccl".
        sent: How many of this rank's problems others solved.
        received: How many of theirs it solved.
        bytes_sent: Of its problems and of their results.
    """

    solved_by: list[int]
    transport: str
    sent: int
    received: int
    bytes_sent: int


class Placement(NamedTuple):
    """A rank's share of its node.

    Attributes:
        devices: The CUDA ordinals of its GPUs, on which it should keep its matrices.
        threads: Its host threads.
        workspace_limit: Its part of a GPU that it shares, in bytes, or None.
    """

    devices: tuple[int, ...]
    threads: int
    workspace_limit: int | None


def place(comm: Comm) -> Placement:
    """Shares out each node's GPUs and cores among the ranks of `comm`."""
    placement = _place(comm)
    return _on_every_rank(comm, "place", lambda: placement)


def _place(comm: Comm) -> Placement:
    """Every call starts with this and then _on_every_rank, so that ranks that have made different calls find out."""
    _require_usable(comm)
    count, devices, threads, limit = c_int64(), POINTER(c_int32)(), c_int32(), c_int64()
    _lib.batcheig_mpi_get_placement_fortran(comm.py2f(), byref(count), byref(devices), byref(threads), byref(limit))
    return Placement(tuple(devices[: count.value]), threads.value, limit.value or None)


def make_solver(comm: Comm, **options: Any) -> Solver:
    """A `batcheig.Solver(**options)` within this rank's share of its node.

    It serves any communicator, so a program with pools makes it from MPI.COMM_WORLD.
    """
    placement = _place(comm)
    return _on_every_rank(comm, "make_solver", lambda: _solver_within(placement, **options))


def solve_batch(
    comm: Comm,
    a: Batch | None,
    b: Batch | None = None,
    *,
    solver: Solver | None = None,
    transport: Literal["auto", "mpi", "nccl"] = "auto",
    balance: Literal["auto", "never", "always"] = "auto",
    bandwidth: float | None = None,
    buffer_limit: int | None = None,
    **keywords: Unpack[Keywords],
) -> Result:
    """Solves the problems of all ranks together, and returns those of this rank.

    Args:
        comm: Any intra-communicator.
        a: This rank's matrices, as for `batcheig.solve_batch`. A rank without problems passes [] or None.
        b: Likewise.
        solver: By default one that is placed among the ranks of `comm`.
        transport: What carries arrays in device memory. "nccl" fails rather than fall back. The same on every rank.
        balance: "auto" moves a problem when that saves time, and "always" as if it were free. The same on every rank.
        bandwidth: The bytes a second that this rank can send to another node.
        buffer_limit: The bytes for problems in transit; 1 GiB by default.
        **keywords: Those of `batcheig.solve_batch`. Ranks may differ in them.

    Raises:
        BatchError: Only on a rank that owns a failed problem, if its `on_error` is "raise".
        BackendUnavailableError: On every rank, if one lacks the GPU or the NCCL that is asked for.
        ValueError: On every rank and before any work, for a misuse on one. So is TypeError.
    """
    placement = _place(comm)

    def describe() -> Call:
        require_choice("transport", transport, _TRANSPORTS)
        require_choice("balance", balance, _BALANCES)
        if buffer_limit is not None and not 0 < operator.index(buffer_limit) < 2**63:
            raise ValueError(f"buffer_limit is {buffer_limit}, but must be a positive number of bytes or None")
        if solver is not None and not isinstance(solver, Solver):
            raise TypeError(f"solver is of type {type(solver).__name__}, but must be a batcheig.Solver or None")
        chosen = solver or _shared_solver(placement, keywords.get("backend", "auto"))
        call = prepare(chosen, [] if a is None else a, b, **keywords)
        _lib.batcheig_mpi_batch_set_transport(call.batch.handle, _TRANSPORTS.index(transport))
        _lib.batcheig_mpi_batch_set_balance(call.batch.handle, _BALANCES.index(balance))
        _lib.batcheig_mpi_batch_set_bandwidth(call.batch.handle, float(bandwidth or 0))
        _lib.batcheig_mpi_batch_set_buffer_limit(call.batch.handle, int(buffer_limit or 0))
        return call

    call = _on_every_rank(comm, "solve_batch", describe)
    _lib.batcheig_mpi_solve_fortran(call.solver.handle, comm.py2f(), call.batch.handle)
    return _result.conclude(_collect(call), call.request.on_error)


def allgather_values(comm: Comm, result: _result.Result) -> list[Any]:
    """The eigenvalues of every problem of every rank as NumPy arrays, rank 0's first. A failed problem has none."""
    _place(comm)

    def on_host() -> list[Any]:
        values = [_to_numpy(each) for each in result.values]
        return [each if status == "ok" else each[:0] for each, status in zip(values, result.status)]

    mine = _on_every_rank(comm, "allgather_values", on_host)
    return [values for of_rank in comm.allgather(mine) for values in of_rank]


def _require_usable(comm: Comm) -> None:
    """Unless MPI is running, it aborts on the mere conversion of a communicator for the library."""
    if not hasattr(comm, "py2f"):
        raise TypeError(f"comm is of type {type(comm).__name__}, but must be a communicator of mpi4py")
    from mpi4py import MPI  # Not sooner, since its first import starts MPI.

    if not MPI.Is_initialized():
        raise ValueError("MPI_Init has not been called")
    if MPI.Is_finalized():
        raise ValueError("MPI_Finalize has been called")
    # The handle finds the MPI that the library was linked to, whichever the process has loaded before it.
    started = c_int()
    _lib.MPI_Initialized(byref(started))
    if not started:
        theirs, ours = _mpi_name(MPI.Get_library_version()), _mpi_name(_linked_mpi_version())
        raise ValueError(f"mpi4py uses another MPI library ({theirs}) than batcheig ({ours}): build both with the same")


def _linked_mpi_version() -> str:
    text = ctypes.create_string_buffer(1 << 16)  # MPI_MAX_LIBRARY_VERSION_STRING is 8192 in MPICH and 256 in Open MPI.
    _lib.MPI_Get_library_version(text, byref(c_int()))
    return text.value.decode(errors="replace")


def _mpi_name(version: str) -> str:
    return " ".join(version.partition("\n")[0].partition(",")[0].split())


def _to_numpy(array: Any) -> Any:
    """CuPy and PyTorch copy from a GPU only when told to."""
    return np.asarray(array.get() if hasattr(array, "get") else array.cpu() if hasattr(array, "cpu") else array)


class _Report(NativeReport):
    def solved_by(self) -> list[int]:
        return list(self.get(_lib.batcheig_mpi_batch_get_solved_by).tolist())


def _collect(call: Call) -> Result:
    report = _Report(call.batch.handle, call.batch.count)
    transport, sent, received, size = c_int32(), c_int64(), c_int64(), c_int64()
    _lib.batcheig_mpi_batch_get_transport(report.handle, byref(transport))
    _lib.batcheig_mpi_batch_get_traffic(report.handle, byref(sent), byref(received), byref(size))
    return _result.on_demand(
        Result,
        report,
        **call.own_fields(report),
        transport=_TRANSPORTS[transport.value],
        sent=sent.value,
        received=received.value,
        bytes_sent=size.value,
    )


def _on_every_rank(comm: Comm, call: str, action: Callable[[], _T]) -> _T:
    """What the action returns on this rank, unless it raises on any, or the ranks are in different calls."""
    kinds = (BackendUnavailableError, TypeError, ValueError, MemoryError)
    cause, complaint = None, None
    try:
        value = action()
    except Exception as error:
        cause, complaint = error, (next((kind for kind in kinds if isinstance(error, kind)), RuntimeError), str(error))
    replies = comm.allgather((call, complaint))
    for rank, (its_call, heard) in enumerate(replies):
        if its_call != replies[0][0]:
            raise ValueError(f"rank {rank}: the call is {its_call}, but on rank 0 it is {replies[0][0]}")
        if heard is not None:
            raise heard[0](f"rank {rank}: {heard[1]}") from cause
    return value


def _solver_within(placement: Placement, **options: Any) -> Solver:
    share: dict[str, Any] = {"threads": placement.threads}
    if placement.devices and options.get("backend") != "cpu" and options.get("devices") is None:
        share.update(devices=placement.devices, workspace_limit=placement.workspace_limit)
    return Solver(**{**share, **{name: value for name, value in options.items() if value is not None}})


_shared_solvers: dict[tuple[Placement, str, str | None], Solver] = {}


def _shared_solver(placement: Placement, backend: BackendName) -> Solver:
    key = (placement, str(backend), os.environ.get("BATCHEIG_BACKEND"))
    return _shared_solvers.get(key) or _shared_solvers.setdefault(key, _solver_within(placement, backend=backend))
