"""LAPACK's contract for the routines of the drop-in, with the machine's own LAPACK as the witness."""

from __future__ import annotations

import ctypes
import itertools
from typing import Any

import numpy as np
import pytest
from drivers import DROP_IN, LAPACK, UNTOUCHED, blank, call, triangle_mask
from numpy.typing import DTypeLike

from problems import DTYPES, Array, assert_eigenpairs, random_pair

pytestmark = pytest.mark.parametrize("dtype", DTYPES)
STANDARD, GENERALIZED = ["ev", "evd", "evr", "evx"], ["gv", "gvd", "gvx"]
each_driver = pytest.mark.parametrize("family", STANDARD + GENERALIZED)
each_generalized_driver = pytest.mark.parametrize("family", GENERALIZED)
each_driver_with_a_range = pytest.mark.parametrize("family", ["evr", "evx", "gvx"])
each_routine = pytest.mark.parametrize("family", [*STANDARD, *GENERALIZED, "gst"])


def pair(n: int, dtype: DTypeLike) -> tuple[Array, Array]:
    return random_pair(np.random.default_rng(n), n, dtype)


def as_type_1(a: Array, b: Array, itype: int) -> tuple[Array, Array]:
    """A problem of type 1 with the same eigenvalues and the same normalised vectors."""
    a, b = a.astype(np.complex128), b.astype(np.complex128)
    return {1: (a, b), 2: (b @ a @ b, b), 3: (a, np.linalg.inv(b))}[itype]


def assert_close(ours: Array, theirs: Array) -> None:
    np.testing.assert_allclose(
        ours, theirs, rtol=0, atol=100 * np.finfo(ours.dtype).eps * np.abs(theirs).max(initial=0)
    )


def assert_same_triangle(ours: Array, theirs: Array, uplo: str) -> None:
    inside = triangle_mask(ours.shape, uplo)
    assert_close(ours[inside], theirs[inside])
    assert (ours[~inside] == UNTOUCHED).all()


@each_generalized_driver
@pytest.mark.parametrize(("itype", "uplo", "n"), [(1, "U", 1), (1, "L", 2), (1, "u", 35), (2, "l", 9), (3, "U", 9)])
def test_returns_the_pairs_and_the_factor(dtype: DTypeLike, family: str, itype: int, uplo: str, n: int) -> None:
    a, b = pair(n, dtype)
    ours, theirs = (call(library, family, a, b, itype=itype, uplo=uplo, jobz="v") for library in (DROP_IN, LAPACK))
    assert ours["info"] == 0
    vectors = ours.get("z", ours["a"])
    assert_eigenpairs(*as_type_1(a, b, itype), ours["w"], vectors[:n])
    assert (vectors[n:] == UNTOUCHED).all()
    assert_same_triangle(ours["b"], theirs["b"], uplo)


@pytest.mark.parametrize("family", STANDARD)
@pytest.mark.parametrize(("uplo", "n"), [("U", 1), ("L", 2), ("u", 35), ("l", 9)])
def test_returns_the_pairs_of_a_standard_problem(dtype: DTypeLike, family: str, uplo: str, n: int) -> None:
    a, b = pair(n, dtype)
    ours = call(DROP_IN, family, a, b, uplo=uplo)
    assert (ours["info"], ours.get("m", n)) == (0, n)
    vectors = ours.get("z", ours["a"])
    assert_eigenpairs(a, None, ours["w"], vectors[:n])
    assert (vectors[n:] == UNTOUCHED).all()
    if family == "evr":
        assert ours["isuppz"].tolist() == [1, n] * n


@pytest.mark.parametrize("itype", [1, 2, 3])
@pytest.mark.parametrize("uplo", "LU")
@pytest.mark.parametrize("n", [0, 1, 7, 150])
def test_the_reduction_replaces_one_triangle_of_a(dtype: DTypeLike, itype: int, uplo: str, n: int) -> None:
    a, b = pair(n, dtype)
    lower = np.linalg.cholesky(b)
    factor = lower if uplo == "L" else lower.conj().T
    ours, theirs = (call(library, "gst", a, factor, itype=itype, uplo=uplo) for library in (DROP_IN, LAPACK))
    assert ours["info"] == 0
    assert_same_triangle(ours["a"], theirs["a"], uplo)
    np.testing.assert_array_equal(ours["b"], theirs["b"])


@each_routine
@pytest.mark.parametrize("naming", ["scipy_{}_", "{}_64_", "scipy_{}_64_"])
def test_the_names_in_wheels_give_the_same_results(dtype: DTypeLike, family: str, naming: str) -> None:
    a, b = pair(5, dtype)
    usual, other = (call(DROP_IN, family, a, b, name) for name in ("{}_", naming))
    assert other["info"] == 0
    np.testing.assert_equal(other, usual)


