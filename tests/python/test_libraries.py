"""Arrays of CuPy, PyTorch and JAX give what NumPy's give, in their own kind."""

from __future__ import annotations

import ctypes
from typing import Any, Callable

import numpy as np
import pytest

import batcheig
from batcheig._library import lib
from libraries import NAMES, Library, open_library
from problems import DTYPES, assert_eigenpairs, random_lists, random_stacks


@pytest.fixture(params=NAMES)
def library(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library(request.param, monkeypatch)


def assert_solved(library: Library, result: batcheig.Result, like: Any, a: Any, b: Any, first: int = 0) -> None:
    values, vectors = library.fetch(result.values, like), library.fetch(result.vectors, like)
    assert len(values) == len(vectors) == len(a)
    for k in range(len(a)):
        assert_eigenpairs(a[k], b[k], values[k], vectors[k], first=first)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_stack_gives_stacks(library: Library, rng: np.random.Generator, dtype: Any) -> None:
    a, b = random_stacks(rng, 3, 6, dtype)
    given = library.put(a)
    result = batcheig.solve_batch(given, library.put(b), subset_by_index=(1, 4), backend=library.backend)
    assert (tuple(result.values.shape), tuple(result.vectors.shape)) == ((3, 4), (3, 6, 4))
    assert (library.get(result.values).dtype, library.get(result.vectors).dtype) == (a.real.dtype, dtype)
    assert_solved(library, result, given, a, b, first=1)
    np.testing.assert_array_equal(library.get(given), a)


def test_a_list_gives_lists_that_do_not_share_memory(library: Library, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [5, 1, 5, 3])
    given = [library.put(matrix) for matrix in a]
    result = batcheig.solve_batch(given, [library.put(b[0]), library.put(b[1]), None, b[3]])
    assert_solved(library, result, given[0], a, [b[0], b[1], None, b[3]])


STORAGE: dict[str, Callable[[Callable[[Any], Any], Any], Any]] = {
    "column-major": lambda put, x: put(x.swapaxes(1, 2).copy()).swapaxes(1, 2),
    "padded": lambda put, x: put(np.pad(x, ((0, 0), (1, 2), (2, 1))))[:, 1:-2, 2:-1],
    "batch index fastest": lambda put, x: put(x.swapaxes(0, 2).copy()).swapaxes(0, 2),
    "every other entry": lambda put, x: put(x.repeat(2, axis=2))[:, :, ::2],
}


@pytest.mark.parametrize("name", STORAGE)
def test_the_named_triangle_is_read_in_any_storage(library: Library, rng: np.random.Generator, name: str) -> None:
    a, b = random_stacks(rng, 2, 5)
    given_a, given_b = (STORAGE[name](library.put, np.triu(stack)) for stack in (a, b))
    result = batcheig.solve_batch(given_a, [given_b[0], given_b[1]], lower=False, backend=library.backend)
    assert_solved(library, result, given_a, a, b)


def test_one_real_b_serves_complex_problems(library: Library, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 3, 4)
    given, shared = library.put(a), b[0].real.astype(np.float32)
    assert_solved(library, batcheig.solve_batch(given, library.put(shared)), given, a, [shared] * 3)
    factors = batcheig.factorise([library.put(shared)], dtype=a.dtype, backend=library.backend).factors * 3
    assert_solved(
        library, batcheig.solve_batch(given, factors=factors, backend=library.backend), given, a, [shared] * 3
    )


def test_each_problem_answers_in_the_kind_of_its_a(library: Library, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [4, 3])
    given = library.put(a[0])
    result = batcheig.solve_batch([given, a[1]], [b[0], library.put(b[1])])
    assert_eigenpairs(a[0], b[0], *library.fetch([result.values[0], result.vectors[0]], given))
    assert type(result.vectors[1]) is np.ndarray
    assert_eigenpairs(a[1], b[1], result.values[1], result.vectors[1])


def test_an_interval_gives_the_pairs_in_it(library: Library, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 6)
    given = library.put(a)
    result = batcheig.solve_batch(given, library.put(b), subset_by_value=(-np.inf, 0))
    assert [len(w) for w in result.values] == [(np.linalg.eigvalsh(matrix) <= 0).sum() for matrix in a]
    assert_solved(library, result, given, a, b)


def test_nothing_to_solve_gives_empty_arrays(library: Library) -> None:
    two = library.put(np.ones((2, 3, 3)))
    assert tuple(batcheig.solve_batch(two, subset_by_index=(0, -1)).vectors.shape) == (2, 3, 0)
    assert tuple(batcheig.solve_batch(library.put(np.ones((0, 3, 3)))).vectors.shape) == (0, 3, 3)
    assert tuple(batcheig.solve_batch([library.put(np.ones((0, 0)))]).vectors[0].shape) == (0, 0)
    assert batcheig.solve_batch(two, eigvals_only=True).vectors is None


def test_a_failed_problem_is_nan(library: Library, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 2, 4)
    b[1] *= -1
    result = batcheig.solve_batch(library.put(a), library.put(b), on_error="report")
    assert result.status == ["ok", "not_positive_definite"]
    assert np.isnan(library.get(result.vectors)).all(axis=(1, 2)).tolist() == [False, True]


@pytest.mark.parametrize("stacked", [True, False])
def test_an_abandoned_problem_is_nan(library: Library, monkeypatch: pytest.MonkeyPatch, stacked: bool) -> None:
    """The library leaves such outputs as they happen to be. Here they are the right answers."""
    names = batcheig.Status.CANCELLED, batcheig.Status.OK, batcheig.Status.DEVICE_FAILURE
    codes = np.array([list(batcheig.Status).index(name) for name in names], np.int32)
    monkeypatch.setattr(
        lib, "batcheig_batch_get_failure_count", lambda _, to: ctypes.memmove(to, np.int64(2).tobytes(), 8)
    )
    monkeypatch.setattr(lib, "batcheig_batch_get_statuses", lambda _, __, to: ctypes.memmove(to, codes.tobytes(), 12))
    given = library.put(np.tile(np.diag([1, 2 + 0j]), (3, 1, 1)))
    result = batcheig.Solver().submit(given if stacked else [given[0]] * 3, on_error="report").result()
    np.testing.assert_allclose(library.fetch(result.values, given), np.outer([np.nan, 1, np.nan], [1, 2]))
    assert np.isnan(library.fetch(result.vectors, given)).sum(axis=(1, 2)).tolist() == [4, 0, 4]
