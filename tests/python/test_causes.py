"""A failure names its matrix, and CUDA's own text reaches the user."""

from __future__ import annotations

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import batcheig
import emulated_cupy
from batcheig import Solver
from batcheig._library import lib
from batcheig.cli import main
from interpreter import run_python

needs_cuda = pytest.mark.skipif(
    not lib.batcheig_built_with_cuda() or emulated_cupy.AVAILABLE, reason="the build has no CUDA"
)
needs_emulator = pytest.mark.skipif(not emulated_cupy.AVAILABLE, reason="only the emulated GPU can be made to fail")


def test_a_failure_names_its_matrix(solver: Solver) -> None:
    for n in 3, 20:
        a, b = np.tile(np.eye(n), (2, 5, 1, 1))
        a[1, 2, 0] = b[2, 2, 0] = a[4, 1, 1] = b[4, 1, 1] = np.nan
        b[3, 1, 1] = -1
        result = solver.solve_batch(a, b, on_error="report")
        assert (result.matrix, result.cause) == (["none", "a", "b", "b", "a"], "")
        assert solver.factorise(b, on_error="report").matrix == ["none", "none", "b", "b", "b"]


def test_the_command_adds_the_file_of_a_bad_b(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    for name, a, b in ("i", np.nan, 1), ("j", 1, np.nan), ("k", 1, -1):
        np.save(tmp_path / f"{name}.A.npy", [[a]])
        np.save(tmp_path / f"{name}.B.npy", [[b]])
    assert main(["solve", str(tmp_path), "-q"]) == 1
    assert capsys.readouterr().err.replace(f"{tmp_path}/", "").splitlines() == [
        "batcheig: i.A.npy: not_finite in load",
        "batcheig: j.A.npy: not_finite in load (in j.B.npy)",
        "batcheig: k.A.npy: not_positive_definite in potrf, at B's leading minor of order 1 (in k.B.npy)",
    ]


@needs_emulator
def test_the_text_of_a_broken_gpu_is_in_the_result_and_the_error() -> None:
    run = run_python("""
import pickle, numpy as np, batcheig
solver, a = batcheig.Solver(backend="cuda", devices=[0]), [np.eye(2), np.full((2, 2), np.nan)]
kept = solver.factorise(a[:1]).factors
batcheig._library.lib.batcheig_emulated_set_broken(1)
for factors in [*kept, None], None:
    try:
        solver.solve_batch(a, factors=factors)
    except batcheig.BatchError as error:
        print(error.result.cause, pickle.loads(pickle.dumps(error)), sep=" | ")
""")
    assert run.stdout.splitlines() == [
        "an injected failure | 2 of 2 problems failed; problem 0: device_failure; problem 1: not_finite in load "
        "(an injected failure)",
        "an injected failure | 1 of 2 problems failed; problem 1: not_finite in load",
    ]


@needs_emulator
def test_the_command_gives_the_text_of_a_failing_gpu(tmp_path: Path) -> None:
    np.save(tmp_path / "k.A.npy", np.eye(2))
    run = run_python(f"""
import ctypes, os
os.environ["BATCHEIG_EMULATION_MEMORY_BYTES"] = str(1 << 20)
import batcheig.cli
for shift in range(30, 0, -1):
    while batcheig._library.lib.batcheig_emulated_allocate(0, ctypes.c_size_t(1 << shift)): pass
batcheig.cli.main(["solve", {str(tmp_path)!r}, "-q", "--backend", "cuda"])
""")
    assert "k.A.npy: out_of_memory (" in run.stderr


def assert_diagnosed(driver_folder: Path, *phrases: str) -> None:
    """In the function, the exception and `batcheig info`, of a process that looks for the driver in this folder."""
    script = """
import batcheig, batcheig.cli
print(batcheig.gpu_diagnosis())
try:
    batcheig.Solver(backend="cuda")
except batcheig.BackendUnavailableError as error:
    print(error, flush=True)
batcheig.cli.main(["info"])
"""
    path = os.pathsep.join(filter(None, [str(driver_folder), os.environ.get("LD_LIBRARY_PATH")]))
    environment = {**os.environ, "LD_LIBRARY_PATH": path}
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, check=True)
    diagnosis, error, *info = run.stdout.splitlines()
    assert all(phrase in diagnosis for phrase in phrases), diagnosis
    assert diagnosis in error
    assert [line.split(None, 1) for line in info[-2:]] == [["cuda", "no usable GPU"], ["diagnosis", diagnosis]]


@needs_cuda
def test_no_driver_is_named(tmp_path: Path) -> None:
    if ctypes.util.find_library("cuda") or batcheig.gpu_count():
        pytest.skip("a driver is installed")
    assert_diagnosed(tmp_path, "no NVIDIA driver is installed", "cudaErrorInsufficientDriver")


@needs_cuda
def test_the_stub_of_the_toolkit_is_named(tmp_path: Path) -> None:
    stub = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1] / "lib64/stubs/libcuda.so"
    if not stub.exists():
        pytest.skip("the toolkit has no stub")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    assert_diagnosed(tmp_path, "the toolkit's stub", "cudaErrorStubLibrary")


@needs_cuda
def test_an_old_driver_is_named_with_its_version(tmp_path: Path) -> None:
    source = Path(__file__).with_name("old_driver.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1"], check=True)
    assert_diagnosed(tmp_path, "the driver is for CUDA 11.0, but this build needs", "cudaErrorInsufficientDriver")
