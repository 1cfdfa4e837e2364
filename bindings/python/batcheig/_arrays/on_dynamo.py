"""Under torch.compile, Dynamo records a whole call as one node, since it refuses an `autograd.Function` with a `jvp`.

The stage after it traces through that node, so the compiler still sees and fuses everything around the solve.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .density import solve_density
from .eigenpairs import solve_eigenpairs
from .framework import Array
from .mesh import solve_bands
from .on_torch import PyTorch

_FUNCTIONS = {function.__name__: function for function in (solve_eigenpairs, solve_density, solve_bands)}


class _Compiled(PyTorch):
    def __init__(self, device: Any) -> None:
        self._device = device

    def from_symbols(self, value: Any) -> Any:
        numbers = tree_leaves(value)
        if not any(isinstance(x, (torch.SymInt, torch.SymFloat)) for x in numbers):
            return value
        dtype = torch.int64 if all(isinstance(x, (torch.SymInt, int)) for x in numbers) else torch.float64

        def stacked(part: Any) -> Array:
            if isinstance(part, (list, tuple)):
                return torch.stack([stacked(x) for x in part])
            return torch.full((), part, dtype=dtype, device=self._device)

        return stacked(value)

    def any(self, array: Array) -> bool:
        return False


def call_in_graph(name: str, *arguments: Any) -> Any:
    """A node's arguments cannot hold a function, so it goes by name."""
    return _FUNCTIONS[name](_Compiled(arguments[0].device), *arguments)


torch.compiler.allow_in_graph(call_in_graph)