@each_driver
@pytest.mark.parametrize("uplo", "LU")
def test_eigenvalues_alone_need_no_z_and_spare_the_other_triangle(dtype: DTypeLike, family: str, uplo: str) -> None:
    a, b = pair(6, dtype)
    ours = call(DROP_IN, family, a, b, jobz="N", uplo=uplo, z=None, ldz=1, ifail=None, isuppz=None)
    theirs = call(LAPACK, family, a, b, jobz="N", uplo=uplo)
    assert ours["info"] == 0
    assert_close(ours["w"], theirs["w"])
    if family in GENERALIZED:
        assert_same_triangle(ours["b"], theirs["b"], uplo)
    assert (ours["a"][~triangle_mask(ours["a"].shape, uplo)] == UNTOUCHED).all()


@each_driver_with_a_range
@pytest.mark.parametrize(("first", "last"), [(0, 3), (2, 5), (7, 8), (4, 4)])
def test_a_range_writes_its_own_pairs_and_nothing_else(dtype: DTypeLike, family: str, first: int, last: int) -> None:
    a, b = pair(8, dtype)
    w = call(LAPACK, family, a, b)["w"]
    below, above = np.r_[w[0] - 1, w], np.r_[w, w[-1] + 1]
    vl, vu = float(0.7 * below[first] + 0.3 * above[first]), float(0.3 * below[last] + 0.7 * above[last])
    by_value: dict[str, Any] = {"range": "V", "vl": vl, "vu": vu, "il": None, "iu": None}
    by_index: dict[str, Any] = {"range": "i", "vl": None, "vu": None, "il": first + 1, "iu": last}
    m = last - first
    for selection in [by_value, by_index] if m > 0 else [by_value]:
        ours = call(DROP_IN, family, a, b, uplo="U", **selection)
        assert (ours["info"], ours["m"]) == (0, m)
        if m > 0:
            assert_eigenpairs(a, b if family == "gvx" else None, ours["w"][:m], ours["z"][:8, :m], first=first)
        if family == "evr":
            assert (ours["isuppz"] == UNTOUCHED).all()
        else:
            assert ours["ifail"].tolist() == [0] * m + [UNTOUCHED] * (8 - m)
        assert (ours["w"][m:] == UNTOUCHED).all()
        assert (ours["z"][:, m:] == UNTOUCHED).all()
        assert (ours["a"][~triangle_mask(ours["a"].shape, "U")] == UNTOUCHED).all()


@each_driver_with_a_range
def test_an_interval_is_open_below_and_closed_above(dtype: DTypeLike, family: str) -> None:
    ours = call(DROP_IN, family, np.diag([1, 2, 3]).astype(dtype), np.eye(3, dtype=dtype), range="V", vl=1.0, vu=2.0)
    assert ours["w"][: ours["m"]].tolist() == [2]


@each_generalized_driver
@pytest.mark.parametrize("uplo", "LU")
@pytest.mark.parametrize(
    ("row", "column", "entry"), [(0, 0, 0), (3, 3, -1), (5, 1, 1e4), (2, 2, np.nan), (4, 0, np.inf)]
)
def test_a_bad_b_gives_n_plus_its_minor(
    dtype: DTypeLike, family: str, uplo: str, row: int, column: int, entry: float
) -> None:
    a, b = pair(6, dtype)
    b[row, column] = b[column, row] = entry
    ours = call(DROP_IN, family, a, b, uplo=uplo)
    assert ours["info"] == 6 + row + 1
    assert ours.get("m", 0) == 0
    assert (ours["w"] == UNTOUCHED).all()
    np.testing.assert_array_equal(ours["a"][triangle_mask((7, 6), uplo)], a[triangle_mask((6, 6), uplo)])


@each_driver
def test_a_nan_in_a_fails_every_pair_and_still_factors_b(dtype: DTypeLike, family: str) -> None:
    a, b = pair(5, dtype)
    factor = call(LAPACK, "gv", a, b)["b"]
    a[3, 1] = np.nan
    ours = call(DROP_IN, family, a, b, range="I", il=2, iu=4)
    failed = 3 if "m" in ours else 5
    assert ours["info"] == failed
    assert np.isnan(ours["w"][:failed]).all()
    assert ours.get("m", 0) == 0
    if family in GENERALIZED:
        assert_same_triangle(ours["b"], factor, "L")
    if "ifail" in ours:
        assert ours["ifail"].tolist() == [1, 2, 3, UNTOUCHED, UNTOUCHED]


