"""The processes that share one command: one alone, or those that mpirun started."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .._library import usable_gpus
from ._errors import RefusalError

_T = TypeVar("_T")

# How Open MPI, MPICH and its relatives, and Slurm's srun tell a process the size of its job.
_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


class Ranks:
    """One process. Every rank must make the same calls in the same order."""

    rank, size = 0, 1

    def exchange(self, item: _T) -> list[_T]:
        """The small item of each rank, on every rank."""
        return [item]

    def collect(self, item: _T) -> Iterator[_T]:
        """On rank 0 the item of each rank, one at a time, and elsewhere nothing. It must be run to its end."""
        yield item

    def share_of_machine(self) -> dict[str, Any]:
        """The keywords of Solver that keep the ranks of a node off each other's cores and GPUs."""
        return {}

    def abort_at_exit(self, error: BaseException) -> None:
        """After an error that the other ranks know nothing of, and would wait for ever on."""

    @contextmanager
    def agreeing(self) -> Iterator[None]:
        """Makes a refusal on any rank one on all of them. Rank 0 gets the messages."""
        mine: tuple[str, ...] = ()
        try:
            yield
        except RefusalError as error:
            mine = error.args
        messages = dict.fromkeys(message for theirs in self.exchange(mine) for message in theirs)
        if messages:
            raise RefusalError(*(messages if self.rank == 0 else ()))


class _MpiRanks(Ranks):
    def __init__(self) -> None:
        self._mpi = importlib.import_module("mpi4py.MPI")
        # This kind of communicator passes arrays of more than 2 GB.
        self._world = importlib.import_module("mpi4py.util.pkl5").Intracomm(self._mpi.COMM_WORLD)
        self.rank, self.size = self._world.rank, self._world.size

    def exchange(self, item: _T) -> list[_T]:
        return list(self._mpi.COMM_WORLD.allgather(item))

    def collect(self, item: _T) -> Iterator[_T]:
        if self.rank != 0:
            self._world.send(item, dest=0)
            return
        yield item
        for source in range(1, self.size):
            yield self._world.recv(source=source)

    def share_of_machine(self) -> dict[str, Any]:
        node = self._mpi.Get_processor_name()
        cores, gpus = (node, os.sched_getaffinity(0)), (node, os.environ.get("CUDA_VISIBLE_DEVICES"))
        share: dict[str, Any] = {}
        if (sharers := self.exchange(cores).count(cores)) > 1 and "OMP_NUM_THREADS" not in os.environ:
            share["threads"] = max(len(cores[1]) // sharers, 1)
        everyone, ordinals = self.exchange(gpus), [gpu.ordinal for gpu in usable_gpus()]
        if (sharers := everyone.count(gpus)) > 1 and len(ordinals) > 1:
            share["devices"] = ordinals[everyone[: self.rank].count(gpus) % len(ordinals) :: sharers]
        return share

    def abort_at_exit(self, error: BaseException) -> None:
        importlib.import_module("mpi4py.run").set_abort_status(error)


def join_ranks() -> Ranks:
    """Starts MPI only under a launcher, so that a single process needs neither it nor mpi4py."""
    launched = next((os.environ[name] for name in _SIZE_VARIABLES if name in os.environ), "1")
    if launched == "1":
        return Ranks()
    try:
        ranks = _MpiRanks()
    except (ImportError, RuntimeError) as error:
        raise RefusalError(f"sharing the files among {launched} processes needs mpi4py: {error}") from error
    if str(ranks.size) != launched:
        raise RefusalError(f"{launched} processes were started, but mpi4py sees {ranks.size}: it uses another MPI")
    return ranks
