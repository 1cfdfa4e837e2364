"""What the `batcheig` command writes, prints and returns."""

from __future__ import annotations

import importlib.util
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest.mock import Mock, patch

import numpy as np
import pytest

import batcheig
from batcheig.cli import _share, main
from problems import Array, assert_eigenpairs, random_lists

Capture = pytest.CaptureFixture[str]
Matrices = tuple[list[Array], list[Array]]
ORDERS = [6, 2, 5, 4, 7]


@pytest.fixture
def matrices(tmp_path: Path, rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch) -> Matrices:
    """They are saved as k8 to k12 in the folder `in` of the working directory."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    a, b = random_lists(rng, ORDERS)
    for k in range(len(ORDERS)):
        np.save(f"in/k{k + 8}.A.npy", a[k])
        np.save(f"in/k{k + 8}.B.npy", b[k])
    return a, b


def load(path: Path | str = "out.npz") -> dict[str, Array]:
    with np.load(path) as archive:
        return dict(archive)


def files_here() -> set[str]:
    return {path.name for path in Path().iterdir()}


def assert_lowest_three(matrices: Matrices) -> None:
    out = load()
    assert out["names"].tolist() == ["k8", "k9", "k10", "k11", "k12"]
    assert (out["n"].tolist(), out["m"].tolist()) == (ORDERS, [3, 2, 3, 3, 3])
    for k, m in enumerate(out["m"]):
        assert_eigenpairs(matrices[0][k], matrices[1][k], out["values"][k, :m], out[f"vectors_{k}"])


@pytest.mark.parametrize("piece_bytes", [1, 2000, 1 << 20])
def test_a_folder_is_solved_in_pieces_of_any_size(
    matrices: Matrices, capsys: Capture, monkeypatch: pytest.MonkeyPatch, piece_bytes: int
) -> None:
    monkeypatch.setattr(_share, "_PIECE_BYTES", piece_bytes)
    assert main(["solve", "in", "--lowest", "3", "-o", "out.npz"]) == 0
    assert_lowest_three(matrices)
    assert files_here() == {"in", "out.npz"}
    summary, progress = capsys.readouterr()
    assert summary.startswith("solved 5 of 5 problems")
    assert "order        2 to 7" in summary
    assert "solved 5/5 problems" in progress


def test_the_output_still_has_all_that_version_1_had(tmp_path: Path) -> None:
    np.save(tmp_path / "gamma.A.npy", np.diag([3.0, 1.0, 2.0]))
    np.save(tmp_path / "gamma.B.npy", np.eye(3) / 4)
    np.save(tmp_path / "indefinite.A.npy", np.eye(2))
    np.save(tmp_path / "indefinite.B.npy", -np.eye(2))
    np.save(tmp_path / "scalar.A.npy", np.full((1, 1), 5, np.complex64))
    assert main(["solve", str(tmp_path), "--lowest", "2", "-o", str(tmp_path / "out.npz")]) == 1

    out, stored = load(tmp_path / "out.npz"), load(Path(__file__).parent / "data/output/version-1.npz")
    assert out["written_by"] == f"batcheig {batcheig.__version__}"
    for key in stored.keys() - {"written_by"}:
        assert (out[key].dtype, out[key].shape) == (stored[key].dtype, stored[key].shape)
        if key.startswith("v"):
            np.testing.assert_allclose(abs(out[key]), abs(stored[key]), atol=1e-6)
        else:
            np.testing.assert_array_equal(out[key], stored[key])


def test_failed_problems_are_named_and_the_others_kept(matrices: Matrices, capsys: Capture) -> None:
    a, b = matrices
    a[0][0, 3] = np.inf
    np.save("in/k8.A.npy", a[0])
    np.save("in/k10.B.npy", -b[2])
    assert main(["solve", "in", "-o", "out.npz", "--eigenvalues-only"]) == 1
    errors = capsys.readouterr().err
    assert "in/k8.A.npy: not_finite" in errors
    assert "in/k10.A.npy: not_positive_definite in potrf, at B's leading minor of order 1" in errors
    assert np.isnan(load()["values"][:, 0]).tolist() == [True, False, True, False, False]
    assert "vectors_1" not in load()


def test_a_cutoff_drops_a_dependent_function(matrices: Matrices) -> None:
    np.save("in/k9.B.npy", np.ones((2, 2)))
    assert main(["solve", "in", "-o", "out.npz", "--cutoff", "1e-8"]) == 0
    assert load()["m"].tolist() == [6, 1, 5, 4, 7]


def test_a_bad_cutoff_is_refused_before_any_file_is_read(capsys: Capture) -> None:
    with pytest.raises(SystemExit, match="2"):
        main(["solve", "absent", "--cutoff", "1e8"])
    assert "'1e8' is not a number between 0 and 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "absent/out.npz"], "absent/out.npz: cannot be written: No such file or directory"),
        (["-o", "in"], "in: is not a regular file"),
        (["-o", "in/k8.B.npy"], "in/k8.B.npy: is named like an input"),
        (["-o", "out.npz", "--plot", "bands.doc"], "bands.doc: the name of a plot must end in"),
        (["-o", "out.png", "--plot"], "out.png: is named for both"),
    ],
)
@pytest.mark.usefixtures("matrices")
def test_a_bad_output_is_refused_before_any_file_is_read(capsys: Capture, options: list[str], message: str) -> None:
    Path("in/k8.A.npy").write_bytes(b"")
    assert main(["solve", "in", *options]) == 2
    assert capsys.readouterr().err.startswith(f"batcheig: {message}")
    assert files_here() == {"in"}


@pytest.mark.parametrize("link", ["symbolic", "hard", "from the input"])
@pytest.mark.parametrize(("option", "name"), [("-o", "out.npz"), ("--plot", "out.png")])
@pytest.mark.usefixtures("matrices")
def test_an_input_is_not_overwritten_under_another_name(capsys: Capture, option: str, name: str, link: str) -> None:
    if option == "--plot":
        pytest.importorskip("matplotlib")
    given, output = Path("in/k9.B.npy").absolute(), Path(name).absolute()
    before = given.read_bytes()
    if link == "from the input":
        given.symlink_to(given.rename(output))
    else:
        (os.symlink if link == "symbolic" else os.link)(given, output)
    assert main(["solve", "in", option, name]) == 2
    assert capsys.readouterr().err == f"batcheig: {name}: is the same file as the input in/k9.B.npy\n"
    assert given.read_bytes() == before


@pytest.mark.usefixtures("matrices")
def test_a_full_disk_leaves_the_old_output(capsys: Capture) -> None:
    Path("out.npz").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        status = main(["solve", "in", "-o", "out.npz"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, files_here(), Path("out.npz").read_text()) == (2, {"in", "out.npz"}, "old")
    assert "out.npz: cannot be written: File too large" in capsys.readouterr().err


@pytest.mark.usefixtures("matrices")
def test_a_plot_that_cannot_be_written_leaves_the_old_output(monkeypatch: pytest.MonkeyPatch) -> None:
    figure = pytest.importorskip("matplotlib.figure")
    monkeypatch.setattr(figure.Figure, "savefig", Mock(side_effect=OSError("disk full")))
    Path("out.npz").write_text("old")
    assert main(["solve", "in", "-o", "out.npz", "--plot"]) == 2
    assert (files_here(), Path("out.npz").read_bytes()) == ({"in", "out.npz"}, b"old")


@pytest.mark.usefixtures("matrices")
def test_a_private_output_stays_private() -> None:
    Path("out.npz").touch(0o600)
    assert main(["solve", "in", "-o", "out.npz"]) == 0
    assert Path("out.npz").stat().st_mode & 0o777 == 0o600


def solve_until(number: signal.Signals, disposition: signal.Handlers) -> int:
    """The signal comes just before the output is complete."""
    previous = signal.signal(number, disposition)
    try:
        with patch("os.fsync", lambda _: signal.raise_signal(number)):
            return main(["solve", "in", "-o", "out.npz"])
    finally:
        signal.signal(number, previous)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.usefixtures("matrices")
def test_a_signal_leaves_no_file(number: signal.Signals) -> None:
    with pytest.raises(SystemExit, match=str(128 + number)):
        solve_until(number, signal.SIG_DFL)
    assert files_here() == {"in"}


@pytest.mark.usefixtures("matrices")
def test_nohup_keeps_it_going() -> None:
    assert solve_until(signal.SIGHUP, signal.SIG_IGN) == 0


@pytest.mark.once
def test_odd_names_stay_text(tmp_path: Path) -> None:
    matplotlib = pytest.importorskip("matplotlib")
    (folder := tmp_path / "$\\bad{$").mkdir()
    names = ["$x^$ y", "k0.125", "k0.25", "si.A.v2", os.fsdecode(b"\xe9")]
    for name in names:
        np.save(folder / f"{name}.A.npy", np.eye(2))
    (folder / "._k0.25.A.npy").write_text("left by macOS")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert main(["solve", str(folder), "-o", str(folder / "out.npz"), "--plot", str(folder / "b.svg"), "-q"]) == 0
    assert load(folder / "out.npz")["names"].tolist() == names
    assert all(f">{text}<" in (folder / "b.svg").read_text() for text in ("$\\bad{$", "$x^$ y"))


def test_info_lists_the_build_and_the_devices(capsys: Capture) -> None:
    assert main(["info"]) == 0
    text = capsys.readouterr().out
    assert text.startswith(f"batcheig {batcheig.__version__}\n")
    assert text.count("  cuda:") == batcheig.gpu_count()
    assert text.count(" GiB\n") == batcheig.gpu_count()
    assert f"backend      {batcheig.Solver().backend}" in text


def under_mpirun(*arguments: str) -> subprocess.CompletedProcess[str]:
    if shutil.which("mpirun") is None or importlib.util.find_spec("mpi4py") is None:
        pytest.skip("no mpirun or no mpi4py")
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", sys.executable, "-m", "batcheig"]
    environment: Any = {**os.environ, "PYTHONPATH": str(Path(batcheig.__file__).parents[1])}
    environment["OMPI_MCA_mpi_yield_when_idle"] = "1"
    return subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120, env=environment)


@pytest.mark.once
def test_ranks_share_the_files(matrices: Matrices) -> None:
    finished = under_mpirun("solve", "in", "--lowest", "3", "-o", "out.npz")
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("solved 5 of 5 problems") == finished.stdout.count("on 3 ranks") == 1
    assert_lowest_three(matrices)


@pytest.mark.once
@pytest.mark.usefixtures("matrices")
def test_a_bad_file_on_one_rank_stops_them_all() -> None:
    Path("in/k9.B.npy").write_bytes(b"")
    finished = under_mpirun("solve", "in", "-o", "out.npz")
    assert (finished.returncode, finished.stderr.count("in/k9.B.npy: is truncated")) == (2, 1)
    assert files_here() == {"in"}
