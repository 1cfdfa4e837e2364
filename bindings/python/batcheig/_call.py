"""One call of solve_batch, from its arguments to its result, whichever function of the library solves the batch."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Callable

import numpy as np

from ._batch import NativeBatch
from ._factor import handles_of, read_factors
from ._inputs import read_inputs
from ._library import lib
from ._native import NativeSolver
from ._outputs import Outputs
from ._request import Request
from ._result import Backend, Result, Status, conclude
from ._selection import Indices, read_selection
from ._tables import describe

# The library fills the outputs of a failed problem with NaN, except after these two statuses.
_ABANDONED = (Status.DEVICE_FAILURE, Status.CANCELLED)

# Sums of n^3 that take some tenths of a second on one core, or on a GPU with slow double precision.
_BRIEF_WORK = {Backend.CPU: 3e7, Backend.CUDA: 1e9}
_OVERHEAD_AS_ORDER = 16.0


class Call:
    """A batch that is checked, described to the library and given room for its outputs. Making one solves nothing."""

    def __init__(self, solver: NativeSolver, a: object, b: object, request: Request) -> None:
        factors = read_factors(request.factors)
        inputs = read_inputs(a, b, {factor.dtype for factor in factors or () if factor is not None})
        if factors is not None and len(factors) != len(inputs.orders):
            raise ValueError(f"a has {len(inputs.orders)} matrices, but factors has {len(factors)} entries")
        ranges = read_selection(request.subset_by_index, request.subset_by_value, inputs)
        common_size = None if request.cutoff else ranges.common_size
        outputs = Outputs(inputs, ranges.last - ranges.first, common_size, with_vectors=not request.eigvals_only)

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
        batch.set(lib.batcheig_batch_set_each_values, outputs.values.addresses)
        if outputs.vectors is not None:
            batch.set_matrices(lib.batcheig_batch_set_each_vectors, outputs.vector_table(outputs.vectors))
        batch.follow_streams(inputs, solver.backend)

        self.solver, self.batch, self.request = solver, batch, request
        self._factors, self._orders, self._ranges, self._outputs = factors, inputs.orders, ranges, outputs

    def is_brief(self) -> bool:
        """Whether it ends too soon for anyone to interrupt it. Cheaper than the library's estimate."""
        orders = self._orders + _OVERHEAD_AS_ORDER
        return bool(orders.dot(orders * orders) < _BRIEF_WORK[self.solver.backend])

    def run(self, solve: Callable[[c_void_p, c_void_p], object]) -> Result:
        """The result of solve(solver, batch), which does what batcheig_solve does."""
        solve(self.solver.handle, self.batch.handle)
        return conclude(self.collect(), self.request.on_error)

    def collect(self) -> Result:
        """The result, once the batch holds the outcomes."""
        batch, outputs, verified = self.batch, self._outputs, self.request.verify
        outcomes = batch.outcomes()
        statuses, pairs = outcomes["status"], self._pairs()
        all_solved = statuses.count(Status.OK) == len(statuses)
        abandoned = [] if all_solved else [k for k, status in enumerate(statuses) if status in _ABANDONED]
        return Result(
            **outcomes,
            values=outputs.values.take(pairs, abandoned),
            vectors=None if outputs.vectors is None else outputs.vectors.take(pairs, abandoned),
            rank=batch.get(lib.batcheig_batch_get_ranks).tolist(),
            residual=batch.get(lib.batcheig_batch_get_residuals, np.float64) if verified else None,
            orthogonality=batch.get(lib.batcheig_batch_get_orthogonalities, np.float64) if verified else None,
            load=batch.load(),
            peak_workspace=batch.peak_workspace(),
            stage_seconds=batch.stage_seconds() if self.solver.options.time_stages else None,
        )

    def _pairs(self) -> Indices:
        """How many each problem shows in the result."""
        batch, room = self.batch, self._outputs.room
        if self._ranges.intervals is not None:
            return batch.get(lib.batcheig_batch_get_found)
        if self.request.cutoff:
            failed = batch.get(lib.batcheig_batch_get_statuses) != 0
            return np.where(failed, room, batch.get(lib.batcheig_batch_get_found))
        return room
