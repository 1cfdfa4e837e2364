"""`eigh` and `eigvalsh` give the same answers in every array library."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
import pytest
import scipy.linalg

import batcheig
import emulated_cupy
from batcheig._library import lib
from interpreter import run_python
from libraries import Library
from models import EVERY_LIBRARY, adjoint, open_any, padded, stacks
from problems import DTYPES, Array, assert_eigenpairs


@pytest.fixture(params=EVERY_LIBRARY)
def library(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_any(request.param, monkeypatch)


def assert_solved(library: Library, results: Any, a: Array, b: Array | None, first: int = 0) -> None:
    w, v = library.fetch(list(results), like=library.put(a))
    a, b = np.broadcast_arrays(a, np.eye(a.shape[-1]) if b is None else b)
    assert w.shape[:-1] == v.shape[:-2] == a.shape[:-2]
    for k in np.ndindex(a.shape[:-2]):
        assert_eigenpairs(a[k], b[k], w[k], v[k], first=first)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [3, 20])
def test_each_type_is_solved_in_its_precision(library: Library, rng: np.random.Generator, dtype: Any, n: int) -> None:
    a, b = stacks(rng, (2,), n, dtype)
    w, v = batcheig.eigh(library.put(a), library.put(b))
    assert (library.get(w).dtype, library.get(v).dtype) == (a.real.dtype, a.dtype)
    assert_solved(library, (w, v), a, b)


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [((), None), ((), ()), ((2, 3), ()), ((), (3,)), ((2, 3), (3,)), ((2, 1), (1, 3)), ((0, 2), (2,))],
    ids=str,
)
def test_leading_dimensions_broadcast(library: Library, rng: np.random.Generator, of_a: Any, of_b: Any) -> None:
    a = np.zeros((*of_a, 4, 4)) if 0 in of_a else stacks(rng, of_a, 4)[0]
    b = None if of_b is None else stacks(rng, of_b, 4, np.float64)[1]
    assert_solved(library, batcheig.eigh(library.put(a), None if b is None else library.put(b)), a, b)


@pytest.mark.parametrize("of_b", [(3,), (2, 1, 1), (2, 1, 3), (2, 1)], ids=str)
def test_a_b_that_some_problems_share_is_theirs(library: Library, rng: np.random.Generator, of_b: Any) -> None:
    a, b = stacks(rng, (2, 2, 3), 17)[0], stacks(rng, of_b, 19)[1]
    for view in lambda x: x[..., 2:, 2:], lambda x: x[..., 2:, 2:].swapaxes(-1, -2):
        results = batcheig.eigh(library.put(a), view(library.put(b)), subset_by_index=(1, 4))
        assert_solved(library, results, a, view(b), first=1)


@pytest.mark.parametrize("library", ["numpy", pytest.param("torch-cpu", marks=pytest.mark.once)], indirect=True)
@pytest.mark.parametrize("is_expanded", [False, True])
def test_on_the_host_the_solver_sees_each_shared_b_once(
    library: Library, rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch, is_expanded: bool
) -> None:
    addresses, set_each_b = [], lib.batcheig_batch_set_each_b

    def recording(batch: Any, count: int, data: int, *others: int) -> Any:
        addresses.extend((ctypes.c_void_p * count).from_address(data))
        return set_each_b(batch, count, data, *others)

    monkeypatch.setattr(lib, "batcheig_batch_set_each_b", recording)
    a, b = stacks(rng, (2, 3), 20)[0], stacks(rng, (3,), 40)[1]
    given = library.module.broadcast_to(library.put(b), (2, *b.shape)) if is_expanded else library.put(b)
    assert_solved(library, batcheig.eigh(library.put(a), given[..., ::2, ::2]), a, b[..., ::2, ::2])
    assert len(set(addresses)) == 3
    assert addresses[:3] == addresses[3:]


def test_a_bad_b_fails_the_problems_that_share_it(library: Library, rng: np.random.Generator) -> None:
    a, b = stacks(rng, (2, 3), 17)[0], stacks(rng, (3,), 17)[1]
    b[1] *= -1
    a[0, 2, 5, 5] = np.nan
    with pytest.raises(
        np.linalg.LinAlgError, match=r"3 of 6 .*\(0, 1\): not_pos.*\(0, 2\): not_fin.*\(1, 1\): not_pos"
    ):
        batcheig.eigh(library.put(a), library.put(b))
    w = library.get(batcheig.eigvalsh(library.put(a), library.put(b), on_error="nan"))
    assert np.isnan(w).any(axis=-1).tolist() == [[False, True, True], [False, True, False]]
    np.testing.assert_allclose(w[1, 2], scipy.linalg.eigvalsh(a[1, 2], b[2]), atol=1e-11)


VIEWS = {
    "transposed": lambda x: x.swapaxes(-1, -2),
    "adjoint": adjoint,
    "block": lambda x: x[:, :, 1:4, 1:4],
    "every other row": lambda x: x[..., ::2, ::2],
    "some problems": lambda x: x[:, 1:],
    "swapped axes": lambda x: x.swapaxes(0, 1),
    "real part": lambda x: x.real,
}


@pytest.mark.parametrize("view", VIEWS)
def test_views_are_read_as_they_look(library: Library, rng: np.random.Generator, view: str) -> None:
    a, b = stacks(rng, (2, 3), 5)
    of = VIEWS[view]
    assert_solved(library, batcheig.eigh(of(library.put(a)), of(library.put(b))), of(a), of(b))


def test_numpy_s_odd_arrays_are_read(rng: np.random.Generator) -> None:
    a, _ = stacks(rng, (3,), 4)
    unaligned = np.zeros(a.shape, "i1, c16")["f1"]
    unaligned[...] = a
    whole = np.round(a.real * 10)
    for odd in a[::-1], a[:, ::-1, ::-1], a.astype(">c16"), unaligned, a.tolist(), whole.astype(int):
        np.testing.assert_allclose(batcheig.eigvalsh(odd), np.linalg.eigvalsh(np.array(odd, complex)), atol=1e-12)
    assert batcheig.eigvalsh(whole.astype(np.float16)).dtype == np.float32


@pytest.mark.parametrize(("type", "lower"), [(1, False), (2, True), (3, False)])
def test_subsets_types_and_triangles(library: Library, rng: np.random.Generator, type: int, lower: bool) -> None:
    a, b = stacks(rng, (), 6)
    read = [library.put(np.where(np.tri(6, dtype=bool).T if not lower else np.tri(6), x, np.nan)) for x in (a, b)]
    keywords: Any = {"subset_by_index": (1, 3), "type": type, "lower": lower}
    expected, vectors = scipy.linalg.eigh(a, b, **keywords)
    w, v = map(library.get, batcheig.eigh(*read, **keywords))
    np.testing.assert_allclose(w, expected, rtol=1e-12)
    np.testing.assert_allclose(library.get(batcheig.eigvalsh(*read, **keywords)), expected, rtol=1e-12)
    np.testing.assert_allclose(v @ adjoint(v), vectors @ adjoint(vectors), atol=1e-11)


def test_no_pairs_and_no_rows(library: Library) -> None:
    w, v = batcheig.eigh(library.put(np.ones((2, 3, 3))), subset_by_index=(1, 0))
    assert (w.shape, v.shape) == ((2, 0), (2, 3, 0))
    assert batcheig.eigvalsh(library.put(np.ones((2, 0, 0)))).shape == (2, 0)


@pytest.mark.parametrize(("n", "on_host"), [(5, True), (18, False)])
def test_padding_is_not_read_and_gives_zeros(library: Library, rng: np.random.Generator, n: int, on_host: bool) -> None:
    sizes = [n, 3, 1, 0]
    a, b = (padded(x, sizes) for x in stacks(rng, (4,), n))
    given = sizes if on_host else library.put(np.array(sizes))
    w, v = map(library.get, batcheig.eigh(library.put(a), library.put(b), sizes=given, subset_by_index=(1, 3)))
    for k, size in enumerate(sizes):
        m = min(max(size - 1, 0), 3)
        if m:
            assert_eigenpairs(a[k, :size, :size], b[k, :size, :size], w[k, :m], v[k, :size, :m], first=1)
        assert not any(rest.any() for rest in (w[k, m:], v[k, size:], v[k, :, m:]))


def test_a_failed_problem_is_named_or_is_nan_alone(library: Library, rng: np.random.Generator) -> None:
    a, b = stacks(rng, (2, 3), 4)
    a[0, 1, 2, 0], b[1, 2] = np.inf, -np.eye(4)
    message = r"2 of 6 problems failed; problem \(0, 1\): not_finite.*problem \(1, 2\): not_positive_definite"
    with pytest.raises(np.linalg.LinAlgError, match=message):
        batcheig.eigh(library.put(a), library.put(b))
    for result in map(library.get, batcheig.eigh(library.put(a), library.put(b), on_error="nan")):
        is_nan = np.isnan(result).reshape(6, -1)
        assert is_nan.all(1).tolist() == is_nan.any(1).tolist() == [False, True, False, False, False, True]


def test_an_invalid_size_fails_its_problem(library: Library) -> None:
    a, sizes = library.put(np.ones((3, 2, 2))), library.put(np.array([1, 2**32 + 1, -1]))
    if library.module is np:
        with pytest.raises(ValueError, match="must lie from 0 to n = 2"):
            batcheig.eigh(a, sizes=sizes)
        return
    with pytest.raises(np.linalg.LinAlgError, match="problem 1: invalid_size"):
        batcheig.eigh(a, sizes=sizes)
    w = library.get(batcheig.eigvalsh(a, sizes=sizes, on_error="nan"))
    np.testing.assert_array_equal(w, [[1, 0], [np.nan] * 2, [np.nan] * 2])


@pytest.mark.parametrize(
    ("error", "message", "keywords"),
    [
        (ValueError, r"a has shape \(2, 3\)", {"a": np.ones((2, 3))}),
        (ValueError, "do not broadcast", {"b": np.ones((3, 3, 3))}),
        (ValueError, "do not broadcast", {"b": np.ones((1, 1))}),
        (ValueError, "in a differ in shape: use solve_batch", {"a": [np.eye(2), np.eye(3)]}),
        (ValueError, "sizes has shape", {"sizes": [1, 2, 3]}),
        (TypeError, "must hold integers", {"sizes": [1.5, 2]}),
        (ValueError, "0 <= lo <= hi < n = 3", {"subset_by_index": (0, 3)}),
        (TypeError, "two integers", {"subset_by_index": (0, 1.0)}),
        (ValueError, "on_error", {"on_error": "report"}),
        (ValueError, "type", {"type": 4}),
        (TypeError, "cannot be solved", {"a": np.ones((2, 2), np.longdouble)}),
        (TypeError, "MaskedArray", {"a": np.ma.ones((2, 2))}),
    ],
)
def test_misuse_is_named(error: type[Exception], message: str, keywords: Any) -> None:
    with pytest.raises(error, match=message):
        batcheig.eigh(**{"a": np.ones((2, 3, 3)), **keywords})


def test_libraries_and_devices_do_not_mix(library: Library) -> None:
    if library.module is np:
        pytest.skip("needs a second library")
    own, host = library.put(np.eye(2)), np.eye(2)
    for a, b in (own, host), (host, own):
        with pytest.raises(TypeError, match="use one library"):
            batcheig.eigh(a, b)
    if library.module is emulated_cupy:
        with pytest.raises(ValueError, match="b is on GPU 1"):
            batcheig.eigh(own, emulated_cupy.ndarray(host, emulated_cupy.Device(1)))


def test_a_device_call_neither_waits_nor_copies(rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch) -> None:
    library = open_any("emulated-cupy", monkeypatch)
    a, b = map(library.put, stacks(rng, (3,), 20))
    batcheig.eigh(a, b)
    monkeypatch.delattr(emulated_cupy.ndarray, "get")
    monkeypatch.setattr(emulated_cupy.ndarray, "__bool__", None)
    before = emulated_cupy.requests()
    batcheig.eigh(a, b, on_error="nan")
    batcheig.density_matrix(a, b, electrons=4, kt=0.1, on_error="nan")
    after = emulated_cupy.requests()
    assert (after.waits, after.copies) == (before.waits, before.copies)


@pytest.mark.once
def test_importing_and_solving_loads_no_framework() -> None:
    script = "import sys, batcheig; batcheig.eigh([[1.0]]); exit(bool({'torch', 'jax', 'cupy'} & set(sys.modules)))"
    assert run_python(script).returncode == 0
