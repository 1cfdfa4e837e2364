"""What a solve returns, and the error that carries it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._factor import Factor

if TYPE_CHECKING:
    from ._report import NativeReport


class _Name(str, Enum):
    """Compares equal to its name and prints as it. Members are listed in the order of their codes in batcheig.h."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Status(_Name):
    """How one problem ended."""

    OK = "ok"
    NOT_FINITE = "not_finite"
    NOT_POSITIVE_DEFINITE = "not_positive_definite"
    NO_CONVERGENCE = "no_convergence"
    OUTPUT_TOO_SMALL = "output_too_small"
    OUT_OF_MEMORY = "out_of_memory"
    DEVICE_FAILURE = "device_failure"
    CANCELLED = "cancelled"
    INVALID_SIZE = "invalid_size"


class Stage(_Name):
    """The steps of a solve, in order."""

    NONE = "none"
    LOAD = "load"
    POTRF = "potrf"
    HEGST = "hegst"
    HETRD = "hetrd"
    STEDC = "stedc"
    UNMTR = "unmtr"
    TRSM = "trsm"
    STORE = "store"


class Matrix(_Name):
    """The input that made a problem fail."""

    NONE = "none"
    A = "a"
    B = "b"


class Backend(_Name):
    """Where problems run."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


@dataclass(frozen=True)
class DeviceLoad:
    """What one device did for a batch.

    Attributes:
        backend: "cpu" or "cuda".
        device: The CUDA ordinal, or -1.
        problems: How many it solved.
        seconds: Summed over workers that may have overlapped.
        lost: Whether it has failed, during this batch or before, and the solver no longer uses it.
    """

    backend: Backend
    device: int
    problems: int
    seconds: float
    lost: bool


@dataclass(frozen=True)
class Estimate:
    """What a batch is expected to take on an idle solver.

    Attributes:
        seconds: From the cost model: good for comparing, and within a small factor.
        workspace_bytes: On the device that needs most.
    """

    seconds: float
    workspace_bytes: int


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """What became of each problem of a batch. Each list is made when it is first asked for.

    Attributes:
        status: How the problem ended.
        stage: Where it failed, or "none".
        minor: The order of the first leading minor of B that is not positive, or 0.
        backend: Where it ran: "cpu" or "cuda".
        device: The CUDA ordinal of its GPU, or -1.
        rerouted: Whether it was moved because its GPU was lost, failing or full.
        matrix: The input that made it fail: "a" or "b" for NaN or Inf, "b" for an indefinite B, and otherwise "none".
        cause: Of the whole batch: CUDA's, NCCL's or the system's own text for the first failure of a device, or "".
    """

    status: list[Status]
    stage: list[Stage]
    minor: list[int]
    backend: list[Backend]
    device: list[int]
    rerouted: list[bool]
    matrix: list[Matrix]
    cause: str

    @property
    def ok(self) -> bool:
        """Whether every problem was solved."""
        return self._solved == self._count

    @property
    def failed(self) -> list[int]:
        """The indices of the problems that were not solved."""
        return [] if self.ok else [k for k, status in enumerate(self.status) if status is not Status.OK]

    def __repr__(self) -> str:
        return f"<batcheig.{type(self).__name__}: {self._solved} of {self._count} problems solved>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    if not TYPE_CHECKING:  # Type checkers would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            """Makes a field that `on_demand` left out."""
            if name not in self.__dataclass_fields__ or "_report" not in vars(self):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return vars(self).setdefault(name, self._report.field(name))

    @cached_property
    def _count(self) -> int:
        return len(self.status)

    @cached_property
    def _solved(self) -> int:
        return self.status.count(Status.OK)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Outcomes):
    """The eigenpairs of a batch, and the `status`, `stage`, `minor`, `backend` and `device` of each problem.

    `values` and `vectors` are stacked arrays if `a` was one and all problems are known beforehand to get the same
    number of pairs, and lists otherwise. Those of a failed problem are NaN, or empty if it selected by value.
    They are arrays of the same library, and on the same device, as the problem's A.

    Attributes:
        values: The m selected eigenvalues, ascending.
        vectors: An n x m matrix with an eigenvector in each column. With `eigvals_only`, None instead of a list.
        rank: The dimension in which the problem was solved: n, unless a cutoff dropped some; 0 if it was not solved.
        residual: With `verify`, the residual in units of n eps, or NaN for a problem that was not solved.
        orthogonality: Likewise for the departure of the vectors from B-orthonormality.
        load: What each of the solver's devices did: its GPUs in order, and then the CPU.
        peak_workspace: The most bytes of workspace that the call used on any one device.
        stage_seconds: With the solver's `time_stages`, the time in each stage, summed over workers.
    """

    values: Any
    vectors: Any
    rank: list[int]
    residual: NDArray[np.float64] | None
    orthogonality: NDArray[np.float64] | None
    load: list[DeviceLoad]
    peak_workspace: int
    stage_seconds: dict[Stage, float] | None


@dataclass(frozen=True, eq=False, repr=False)
class Factorisation(Outcomes):
    """The factors of a batch of B's, and the `status`, `stage`, `minor`, `backend` and `device` of each.

    Attributes:
        factors: For `solve_batch(factors=...)`, which refuses those of the B's that failed.
    """

    factors: list[Factor]


class BatchError(np.linalg.LinAlgError):
    """Some problems of a batch failed.

    Attributes:
        result: The Result or Factorisation of the whole batch, in which all other problems are solved.
    """

    _FAILURES_SHOWN = 3

    def __init__(self, result: Outcomes) -> None:
        super().__init__(result)  # Pickle rebuilds an exception from these arguments.
        self.result: Any = result

    def __str__(self) -> str:
        failed = self.result.failed
        parts = [f"{len(failed)} of {len(self.result.status)} problems failed"]
        parts += [f"problem {k}: {describe_failure(self.result, k)}" for k in failed[: self._FAILURES_SHOWN]]
        if len(failed) > self._FAILURES_SHOWN:
            parts.append(f"and {len(failed) - self._FAILURES_SHOWN} more")
        has_cause = self.result.cause and any(cause_of(self.result, k) for k in failed)
        return "; ".join(parts) + (f" ({self.result.cause})" if has_cause else "")


def cause_of(result: Outcomes, k: int) -> str:
    """The batch's cause, if it can be that of this problem's failure."""
    return result.cause if result.status[k] in (Status.OUT_OF_MEMORY, Status.DEVICE_FAILURE) else ""


def describe_failure(result: Outcomes, k: int) -> str:
    text = str(result.status[k])
    if result.stage[k] is not Stage.NONE:
        text += f" in {result.stage[k]}"
    if result.minor[k]:
        text += f", at B's leading minor of order {result.minor[k]}"
    return text


_OutcomesT = TypeVar("_OutcomesT", bound=Outcomes)


def on_demand(kind: type[_OutcomesT], report: NativeReport, **known: Any) -> _OutcomesT:
    """A result with the known fields, which takes each of the others from the report when it is first asked for."""
    result = object.__new__(kind)
    vars(result).update(known, _report=report, _count=report.count, _solved=report.count - report.failures)
    return result


def conclude(result: _OutcomesT, on_error: str) -> _OutcomesT:
    if on_error == "raise" and not result.ok:
        raise BatchError(result)
    return result
