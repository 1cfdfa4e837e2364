"""The keywords of solve_batch, which say what one call asks of all its problems."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Union

from numpy.typing import ArrayLike

from ._factor import Factor
from ._result import Backend

BackendName = Union[Backend, Literal["auto", "cpu", "cuda"]]
TridiagonalName = Literal["auto", "host", "device"]
OnError = Literal["raise", "report"]


class Keywords(TypedDict, total=False):
    """For the signatures of functions that pass the keywords on."""

    subset_by_index: ArrayLike | None
    subset_by_value: ArrayLike | None
    lower: bool
    type: int
    eigvals_only: bool
    factors: Factor | Iterable[Factor | None] | None
    cutoff: float | None
    verify: bool
    backend: BackendName
    tridiagonal: TridiagonalName
    on_error: OnError


@dataclass
class Request:
    """The keywords with their defaults. The library checks that they go together."""

    subset_by_index: ArrayLike | None = None
    subset_by_value: ArrayLike | None = None
    lower: bool = True
    type: int = 1
    eigvals_only: bool = False
    factors: Factor | Iterable[Factor | None] | None = None
    cutoff: float | None = None
    verify: bool = False
    backend: BackendName = "auto"
    tridiagonal: TridiagonalName = "auto"
    on_error: OnError = "raise"

    def __post_init__(self) -> None:
        for name in "lower", "eigvals_only", "verify":
            require_choice(name, getattr(self, name), (True, False))
        require_choice("type", self.type, (1, 2, 3))
        require_choice("on_error", self.on_error, ("raise", "report"))
        if self.cutoff is not None and not isinstance(self.cutoff, numbers.Real):
            raise TypeError(f"cutoff is {self.cutoff!r}, but must be a real number or None")


def require_choice(name: str, value: object, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
