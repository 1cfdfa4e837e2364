"""Factoring B once for many calls."""

from __future__ import annotations

import copy

import numpy as np
import pytest
import scipy.linalg
from numpy.typing import DTypeLike

import batcheig
from batcheig import Solver
from batcheig._tables import describe
from problems import DTYPES, assert_solves, random_lists


@pytest.mark.parametrize("dtype", DTYPES)
def test_factors_serve_two_spins_after_their_solver_is_closed(
    solver: Solver, rng: np.random.Generator, dtype: DTypeLike
) -> None:
    a, b = random_lists(rng, [6, 0, 9] * 2, dtype)
    with Solver(backend=solver.backend) as maker:
        kept = maker.factorise([np.triu(matrix) for matrix in b[:3]], lower=False)
    assert kept.backend == [solver.backend] * 3
    result = solver.solve_batch(a, factors=kept.factors * 2)
    assert result.vectors[3].dtype == dtype
    assert result.values[3] == pytest.approx(scipy.linalg.eigvalsh(a[3], b[0]), abs=1e-5)
    assert result.values[2] == pytest.approx(scipy.linalg.eigvalsh(a[2], b[2]), abs=1e-5)


def test_a_problem_without_a_factor_uses_its_b(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [5, 5])
    assert_solves(solver.solve_batch(a, [None, b[1]], factors=[*solver.factorise(b[:1]).factors, None]), a, b)


@pytest.mark.parametrize("lower", [True, False])
def test_a_factor_is_copied_out_as_scipy_gives_it(solver: Solver, rng: np.random.Generator, lower: bool) -> None:
    _, b = random_lists(rng, [7])
    (factor,) = solver.factorise(b).factors
    np.testing.assert_allclose(factor.to_array(lower=lower), scipy.linalg.cholesky(b[0], lower=lower), atol=1e-13)


def test_a_real_b_needs_the_type_of_a_complex_a(rng: np.random.Generator) -> None:
    (a, _), (_, b) = random_lists(rng, [4]), random_lists(rng, [4], np.float64)
    with pytest.raises(ValueError, match="problem 0: factor is float64, but the problem is complex128"):
        batcheig.solve_batch(a, factors=batcheig.factorise(b).factors)
    assert_solves(batcheig.solve_batch(a, factors=batcheig.factorise(b, dtype=complex).factors), a, b)
    with pytest.raises(TypeError, match="b is complex128, which dtype float64 cannot hold"):
        batcheig.factorise(a, dtype=float)


def test_a_b_without_a_factor_is_reported_and_never_taken_for_the_identity(solver: Solver) -> None:
    b = [np.eye(2), np.diag([1.0, -1])]
    with pytest.raises(batcheig.BatchError, match=r"problem 1: not_positive_definite in potrf, .* order 2") as caught:
        solver.factorise(b)
    with pytest.raises(ValueError, match="problem 1: factor is empty"):
        solver.solve_batch(b, factors=caught.value.result.factors)


def test_a_factor_cannot_be_copied_into_a_second_owner() -> None:
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        copy.copy(batcheig.factorise([np.eye(2)]).factors[0])


def test_a_shared_b_stays_shared_when_it_has_to_be_converted() -> None:
    shared, other = np.eye(3), np.eye(3)
    first, second, third = describe([shared, other, shared], np.dtype(np.complex128)).address
    assert first == third != second
