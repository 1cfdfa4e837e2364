"""What one call asks of all its problems."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Request:
    """The keywords of solve_batch that have these names. The library checks that they go together."""

    lower: bool
    type: int
    eigvals_only: bool
    verify: bool
    cutoff: float
