"""Arrays as callers really pass them."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import batcheig
from batcheig import Solver
from problems import Array, assert_solves, random_lists, random_pair, random_stacks


def padded(stack: Array) -> Array:
    count, n, _ = stack.shape
    room = np.full((count, n + 2, n + 3), np.nan, stack.dtype)
    room[:, 1 : n + 1, 2 : n + 2] = stack
    return room[:, 1 : n + 1, 2 : n + 2]


def column_major(stack: Array) -> Array:
    return padded(stack.transpose(0, 2, 1)).transpose(0, 2, 1)


def read_only(stack: Array) -> Array:
    return np.frombuffer(stack.tobytes(), stack.dtype).reshape(stack.shape)


def unaligned(stack: Array) -> Array:
    return np.frombuffer(b"\0" + stack.tobytes(), stack.dtype, offset=1).reshape(stack.shape)


def rows_of_records(stack: Array) -> Array:
    """Aligned, but with rows that are not a whole number of complex entries apart."""
    records = np.zeros(stack.shape[:2], [("row", stack.dtype, stack.shape[2]), ("weight", np.float64)])
    records["row"] = stack
    return records["row"]


Disguise = Callable[[Array], Any]
READ_IN_PLACE: dict[str, Disguise] = {
    "row-major": np.ascontiguousarray,
    "padded": padded,
    "column-major": column_major,
    "interleaved": lambda stack: stack.transpose(1, 0, 2).copy().transpose(1, 0, 2),
    "batch reversed": lambda stack: stack[::-1].copy()[::-1],
    "read-only": read_only,
    "masked nowhere": np.ma.masked_invalid,
}
CONVERTED: dict[str, Disguise] = {
    "batch index fastest": np.asfortranarray,
    "every other entry": lambda stack: stack.repeat(2, axis=2)[:, :, ::2],
    "rows reversed": lambda stack: stack[:, ::-1].copy()[:, ::-1],
    "columns reversed": lambda stack: stack[:, :, ::-1].copy()[:, :, ::-1],
    "unaligned": unaligned,
    "rows of records": rows_of_records,
    "byte-swapped": lambda stack: stack.astype(stack.dtype.newbyteorder()),
    "nested lists": lambda stack: stack.tolist(),
    "generator": lambda stack: (matrix for matrix in stack),
}
DISGUISES = {**READ_IN_PLACE, **CONVERTED}


@pytest.mark.parametrize("container", [lambda batch: batch, list], ids=["whole", "list"])
@pytest.mark.parametrize("name", DISGUISES)
def test_storage_does_not_change_the_result(
    solver: Solver, rng: np.random.Generator, name: str, container: Callable[[Any], Any]
) -> None:
    a, b = random_stacks(rng, 3, 5)
    clean = solver.solve_batch(a, b)
    for given in (container(DISGUISES[name](a)), b), (a, container(DISGUISES[name](b))):
        result = solver.solve_batch(*given)
        np.testing.assert_array_equal(result.values, clean.values)
        np.testing.assert_array_equal(result.vectors, clean.vectors)


def peak_bytes_to_solve(a: Any, b: Any) -> int:
    tracemalloc.start()
    try:
        batcheig.solve_batch(a, b, subset_by_index=(0, 0), backend="cpu")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", READ_IN_PLACE)
def test_usual_storage_is_not_copied(rng: np.random.Generator, name: str) -> None:
    a, b = (READ_IN_PLACE[name](stack) for stack in random_stacks(rng, 3, 96))
    assert peak_bytes_to_solve(a, list(b)) < a[0].nbytes


def test_a_shared_b_is_converted_once(rng: np.random.Generator) -> None:
    a, _ = random_stacks(rng, 4, 96)
    assert a[0].nbytes <= peak_bytes_to_solve(a, np.eye(96)) < 2 * a[0].nbytes


@pytest.mark.parametrize(
    "share",
    [lambda b: b, lambda b: b.tolist(), list, lambda b: [b] * 4, lambda b: np.broadcast_to(b, (4, 4, 4))],
    ids=["matrix", "nested lists", "list of rows", "repeated", "broadcast"],
)
def test_problems_can_share_b(solver: Solver, rng: np.random.Generator, share: Disguise) -> None:
    a, b = random_stacks(rng, 4, 4)
    assert_solves(solver.solve_batch(a, share(b[0])), a, [b[0]] * 4)


def test_a_matrix_of_one_repeated_row_is_read_right(solver: Solver) -> None:
    ones = np.broadcast_to(np.ones(4), (2, 4, 4))
    assert_solves(solver.solve_batch(ones), ones)


def test_none_among_the_bs_is_the_identity(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [3, 4, 5])
    some = [None, b[1], None]
    assert_solves(solver.solve_batch(a, some), a, some)


def test_a_vector_of_objects_is_a_list(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [3, 4])
    assert_solves(solver.solve_batch(np.array(a, dtype=object), np.array(b, dtype=object)), a, b)


@pytest.mark.parametrize(
    ("a_types", "b_type", "solved_in"),
    [
        ((np.int8, np.uint64), np.bool_, np.float64),
        ((np.float16, np.float32), np.float32, np.float32),
        ((np.float32, np.float64), np.float32, np.float64),
        ((np.float32, np.float32), np.int64, np.float64),
        ((np.float32, np.float32), np.complex64, np.complex64),
        ((np.float64, np.complex64), np.float32, np.complex128),
    ],
)
def test_mixed_types_are_promoted(solver: Solver, a_types: Any, b_type: Any, solved_in: Any) -> None:
    a = [np.array([[2, 1, 0], [1, 3, 1], [0, 1, 5]], dtype) for dtype in a_types]
    result = solver.solve_batch(a, np.eye(3, dtype=b_type))
    assert [z.dtype for z in result.vectors] == [solved_in] * 2
    assert_solves(result, a)


def test_a_real_a_keeps_the_imaginary_part_of_b(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_pair(rng, 5)
    assert_solves(solver.solve_batch([a.real], [b]), [a.real], [b])
