"""One call of solve_batch, from its arguments to its result, whichever function of the library solves the batch."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Callable

import numpy as np

from ._batch import EVERY_PROBLEM, NativeBatch
from ._factor import Factor, handles_of, read_factors
from ._inputs import read_inputs
from ._library import lib
from ._native import NativeSolver
from ._outputs import Outputs
from ._report import NativeReport
from ._request import Request
from ._result import Backend, Result, conclude, on_demand
from ._selection import Indices, read_selection
from ._tables import LEFT_OUT, MatrixTable, Strided, describe

# Sums of n^3 that take some tenths of a second on one core, or on a GPU with slow double precision.
_BRIEF_WORK = {Backend.CPU: 3e7, Backend.CUDA: 1e9}
_OVERHEAD_AS_ORDER = 16.0


class Call:
    """A batch that is checked, described to the library and given room for its outputs. Making one solves nothing."""

    def __init__(self, solver: NativeSolver, a: object, b: object, request: Request) -> None:
        factors = read_factors(request.factors)
        kept = [factors] if isinstance(factors, Factor) else factors or ()
        inputs = read_inputs(a, b, {factor.dtype for factor in kept if factor is not None})
        if isinstance(factors, list) and len(factors) != inputs.count:
            raise ValueError(f"a has {inputs.count} matrices, but factors has {len(factors)} entries")
        ranges = read_selection(request.subset_by_index, request.subset_by_value, inputs)
        outputs = Outputs(inputs, ranges.last - ranges.first, ranges.common_size, with_vectors=not request.eigvals_only)

        self.solver, self.batch, self.request = solver, NativeBatch(inputs, request), request
        self._factors, self._orders, self._ranges, self._outputs = factors, inputs.orders, ranges, outputs
        places: tuple[Any, ...] = (
            describe(inputs.a, inputs.dtype),
            LEFT_OUT if inputs.b is None else describe(inputs.b, inputs.dtype),
            outputs.values.place,
            LEFT_OUT if outputs.vectors is None else outputs.vectors.place,
        )
        is_strided = all(isinstance(place, Strided) and place.suits_a_stack(inputs.dtype) for place in places[:2])
        if is_strided and ranges.is_uniform and inputs.count:
            self._describe_stack(*places)
        else:
            self._describe_list(*places)
        if isinstance(factors, Factor):
            lib.batcheig_batch_set_factor(self.batch.handle, EVERY_PROBLEM, factors._handle)
        elif factors is not None:
            self.batch.set(lib.batcheig_batch_set_each_factor, handles_of(factors))
        self.batch.follow_streams(inputs, solver.backend)

    def is_brief(self) -> bool:
        """Whether it ends too soon for anyone to interrupt it. Cheaper than the library's estimate."""
        if len(self._orders) == 1:
            work = self.batch.count * (self._orders.item() + _OVERHEAD_AS_ORDER) ** 3
        else:
            work = ((self._orders + _OVERHEAD_AS_ORDER) ** 3).sum()
        return bool(work < _BRIEF_WORK[self.solver.backend])

    def run(self, solve: Callable[[c_void_p, c_void_p], object]) -> Result:
        """The result of solve(solver, batch), which does what batcheig_solve does."""
        solve(self.solver.handle, self.batch.handle)
        return conclude(self.collect(), self.request.on_error)

    def collect(self) -> Result:
        """The result, once the batch holds the outcomes."""
        report = self.batch.report()
        return on_demand(Result, report, **self.own_fields(report))

    def own_fields(self, report: NativeReport) -> dict[str, Any]:
        """Those of the result that the report cannot give."""
        outputs, pairs, abandoned = self._outputs, self._pairs(report), report.abandoned()
        fields = {
            "values": outputs.values.take(pairs, abandoned),
            "vectors": None if outputs.vectors is None else outputs.vectors.take(pairs, abandoned),
        }
        if not self.request.verify:
            fields.update(residual=None, orthogonality=None)
        if not self.solver.options.time_stages:
            fields.update(stage_seconds=None)
        return fields

    def _describe_stack(self, a: Strided, b: Strided, values: Strided, vectors: Strided) -> None:
        batch, intervals = self.batch, self._ranges.intervals
        first, last = self._ranges.first.item(), self._ranges.last.item()
        batch.make_stack(a, b, values, vectors, last - first)
        if intervals is not None:
            lib.batcheig_batch_set_interval(batch.handle, EVERY_PROBLEM, *intervals[:, 0].tolist(), max(last, 1))
        elif first > 0:
            lib.batcheig_batch_set_range(batch.handle, EVERY_PROBLEM, first, last)

    def _describe_list(self, *places: MatrixTable | Strided) -> None:
        batch, ranges, (a, b, values, vectors) = self.batch, self._ranges, places
        batch.make_list()
        batch.set_matrices(lib.batcheig_batch_set_each_a, a)
        if b is not LEFT_OUT:
            batch.set_matrices(lib.batcheig_batch_set_each_b, b)
        if ranges.intervals is None:
            batch.set(lib.batcheig_batch_set_each_range, ranges.first, ranges.last)
        else:
            batch.set(lib.batcheig_batch_set_each_interval, *ranges.intervals, np.maximum(self._outputs.room, 1))
        batch.set_values(values)
        if vectors is not LEFT_OUT:
            batch.set_matrices(lib.batcheig_batch_set_each_vectors, vectors)

    def _pairs(self, report: NativeReport) -> Indices | None:
        """How many each problem shows in the result, unless that was known beforehand."""
        if self._ranges.intervals is not None:
            return report.get(lib.batcheig_batch_get_found)
        if self.request.cutoff:
            failed = report.get(lib.batcheig_batch_get_statuses) != 0
            return np.where(failed, self._outputs.room, report.get(lib.batcheig_batch_get_found))
        return None
