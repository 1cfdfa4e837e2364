"""The eigenpairs and their shapes, on every backend."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest
from numpy.typing import DTypeLike

from batcheig import Solver
from problems import DTYPES, assert_eigenpairs, assert_solves, random_lists, random_stacks


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_list_of_mixed_sizes_gives_lists_in_its_precision(
    solver: Solver, rng: np.random.Generator, dtype: DTypeLike
) -> None:
    a, b = random_lists(rng, [5, 1, 35, 2, 12], dtype)
    result = solver.solve_batch(a, b)
    assert_solves(result, a, b)
    assert isinstance(result.values, list)
    assert isinstance(result.vectors, list)
    assert (result.values[0].dtype, result.vectors[0].dtype) == (a[0].real.dtype, dtype)
    assert result.backend == [solver.backend] * 5
    assert all((device >= 0) == (solver.backend == "cuda") for device in result.device)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_stack_without_b_gives_stacks(solver: Solver, rng: np.random.Generator, dtype: DTypeLike) -> None:
    a, _ = random_stacks(rng, 3, 7, dtype)
    result = solver.solve_batch(a)
    assert_solves(result, a)
    assert isinstance(result.values, np.ndarray)
    assert isinstance(result.vectors, np.ndarray)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("lower", [True, False])
def test_only_the_named_triangle_is_read_and_nothing_is_written(
    solver: Solver, rng: np.random.Generator, lower: bool, order: Any
) -> None:
    a, b = random_lists(rng, [6, 6])
    named = np.tri(6, dtype=bool) if lower else np.tri(6, dtype=bool).T
    given = [np.array(np.where(named, matrix + 3j * np.eye(6), np.nan), order=order) for matrix in a + b]
    before = [matrix.tobytes() for matrix in given]
    assert_solves(solver.solve_batch(given[:2], given[2:], lower=lower), a, b)
    assert [matrix.tobytes() for matrix in given] == before


@pytest.mark.parametrize(
    "subset",
    [(2, 4), [2, 4], (np.int8(2), np.uint64(4)), np.array([2, 4], np.int32), np.array([2, 4], np.uint8), [(2, 4)] * 3],
    ids=repr,
)
def test_a_common_range_is_inclusive_and_keeps_a_stack(solver: Solver, rng: np.random.Generator, subset: Any) -> None:
    a, b = random_stacks(rng, 3, 8)
    result = solver.solve_batch(a, b, subset_by_index=subset)
    assert isinstance(result.vectors, np.ndarray)
    assert result.vectors.shape == (3, 8, 3)
    for k in range(3):
        assert_eigenpairs(a[k], b[k], result.values[k], result.vectors[k], first=2)


def test_two_problems_can_have_a_range_each(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 8)
    result = solver.solve_batch(a, b, subset_by_index=[(0, 1), (3, 7)])
    assert [z.shape for z in result.vectors] == [(8, 2), (8, 5)]
    assert_eigenpairs(a[0], b[0], result.values[0], result.vectors[0])
    assert_eigenpairs(a[1], b[1], result.values[1], result.vectors[1], first=3)


def test_empty_problems_succeed_beside_others(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [0, 4, 4, 4])
    result = solver.solve_batch(a, b, subset_by_index=[(0, -1), (0, -1), (0, 3), (4, 3)])
    assert result.ok
    assert [w.shape for w in result.values] == [(0,), (0,), (4,), (0,)]
    assert [z.shape for z in result.vectors] == [(0, 0), (4, 0), (4, 4), (4, 0)]
    assert_eigenpairs(a[2], b[2], result.values[2], result.vectors[2])


@pytest.mark.parametrize(
    ("shape", "subset", "pairs"),
    [((0, 4, 4), None, 4), ((0, 4, 4), (1, 2), 2), ((3, 0, 0), None, 0), ((3, 4, 4), (2, 1), 0)],
)
def test_empty_stacks_keep_their_shape(solver: Solver, shape: tuple[int, ...], subset: Any, pairs: int) -> None:
    result = solver.solve_batch(np.zeros(shape), np.zeros(shape), subset_by_index=subset)
    assert result.status == ["ok"] * shape[0]
    assert np.shape(result.values) == (shape[0], pairs)
    assert np.shape(result.vectors) == (*shape[:2], pairs)


@pytest.mark.parametrize("subset", [None, (0, 3), []], ids=repr)
@pytest.mark.parametrize("empty", [[], (), np.array([])], ids=repr)
def test_an_empty_batch_succeeds(solver: Solver, empty: Any, subset: Any) -> None:
    result = solver.solve_batch(empty, empty, subset_by_index=subset)
    assert result.ok
    assert (result.values, result.vectors, result.status) == ([], [], [])
