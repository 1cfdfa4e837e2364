"""The keywords that SciPy has too, against SciPy; and the cutoff and verification."""

from __future__ import annotations

import numpy as np
import pytest
import scipy.linalg
from numpy.typing import DTypeLike

import batcheig
from batcheig import Solver
from problems import DTYPES, assert_eigenpairs, random_lists, random_pair, random_stacks


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_each_type_is_normalised_as_in_scipy(solver: Solver, rng: np.random.Generator, kind: int) -> None:
    a, b = random_pair(rng, 9)
    result = solver.solve_batch([a], [b], type=kind)
    w, z = scipy.linalg.eigh(a, b, type=kind)
    np.testing.assert_allclose(result.values[0], w, atol=1e-10)
    np.testing.assert_allclose(np.abs(np.linalg.solve(z, result.vectors[0])), np.eye(9), atol=1e-10)


def test_an_interval_is_half_open_and_gives_lists(solver: Solver) -> None:
    a = np.stack([np.diag([1.0, 2, 3, 4]), np.diag([5.0, 6, 7, 8])])
    result = solver.solve_batch(a, subset_by_value=(1, 3))
    assert [w.tolist() for w in result.values] == [[2, 3], []]
    assert [z.shape for z in result.vectors] == [(4, 2), (4, 0)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_problem_can_have_its_interval(solver: Solver, rng: np.random.Generator, dtype: DTypeLike) -> None:
    a, b = random_lists(rng, [7, 12, 0], dtype)
    result = solver.solve_batch(a, b, subset_by_value=[(-np.inf, 0), (0, np.inf), (0, 1)])
    below = [int((scipy.linalg.eigvalsh(a[k], b[k]) <= 0).sum()) for k in (0, 1)]
    assert [len(w) for w in result.values] == [below[0], 12 - below[1], 0]
    assert_eigenpairs(a[0], b[0], result.values[0], result.vectors[0])
    assert_eigenpairs(a[1], b[1], result.values[1], result.vectors[1], first=below[1])


def test_eigenvalues_alone_come_without_vectors(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 8)
    result = solver.solve_batch(a, b, subset_by_index=(1, 3), eigvals_only=True)
    assert (result.vectors, result.residual, result.rank) == (None, None, [8, 8])
    np.testing.assert_allclose(result.values, [scipy.linalg.eigvalsh(a[k], b[k])[1:4] for k in (0, 1)], atol=1e-13)


def test_a_cutoff_solves_a_basis_with_repeated_functions(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_pair(rng, 5)
    repeated = np.ix_(*[[0, 1, 2, 3, 4, 1, 3]] * 2)
    result = solver.solve_batch(
        np.stack([a[repeated], np.nan * a[repeated]]), b[repeated], cutoff=1e-8, on_error="report"
    )
    assert (result.status, result.rank) == (["ok", "not_finite"], [5, 0])
    assert [z.shape for z in result.vectors] == [(7, 5), (7, 7)]
    np.testing.assert_allclose(result.values[0], scipy.linalg.eigvalsh(a, b), atol=1e-13)


def test_verification_measures_the_problems_that_were_solved(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [10, 4])
    result = solver.solve_batch(a, [b[0], -b[1]], verify=True, on_error="report")
    for ratios in result.residual, result.orthogonality:
        assert ratios is not None
        assert 0 < ratios[0] < 5
        assert np.isnan(ratios[1])


def test_the_function_passes_its_keywords_on() -> None:
    a, b = [np.diag([1.0, 2, 3])], [np.diag([2.0, 2, 2])]
    result = batcheig.solve_batch(a, b, subset_by_value=(3, 9), type=2, eigvals_only=True)
    assert (result.values[0].tolist(), result.vectors) == (pytest.approx([4, 6]), None)
    result = batcheig.solve_batch(a, [np.ones((3, 3))], cutoff=1e-8, verify=True)
    assert result.rank == [1]
    assert result.residual is not None
    assert batcheig.solve_batch(a, factors=batcheig.factorise(b).factors).values[0][0] == pytest.approx(0.5)


def test_an_end_of_an_interval_may_be_an_array_without_dimensions() -> None:
    result = batcheig.solve_batch([np.diag([1.0, 2.0, 3.0])], subset_by_value=(np.array(-np.inf), np.array(2.5)))
    np.testing.assert_allclose(result.values[0], [1, 2])


def test_an_empty_range_reads_no_input(solver: batcheig.Solver) -> None:
    result = solver.solve_batch(np.full((1, 2, 2), np.nan), -np.eye(2), subset_by_index=(0, -1), verify=True)
    assert result.ok
    assert np.isnan(np.array([result.residual, result.orthogonality])).all()
