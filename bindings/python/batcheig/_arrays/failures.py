"""What cannot be computed raises an error where the host can see it, and is NaN where it cannot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._result import Status
from .framework import Array, Arrays, Framework, Operation

_FAILURES_SHOWN = 3
_CAUSES = {
    "not_finite": " (A or B holds NaN or Inf)",
    "not_positive_definite": " (B is not positive definite)",
    "invalid_size": " (its size does not lie from 0 to n)",
}


def name_index(index: Sequence[int]) -> str:
    return str(index[0] if len(index) == 1 else tuple(map(int, index)))


def raise_if_failed(fw: Framework, statuses: Array) -> None:
    if not fw.any(statuses):
        return
    codes = fw.to_numpy(statuses)
    codes = codes.reshape(codes.shape or 1)
    failed = np.argwhere(codes)
    parts = [f"{len(failed)} of {codes.size} problems failed"]
    for index in failed[:_FAILURES_SHOWN].tolist():
        status = list(Status)[codes[tuple(index)]].value
        parts.append(f"problem {name_index(index)}: {status}{_CAUSES.get(status, '')}")
    if len(failed) > _FAILURES_SHOWN:
        parts.append(f"and {len(failed) - _FAILURES_SHOWN} more")
    raise np.linalg.LinAlgError("; ".join(parts))


def nan_where(fw: Framework, condition: Array, array: Array) -> Array:
    """A product, so that the derivatives are NaN too."""
    return array * fw.xp.where(condition, np.nan, fw.xp.ones_like(array.real))


@dataclass(frozen=True)
class NoDerivativeWhere(Operation):
    """(array, condition) -> the same array, which cannot be differentiated where the condition holds."""

    reason: str
    raises: bool

    def evaluate(self, fw: Framework, *inputs: Array) -> Arrays:
        return inputs[:1]

    def keep(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        return inputs[1:]

    def push_forward(self, fw: Framework, kept: Arrays, tangents: Arrays) -> Arrays:
        return (self._refuse(fw, kept[0], tangents[0]),)

    def pull_back(self, fw: Framework, kept: Arrays, gradients: Arrays, wanted: Sequence[bool]) -> Arrays:
        return self._refuse(fw, kept[0], gradients[0]), None

    def _refuse(self, fw: Framework, condition: Array, derivative: Array | None) -> Array | None:
        if derivative is None:
            return None
        if self.raises and fw.any(condition):
            raise np.linalg.LinAlgError(self.reason)
        return nan_where(fw, condition, derivative)
