"""The wheel on the oldest Python and the oldest glibc that it claims, with none of this machine's libraries."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest
from outsider import CALLERS, attempt, run

# Prints the files that the import and a solve add to the process.
NEW_FILES = """
import numpy

def files():
    return {line.split(maxsplit=5)[5].strip() for line in open("/proc/self/maps") if ".so" in line}

before = files()
import batcheig
batcheig.solve_batch([numpy.eye(200)], backend="cpu")
print(*files() - before, sep="\\n")
"""


@pytest.fixture(scope="module")
def glibc(tools: Path) -> Path:
    return tools / "x86_64-conda-linux-gnu/sysroot/lib64"


@pytest.fixture(scope="module")
def python(python_of: Callable[[str], Path], glibc: Path) -> list[str | Path]:
    """Without its cache, this dynamic linker knows none of the folders in which Debian keeps its libraries."""
    interpreter = python_of("bare")
    folders = f"{glibc}:{interpreter.parents[1]}/lib"
    return [glibc / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", folders, interpreter]


def test_the_machine_is_old_and_has_no_lapack(python: list[str | Path]) -> None:
    assert run(*python, "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))") == "glibc 2.28\n"
    for name in "libblas.so.3", "liblapack.so.3", "libopenblas.so.0":
        assert f"{name}: cannot open" in attempt(*python, "-c", f"import ctypes; ctypes.CDLL('{name}')").stdout


@pytest.mark.parametrize("caller", sorted(path.name for path in CALLERS.glob("*caller.py")))
def test_it_solves(python: list[str | Path], caller: str, tmp_path: Path) -> None:
    assert "batcheig: solved" in run(*python, shutil.copy(CALLERS / caller, tmp_path), BATCHEIG_REPORT="1")


def test_it_loads_only_its_own_libraries(python: list[str | Path], glibc: Path) -> None:
    files = [Path(line) for line in run(*python, "-c", NEW_FILES).splitlines()]
    ours = [file for file in files if file.parent != glibc and file.parent.name != "lib-dynload"]
    assert sorted(file.parent.name for file in ours if "numpy" not in file.parts) == ["batcheig", "batcheig.libs"]


def test_it_has_kernels_and_says_why_it_has_no_gpu(python: list[str | Path]) -> None:
    info = run(*python, "-m", "batcheig", "info")
    assert re.search(r"CUDA kernels +built in", info)
    assert "no NVIDIA driver is installed" in info


def test_the_drop_in_serves_numpy(python: list[str | Path]) -> None:
    program = "import numpy as np; assert np.allclose(np.linalg.eigh([[2, -1], [-1, 2]])[0], [1, 3])"
    command = [*python, "-m", "batcheig", "run", *python, "-c", program]
    assert "solved 1 problems (1 cpu" in run(*command, BATCHEIG_BACKEND="cpu", BATCHEIG_REPORT="1")


def test_mpi_is_optional_and_says_how_to_get_it(python: list[str | Path]) -> None:
    assert "BATCHEIG_MPI=ON" in attempt(*python, "-c", "import batcheig.mpi").stdout
