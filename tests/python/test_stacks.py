"""Arrays of equal sizes reach the library as one stack, and nothing but their entries grows with the count."""

from __future__ import annotations

import copy
import dataclasses
import tracemalloc
import weakref
from typing import Any, Callable

import numpy as np
import pytest

import batcheig
from batcheig import Solver
from batcheig._library import lib
from interpreter import run_python
from problems import Array, random_stacks

LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "c_order": lambda x: x,
    "columns": lambda x: x.swapaxes(1, 2).copy().swapaxes(1, 2),
    "every_other": lambda x: x.repeat(2, axis=0)[::2],
    "corner": lambda x: np.pad(x, ((0, 0), (0, 2), (0, 3)))[:, :-2, :-3],
    "problem_between_rows": lambda x: x.swapaxes(0, 1).copy().swapaxes(0, 1),
    "broadcast": lambda x: np.broadcast_to(x[0], x.shape),
}
REQUESTS: list[dict[str, Any]] = [
    {},
    {"lower": False, "type": 3},
    {"eigvals_only": True},
    {"subset_by_index": (1, 3)},
    {"subset_by_index": [(1, 3)] * 4},
    {"subset_by_index": (2, 1)},
    {"subset_by_value": (-0.5, 2.0)},
    {"cutoff": 1e-9},
    {"verify": True},
]


def solve_as_stack(solver: Solver, *arguments: Any, **keywords: Any) -> batcheig.Result:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lib, "batcheig_batch_reset", lambda *_: pytest.fail("a list of problems was made"))
        return solver.solve_batch(*arguments, **keywords)


def assert_same(result: batcheig.Result, expected: batcheig.Result) -> None:
    assert (result.status, result.rank) == (expected.status, expected.rank)
    for ours, theirs in (result.values, expected.values), (result.vectors, expected.vectors):
        assert (ours is None) == (theirs is None)
        for k in range(0 if theirs is None else len(theirs)):
            np.testing.assert_array_equal(ours[k], theirs[k])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_bits_of_a_list(solver: Solver, rng: np.random.Generator, layout: str) -> None:
    a, b = random_stacks(rng, 4, 5)
    for x, y in (LAYOUTS[layout](a), b), (a, LAYOUTS[layout](b)):
        assert_same(solve_as_stack(solver, x, y), solver.solve_batch(list(x), list(y)))


@pytest.mark.parametrize("keywords", REQUESTS, ids=str)
def test_any_request_gives_the_bits_of_a_list(solver: Solver, rng: np.random.Generator, keywords: Any) -> None:
    a, b = random_stacks(rng, 4, 5)
    assert_same(solve_as_stack(solver, a, b[0], **keywords), solver.solve_batch(list(a), b[0], **keywords))


def test_factors_keep_a_stack(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 4, 5)
    factors = solver.factorise(b).factors
    assert_same(solve_as_stack(solver, a, factors=factors), solver.solve_batch(list(a), factors=factors))
    shared = solver.solve_batch(list(a), factors=[factors[2]] * 4)
    assert_same(solve_as_stack(solver, a, factors=factors[2]), shared)
    assert_same(solver.solve_batch(list(a), factors=factors[2]), shared)


def test_strides_that_no_stack_can_have_are_read_as_a_list(rng: np.random.Generator) -> None:
    a, _ = random_stacks(rng, 4, 5)
    records = np.zeros(4, [("weight", float), ("h", complex, (5, 5))])
    records["h"] = a
    expected = batcheig.solve_batch(a, backend="cpu")
    assert_same(batcheig.solve_batch(records["h"], backend="cpu"), expected)
    assert_same(batcheig.solve_batch(a[::-1].copy()[::-1], backend="cpu"), expected)


def test_python_allocates_only_the_outputs() -> None:
    count = 200_000
    a, b = np.broadcast_to(np.diag([1.0, 2.0]), (count, 2, 2)), np.eye(2)
    solver = Solver(backend="cpu")
    calls = solver.estimate, solver.solve_batch, lambda *x, **y: solver.submit(*x, **y).result()
    for call in calls:
        tracemalloc.start()
        repr(call(a, b, subset_by_index=(1, 1), verify=True))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < count * 3 * 8 + count // 2


@pytest.mark.once
def test_ten_million_problems_need_little_more_than_their_arrays() -> None:
    run = run_python("""
import re, numpy as np, batcheig
a = np.empty((10_000_000, 2, 2), np.float32)
a[:] = [[2, 1], [1, 2]]
result = batcheig.solve_batch(a, backend="cpu")
assert result.ok and not result.failed
for j in range(2):
    assert abs(result.values[:, j].min() - (2 * j + 1)) < 1e-5 and abs(result.values[:, j].max() - (2 * j + 1)) < 1e-5
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(peak - a.nbytes - result.values.nbytes - result.vectors.nbytes)
""")
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) < 100e6


def test_a_result_outlives_its_solver_and_frees_its_inputs() -> None:
    a = np.tile(np.eye(2), (3, 1, 1))
    a[1] = np.nan
    with Solver(backend="cpu") as solver:
        result = solver.solve_batch(a, on_error="report")
    alive = weakref.ref(a)
    del a
    assert alive() is None
    assert result.status == ["ok", "not_finite", "ok"]
    assert result.status is result.status


def test_a_result_is_still_a_frozen_dataclass() -> None:
    result = batcheig.solve_batch(np.full((2, 1, 1), np.nan), backend="cpu", on_error="report")
    for twin in dataclasses.replace(result, values=None), copy.deepcopy(result):
        assert (twin.failed, twin.rank, repr(twin)) == ([0, 1], [0, 0], "<batcheig.Result: 0 of 2 problems solved>")
    assert dataclasses.asdict(result)["rerouted"] == [False, False]
    assert not hasattr(result, "factors")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.stage = []  # type: ignore[misc]
