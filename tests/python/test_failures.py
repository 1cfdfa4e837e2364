"""Bad numbers fail their own problem and no other."""

from __future__ import annotations

import pickle

import numpy as np
import pytest

import batcheig
from batcheig import Solver
from problems import Array, assert_eigenpairs, random_stacks


@pytest.fixture
def spoiled(rng: np.random.Generator) -> tuple[Array, Array]:
    """Five problems, of which the first and the last are sound."""
    a, b = random_stacks(rng, 5, 6)
    a[1, 4, 2] = np.nan
    b[2, 3, 3] = -1
    b[3, 5, 0] = np.inf
    return a, b


def test_failed_problems_are_reported_with_nan_outputs(solver: Solver, spoiled: tuple[Array, Array]) -> None:
    a, b = spoiled
    result = solver.solve_batch(a, b, subset_by_index=(0, 2), on_error="report")

    assert result.status == ["ok", "not_finite", "not_positive_definite", "not_finite", "ok"]
    assert result.stage == ["none", "load", "potrf", "load", "none"]
    assert result.minor == [0, 0, 4, 0, 0]
    assert (result.ok, result.failed) == (False, [1, 2, 3])
    assert np.shape(result.vectors) == (5, 6, 3)
    assert np.isnan(result.values[1:4]).all()
    assert np.isnan(result.vectors[1:4]).all()
    for k in 0, 4:
        assert_eigenpairs(a[k], b[k], result.values[k], result.vectors[k])


def test_the_error_names_the_failures_and_carries_the_result(solver: Solver, spoiled: tuple[Array, Array]) -> None:
    a, b = spoiled
    with pytest.raises(np.linalg.LinAlgError) as caught:
        solver.solve_batch(a, b)

    assert isinstance(caught.value, batcheig.BatchError)
    assert str(caught.value) == (
        "3 of 5 problems failed; problem 1: not_finite in load; "
        "problem 2: not_positive_definite in potrf, at B's leading minor of order 4; problem 3: not_finite in load"
    )
    assert_eigenpairs(a[4], b[4], caught.value.result.values[4], caught.value.result.vectors[4])


def test_the_message_stays_short_when_many_fail() -> None:
    with pytest.raises(batcheig.BatchError, match=r"^20 of 20 .*problem 2: not_finite in load; and 17 more$"):
        batcheig.solve_batch(np.full((20, 2, 2), np.nan))


def test_the_error_pickles(spoiled: tuple[Array, Array]) -> None:
    with pytest.raises(batcheig.BatchError) as caught:
        batcheig.solve_batch(*spoiled)

    copy = pickle.loads(pickle.dumps(caught.value))
    assert str(copy) == str(caught.value)
    assert copy.result.status[1] is batcheig.Status.NOT_FINITE
    np.testing.assert_array_equal(copy.result.vectors, caught.value.result.vectors)


def test_a_problem_beyond_the_workspace_limit_is_refused_with_the_sizes(solver: Solver) -> None:
    message = r"problem 1: a.n is 600, which needs \d+ bytes of workspace, but 1048576 are available"
    with Solver(backend=solver.backend, workspace_limit=2**20) as small, pytest.raises(ValueError, match=message):
        small.solve_batch([np.eye(2), np.eye(600)], on_error="report")