@each_driver
def test_order_zero_succeeds(dtype: DTypeLike, family: str) -> None:
    for kind in "AVI":
        ours = call(DROP_IN, family, blank(dtype, 0, 0), blank(dtype, 0, 0), range=kind, vl=1.0, vu=0.0)
        assert (ours["info"], ours.get("m", 0), ours["work"][0]) == (0, 0, 1)


MISTAKES: list[dict[str, Any]] = [
    *({"itype": 0}, {"itype": 4}, {"jobz": "X"}, {"range": "X"}, {"uplo": "X"}, {"n": -1}, {"lda": 2}, {"ldb": 2}),
    *({"n": 0, "lda": 0}, {"range": "V", "vl": 1.0, "vu": 1.0}, {"range": "I", "il": 0}, {"range": "I", "il": 4}),
    *({"range": "I", "il": 2, "iu": 1}, {"range": "I", "iu": 4}, {"ldz": 2}, {"jobz": "N", "ldz": 0}),
    *({"lwork": 0}, {"lwork": -2}, {"lrwork": 0}, {"liwork": 0}),
]


@each_routine
def test_xerbla_hears_of_the_same_argument(dtype: DTypeLike, family: str, capfd: pytest.CaptureFixture[str]) -> None:
    def complaint(library: ctypes.CDLL, changes: dict[str, Any]) -> tuple[int, str]:
        info = call(library, family, a, b, **changes)["info"]
        ctypes.CDLL(None).fflush(None)
        return info, capfd.readouterr().out

    a, b = pair(3, dtype)
    assert "had an illegal value" in complaint(DROP_IN, {"n": -1})[1]
    for one, other in itertools.combinations_with_replacement(MISTAKES, 2):
        theirs = complaint(LAPACK, one | other)
        if theirs[0] < 0:
            assert complaint(DROP_IN, one | other) == theirs, one | other


@each_driver
@pytest.mark.parametrize("jobz", "NV")
@pytest.mark.parametrize("n", [1, 2, 7])
def test_a_query_gives_the_least_that_lapack_accepts(
    dtype: DTypeLike, family: str, jobz: str, n: int, capfd: pytest.CaptureFixture[str]
) -> None:
    a, b = pair(n, dtype)
    lengths = [key for key in ("lwork", "lrwork", "liwork") if key in call(DROP_IN, family, a, b, lwork=-1)]
    for queried in lengths:
        answer = call(DROP_IN, family, a, b, jobz=jobz, **{queried: -1})
        assert answer["info"] == 0
        assert (answer["w"] == UNTOUCHED).all()
        least = {key: int(answer[key[1:]][0].real) for key in lengths}
        solved = call(DROP_IN, family, a, b, jobz=jobz, **least)
        assert solved["info"] == call(LAPACK, family, a, b, jobz=jobz, **least)["info"] == 0
        assert {key: solved[key[1:]][0] for key in lengths} == least

        short = least | {queried: least[queried] - 1}
        ours, theirs = (call(library, family, a, b, jobz=jobz, **short)["info"] for library in (DROP_IN, LAPACK))
        assert ours == theirs < 0
    ctypes.CDLL(None).fflush(None)
    capfd.readouterr()


@pytest.mark.parametrize("n", [2896, 2899, 4097, 4099, 20001])
def test_a_query_never_rounds_down(dtype: DTypeLike, n: int) -> None:
    answer = call(DROP_IN, "gvd", *pair(1, dtype), n=n, lda=n, ldb=n, lwork=-1)
    needs = {"work": 2 * n + n * n, "rwork": 1 + 5 * n + 2 * n * n}
    for key, needed in (needs if "rwork" in answer else {"work": 1 + 6 * n + 2 * n * n}).items():
        assert needed <= int(answer[key][0].real) <= needed * (1 + 2**-23)


def test_a_query_fits_an_integer_where_lapacks_overflows(dtype: DTypeLike) -> None:
    answer = call(DROP_IN, "gvd", *pair(1, dtype), n=46000, lda=46000, ldb=46000, lwork=-1)
    assert 46000**2 < int(answer.get("rwork", answer["work"])[0].real) < 2**31


def test_an_order_past_the_limit_is_refused_unread(dtype: DTypeLike, capfd: pytest.CaptureFixture[str]) -> None:
    n = 46001
    w = blank(np.dtype(dtype).char.lower(), n)
    assert call(DROP_IN, "gv", *pair(1, dtype), n=n, lda=n, ldb=n, w=w, lwork=3 * n)["info"] == n
    assert np.isnan(w).all()
    assert "must be at most 46000" in capfd.readouterr().err
