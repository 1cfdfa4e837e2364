"""What a solve returns, and the error that carries it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray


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


class Backend(_Name):
    """Where problems run."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The eigenpairs and outcomes of a batch. Every attribute has one entry for each problem.

    `values` and `vectors` are stacked arrays if `a` was one and all problems ask for the same number of pairs, and
    lists otherwise. Those of a failed problem have their usual shape and are NaN.

    Attributes:
        values: The m selected eigenvalues, ascending.
        vectors: An n x m matrix with a B-orthonormal eigenvector in each column.
        status: How the problem ended.
        stage: Where it failed, or "none".
        minor: The order of the first leading minor of B that is not positive, or 0.
        backend: Where it ran: "cpu" or "cuda".
        device: The CUDA ordinal of its GPU, or -1.
    """

    values: NDArray[Any] | list[NDArray[Any]]
    vectors: NDArray[Any] | list[NDArray[Any]]
    status: list[Status]
    stage: list[Stage]
    minor: list[int]
    backend: list[Backend]
    device: list[int]

    @property
    def ok(self) -> bool:
        """Whether every problem was solved."""
        return self.status.count(Status.OK) == len(self.status)

    @property
    def failed(self) -> list[int]:
        """The indices of the problems that were not solved."""
        return [k for k, status in enumerate(self.status) if status is not Status.OK]

    def __repr__(self) -> str:
        return f"<batcheig.Result: {self.status.count(Status.OK)} of {len(self.status)} problems solved>"


class BatchError(np.linalg.LinAlgError):
    """Some problems of a batch failed.

    Attributes:
        result: The whole batch, in which all other problems are solved.
    """

    _FAILURES_SHOWN = 3

    def __init__(self, result: Result) -> None:
        super().__init__(result)  # Pickle rebuilds an exception from these arguments.
        self.result = result

    def __str__(self) -> str:
        failed = self.result.failed
        parts = [f"{len(failed)} of {len(self.result.status)} problems failed"]
        parts += [self._describe(k) for k in failed[: self._FAILURES_SHOWN]]
        if len(failed) > self._FAILURES_SHOWN:
            parts.append(f"and {len(failed) - self._FAILURES_SHOWN} more")
        return "; ".join(parts)

    def _describe(self, k: int) -> str:
        text = f"problem {k}: {self.result.status[k]}"
        if self.result.stage[k] is not Stage.NONE:
            text += f" in {self.result.stage[k]}"
        if self.result.minor[k]:
            text += f", at B's leading minor of order {self.result.minor[k]}"
        return text
