"""One call of solve_batch, from its arguments to its result, whichever function of the library solves the batch."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Callable

import numpy as np

from ._batch import NativeBatch
from ._factor import handles_of, read_factors
from ._inputs import read_inputs
from ._library import lib
from ._native import NativeSolver
from ._outputs import Outputs
from ._request import Request
from ._result import BatchError, Result, Status
from ._selection import read_selection
from ._tables import describe


class Call:
    """A batch that is checked, described to the library and given room for its outputs. Making one solves nothing."""

    def __init__(self, solver: NativeSolver, a: object, b: object, request: Request) -> None:
        factors = read_factors(request.factors)
        inputs = read_inputs(a, b, {factor.dtype for factor in factors or () if factor is not None})
        if factors is not None and len(factors) != len(inputs.orders):
            raise ValueError(f"a has {len(inputs.orders)} matrices, but factors has {len(factors)} entries")
        ranges = read_selection(request.subset_by_index, request.subset_by_value, inputs)
        outputs = Outputs(inputs, ranges, with_vectors=not request.eigvals_only)

        batch = NativeBatch(inputs, request)
        batch.set_matrices(lib.batcheig_batch_set_each_a, describe(inputs.a, inputs.dtype))
        if inputs.b is not None:
            batch.set_matrices(lib.batcheig_batch_set_each_b, describe(inputs.b, inputs.dtype))
        if factors is not None:
            batch.set(lib.batcheig_batch_set_each_factor, handles_of(factors))
        if ranges.intervals is None:
            batch.set(lib.batcheig_batch_set_each_range, ranges.first, ranges.last)
        else:
            batch.set(lib.batcheig_batch_set_each_interval, *ranges.intervals, np.maximum(outputs.room, 1))
        batch.set(lib.batcheig_batch_set_each_values, outputs.value_addresses)
        batch.set_matrices(lib.batcheig_batch_set_each_vectors, outputs.vector_table)

        self.solver, self.batch = solver, batch
        self._request, self._factors, self._inputs = request, factors, inputs
        self._ranges, self._outputs = ranges, outputs

    def run(self, solve: Callable[[c_void_p, c_void_p], object]) -> Result:
        """The result of solve(solver, batch), which does what batcheig_solve does."""
        solve(self.solver.handle, self.batch.handle)
        result = self._collect()
        if self._request.on_error == "raise" and not result.ok:
            raise BatchError(result)
        return result

    def _collect(self) -> Result:
        batch, verified = self.batch, self._request.verify
        values, vectors = self._eigenpairs()
        result = Result(
            **batch.outcomes(),
            values=values,
            vectors=vectors,
            rank=batch.get(lib.batcheig_batch_get_ranks).tolist(),
            residual=batch.get(lib.batcheig_batch_get_residuals, np.float64) if verified else None,
            orthogonality=batch.get(lib.batcheig_batch_get_orthogonalities, np.float64) if verified else None,
        )
        if not result.ok:
            _spoil_abandoned_outputs(result)
        return result

    def _eigenpairs(self) -> tuple[Any, Any]:
        """The values and vectors that were found, in the shape that Result promises."""
        batch, outputs = self.batch, self._outputs
        if self._ranges.intervals is not None:
            return outputs.as_lists(batch.get(lib.batcheig_batch_get_found))
        if self._request.cutoff:
            failed = batch.get(lib.batcheig_batch_get_statuses) != 0
            return outputs.as_lists(np.where(failed, outputs.room, batch.get(lib.batcheig_batch_get_found)))
        if isinstance(self._inputs.a, np.ndarray) and self._ranges.common_size is not None:
            return outputs.as_stacks(self._inputs.a.shape[1], self._ranges.common_size)
        return outputs.as_lists(outputs.room)


def _spoil_abandoned_outputs(result: Result) -> None:
    """The library fills the outputs of a failed problem with NaN, except after these two statuses."""
    for k in result.failed:
        if result.status[k] in (Status.DEVICE_FAILURE, Status.CANCELLED):
            result.values[k].fill(np.nan)
            if result.vectors is not None:
                result.vectors[k].fill(np.nan)
