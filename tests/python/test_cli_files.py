"""`batcheig solve` on files as users really save them."""

from __future__ import annotations

import gzip
import io
import pickle
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from batcheig.cli import _problem, main
from problems import Array, assert_eigenpairs, random_pair


def npy(matrix: Any) -> bytes:
    np.save(buffer := io.BytesIO(), matrix)
    return buffer.getvalue()


def mtx(matrix: Any, symmetry: str = "general") -> bytes:
    scipy.io.mmwrite(buffer := io.BytesIO(), matrix, comment="by SciPy", symmetry=symmetry, precision=17)
    return buffer.getvalue()


def as_fortran_writes(text: bytes) -> bytes:
    header, body = text.split(b"SciPy\n")
    return (header + b"\n\n" + body.replace(b"e", b"D")).replace(b"\n", b"\r\n")


def with_rounding_noise(matrix: Array) -> Array:
    return np.asarray(matrix + 1e-13 * np.triu(matrix, 1) + 1e-14j * np.eye(len(matrix)))


def solve(folder: Path, *options: str) -> dict[str, Array]:
    assert main(["solve", str(folder), "-o", str(folder / "out.npz"), "--backend", "cpu", *options]) == 0
    with np.load(folder / "out.npz") as archive:
        return dict(archive)


SAVED: dict[str, tuple[str, Callable[[Array], bytes]]] = {
    "Fortran order": ("npy", lambda x: npy(np.asfortranarray(x))),
    "big-endian": ("npy", lambda x: npy(x.astype(">c16"))),
    "extended precision": ("npy", lambda x: npy(x.astype(np.clongdouble))),
    "gzip": ("npy.gz", lambda x: gzip.compress(npy(x))),
    "rounding noise": ("npy", lambda x: npy(with_rounding_noise(x))),
    "lower triangle": ("npy", lambda x: npy(np.tril(x))),
    "upper triangle": ("npy", lambda x: npy(np.triu(x))),
    "upper triangle beside NaN": ("npy", lambda x: npy(np.where(np.tri(len(x)).T, x, np.nan))),
    "array general": ("mtx", mtx),
    "array hermitian": ("MTX", lambda x: mtx(x, "hermitian")),
    "coordinate general": ("mtx", lambda x: mtx(scipy.sparse.coo_matrix(x))),
    "coordinate hermitian": ("mtx.gz", lambda x: gzip.compress(mtx(scipy.sparse.coo_matrix(x), "hermitian"))),
    "coordinate hermitian, upper": (
        "mtx",
        lambda x: mtx(scipy.sparse.coo_matrix(np.triu(x))).replace(b"general", b"hermitian"),
    ),
    "D exponents and CRLF": ("mtx", lambda x: as_fortran_writes(mtx(x))),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_way_of_saving_does_not_matter(tmp_path: Path, rng: np.random.Generator, name: str) -> None:
    suffix, save = SAVED[name]
    a, b = random_pair(rng, 5)
    (tmp_path / f"k.A.{suffix}").write_bytes(save(a))
    (tmp_path / f"k.B.{suffix}").write_bytes(save(b))
    out = solve(tmp_path)
    assert_eigenpairs(a, b, out["values"][0], out["vectors_0"])


def test_each_problem_is_solved_in_the_type_of_its_own_files(tmp_path: Path) -> None:
    a, b = np.array([[2, 1], [1, 3]]), np.eye(2)
    types = [("i1", "?", "f8"), ("f2", ">f4", "f4"), ("f4", "f8", "f8"), ("f4", "c8", "c8")]
    for k, (a_type, b_type, _) in enumerate(types):
        np.save(tmp_path / f"k{k}.A.npy", a.astype(a_type))
        np.save(tmp_path / f"k{k}.B.npy", b.astype(b_type))
    (tmp_path / "k4.A.mtx").write_bytes(mtx(a, "symmetric"))
    out = solve(tmp_path)
    assert [out[f"vectors_{k}"].dtype for k in range(5)] == [solved_in for *_, solved_in in types] + ["f8"]
    for k in range(5):
        assert_eigenpairs(a, b, out["values"][k], out[f"vectors_{k}"])


@pytest.mark.parametrize("triangle", ["lower", "upper"])
def test_a_named_triangle_may_lie_beside_anything(tmp_path: Path, rng: np.random.Generator, triangle: str) -> None:
    a, junk = random_pair(rng, 4)
    np.save(tmp_path / "k.A.npy", np.where(np.tri(4) if triangle == "lower" else np.tri(4).T, a, junk))
    out = solve(tmp_path, "--triangle", triangle)
    assert_eigenpairs(a, None, out["values"][0], out["vectors_0"])


@pytest.mark.parametrize("filled", [np.tri(3), np.tri(3).T], ids=["lower", "upper"])
def test_a_diagonal_matrix_may_lie_beside_nan(tmp_path: Path, filled: Array) -> None:
    np.save(tmp_path / "k.A.npy", np.where(filled, np.diag([1.0, 2.0, 3.0]), np.nan))
    np.testing.assert_allclose(solve(tmp_path)["values"], [[1, 2, 3]])


def test_what_was_assumed_is_said(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    (path := tmp_path / "k.A.mtx").write_bytes(mtx(np.tri(2)).rstrip())
    solve(tmp_path, "--quiet")
    summary, remarks = capsys.readouterr()
    assert summary == ""
    assert remarks.splitlines() == [
        f"batcheig: no B file, so B is the identity: {path}",
        f"batcheig: no newline at the end, so the last number may be truncated: {path}",
        f"batcheig: one triangle is blank, so it is taken to mirror the other: {path}",
    ]


def test_skipped_files_that_look_like_inputs_are_named(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    for name in "k.A.npy", "k.B.npy", "j.A.npz", "j_A.npy", "l.B.mtx.bz2", "._k.A.npy", "notes.txt", "a.out", "out.npz":
        (tmp_path / name).write_bytes(GOOD)
    solve(tmp_path, "--quiet")
    (remark,) = capsys.readouterr().err.splitlines()
    assert remark.startswith("batcheig: skipped")
    assert remark.endswith(f": {tmp_path}/j.A.npz, {tmp_path}/j_A.npy, {tmp_path}/l.B.mtx.bz2")


@pytest.mark.parametrize(("triangle", "remarks"), [("lower", 0), ("upper", 1)])
def test_a_named_triangle_that_is_empty_gets_a_remark(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], triangle: str, remarks: int
) -> None:
    np.save(tmp_path / "k.A.npy", np.tri(3))
    np.save(tmp_path / "k.B.npy", np.eye(3))
    solve(tmp_path, "--quiet", "--triangle", triangle)
    remark = f"batcheig: the upper triangle, which --triangle names, is empty, but the lower is not: {tmp_path}/k.A.npy"
    assert capsys.readouterr().err.splitlines() == [remark] * remarks


@pytest.mark.parametrize(
    ("text", "value"), [("0.1+105", 1e104), ("-.25-100", -2.5e-101), ("3.+100", 3e100), ("0.5Q+01", 5)]
)
def test_fortran_exponents_are_read(tmp_path: Path, text: str, value: float) -> None:
    (tmp_path / "k.A.mtx").write_bytes(BANNER + f"array complex general\n1 1\n{text} 0.0-100% a comment\n".encode())
    np.testing.assert_allclose(solve(tmp_path)["values"], [[value]], rtol=1e-15)


def test_an_overflow_fails_without_a_warning(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    (tmp_path / "k.A.mtx").write_bytes(BANNER + b"coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n")
    assert main(["solve", str(tmp_path)]) == 1
    assert "k.A.mtx: not_finite" in capsys.readouterr().err


def test_a_problem_too_large_to_check_is_named(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_problem, "_only_triangle", lambda _: np.empty(1 << 62, np.uint8))
    np.save(tmp_path / "k.A.npy", np.eye(2))
    assert main(["solve", str(tmp_path)]) == 2
    assert "k.A.npy: the problem does not fit in memory" in capsys.readouterr().err


class Trap:
    def __reduce__(self) -> Any:
        return pytest.fail, ("a file was unpickled",)


GOOD = npy(np.eye(3))
BANNER = b"%%MatrixMarket matrix "
GRADED = np.outer([1, 1e-7, 1e-7], [1, 1e-7, 1e-7])
REFUSED: list[tuple[dict[str, bytes], str]] = [
    ({"k.A.npy": GOOD[:-1]}, "k.A.npy: is truncated"),
    ({"k.A.npy": GOOD[:40]}, "k.A.npy: is truncated, or not a .npy file"),
    ({"k.A.npy": b""}, "k.A.npy: is truncated, or not a .npy file"),
    ({"k.A.npy": GOOD * 2}, "k.A.npy: goes on after its first array"),
    ({"k.A.npy.gz": gzip.compress(GOOD)[:-4]}, "k.A.npy.gz: is truncated or damaged"),
    ({"k.A.mtx.gz": b"plain text"}, "k.A.mtx.gz: Not a gzipped file"),
    ({"k.A.npy": pickle.dumps(Trap())}, "k.A.npy: is truncated, or not a .npy file"),
    ({"k.A.npy": npy(np.array([[Trap()]]))}, "k.A.npy: holds pickled objects"),
    ({"k.A.npy": npy([["1"]])}, "k.A.npy: has dtype <U1"),
    ({"k.A.npy": npy(np.ones((3, 2)))}, "k.A.npy: has shape (3, 2), which is not square"),
    ({"k.A.npy": npy(np.ones((2, 2, 2)))}, "k.A.npy: has shape (2, 2, 2), which is not one matrix"),
    ({"k.A.npy": npy([[1, 2], [3, 1]])}, "k.A.npy: is not Hermitian: entry [0, 1] is 2, but entry [1, 0] is 3"),
    ({"k.A.npy": npy([[1, 1j], [1j, 1]])}, "k.A.npy: is not Hermitian"),
    ({"k.A.npy": npy([[1j, 0], [1, 1]])}, "k.A.npy: is not Hermitian: entry [0, 0] is 0+1j"),
    ({"k.A.npy": npy(GRADED * [[1, 1, 1], [1, 1, 2], [1, 1, 1]]), "k.B.npy": npy(GRADED * np.eye(3))}, "entry [1, 2]"),
    ({"k.A.npy": GOOD, "k.B.npy": npy(np.eye(2))}, "k.B.npy: has order 2, but its A has 3"),
    ({"k.A.npy": GOOD, "j.B.npy": GOOD}, "j.B.npy: has no j.A.npy"),
    ({"k.A.npy": GOOD, "k.A.mtx": b""}, "k.A.npy: k.A.mtx names the same matrix"),
    ({"k.npy": GOOD}, "holds no file named NAME.A.npy"),
    ({"k.A.mtx": b"1 0\n0 1\n"}, 'k.A.mtx: does not start with "%%MatrixMarket'),
    ({"k.A.mtx": BANNER + b"array real general\n"}, "k.A.mtx: is truncated, or has no line of sizes"),
    ({"k.A.mtx": BANNER + b"array real symmetric\n2 2\n1\n2\n"}, "k.A.mtx: is truncated: it has 2 of the 3"),
    ({"k.A.mtx": BANNER + b"array real symmetric\n2 2\n1\n2\n2\n1\n"}, "k.A.mtx: has 4 numbers"),
    ({"k.A.mtx": BANNER + b"array real general\n1 1\n2,5\n"}, "k.A.mtx: is truncated or malformed"),
    ({"k.A.mtx": BANNER + b"array real symmetric\n%\n2 2 % n\n1\n\nend\n3\n"}, "malformed: line 6 is 'end'"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n3 3 3\n1 1 5\n2 2\n3 3 5\n"}, "malformed: line 4 is '2 2'"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n3 3 3\n1 1\n2 2 5\n3 3 5\n"}, "malformed: line 3 is '1 1'"),
    ({"k.A.mtx": BANNER + b"array real symmetric\n2 2\n%\n1 0\n2\n3\n"}, "malformed: line 4 is '1 0'"),
    ({"k.A.mtx": BANNER + b"array real general\n1 1\n1.5-100.25\n"}, "malformed: line 3 is '1.5-100.25'"),
    ({"k.A.mtx": BANNER + b"array real general\n%\n1, 1\n5\n"}, "after its banner: line 3 is '1, 1'"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n2 2 3\n1 1 5\n\n3 1 5\n2 2 5\n"}, "from 1 to 2: line 5"),
    ({"k.A.mtx": BANNER + b"array real skew-symmetric\n2 2\n1\n"}, "k.A.mtx: is skew-symmetric"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n1 1 1\n1 1 5e"}, "k.A.mtx: is truncated or malformed"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n2 2 1\n0 1 5\n"}, "k.A.mtx: has an entry at (0, 1)"),
    ({"k.A.mtx": BANNER + b"coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n"}, "stores entries in both triangles"),
    ({"k.A.mtx": BANNER + b"coordinate real general\n900000 900000 0\n"}, "the largest supported is 46000"),
]


@pytest.mark.parametrize(("files", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_file_is_named_and_nothing_is_written(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], files: dict[str, bytes], message: str
) -> None:
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert main(["solve", str(tmp_path), "-o", str(tmp_path / "out.npz"), "--backend", "cpu"]) == 2
    assert message in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == set(files)
