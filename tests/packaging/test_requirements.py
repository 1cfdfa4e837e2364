"""A build that lacks something says what to install, and the demo installs no more than it needs."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import pytest
from outsider import ROOT, attempt, run

LEAST = ["BATCHEIG_CUDA=OFF", "BATCHEIG_MPI=OFF", "BATCHEIG_FORTRAN=OFF", "BATCHEIG_BUILD_PROGRAMS=OFF"]
# CMake then looks for that kind of file in a folder that does not exist.
NO_HEADERS = ["CMAKE_FIND_ROOT_PATH=/nonexistent", "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
NO_LIBRARIES = ["CMAKE_FIND_ROOT_PATH=/nonexistent", "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"]


def configure(build: Path, *definitions: str) -> list[str | Path]:
    options = [f"-D{definition}" for definition in [*LEAST, *definitions]]
    forget = ["-U*FIND_ROOT*", "-U*BLA*", "-U*LAPACK*"]
    return ["cmake", "-G", "Ninja", "-S", ROOT, "-B", build, *forget, *options]


def complaint_of(command: list[str | Path], **settings: str) -> str:
    done = attempt(*command, **settings)
    assert done.returncode != 0
    return " ".join(done.stdout.split())


def write_program(path: Path, script: str) -> Path:
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("compiler", "advice"),
    [
        ("exit 127", "needs a C++ compiler. Debian, Ubuntu: apt install g++"),
        ('exec c++ "$@" -std=c++17', "needs a C++20 compiler"),
        ('case "$*" in *openmp*) exit 1;; esac; exec c++ "$@"', "apt install libomp-dev"),
    ],
    ids=["broken", "too old", "without OpenMP"],
)
def test_a_compiler_that_falls_short_is_named_until_it_is_mended(tmp_path: Path, compiler: str, advice: str) -> None:
    path = write_program(tmp_path / "c++", compiler)
    assert advice in complaint_of(configure(tmp_path / "build"), CXX=str(path))
    write_program(path, 'exec c++ "$@"')
    run(*configure(tmp_path / "build"), CXX=str(path))


@pytest.fixture(scope="module")
def build(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One folder for the tests below, so that CMake examines the compilers once."""
    return tmp_path_factory.mktemp("build")


@pytest.mark.parametrize(
    ("definitions", "settings", "advice"),
    [
        (NO_HEADERS, {}, "lapacke.h. Debian, Ubuntu: apt install libopenblas-dev liblapacke-dev"),
        (NO_LIBRARIES, {}, "needs LAPACK. Debian, Ubuntu: apt install libopenblas-dev"),
        ([*NO_LIBRARIES, "BLA_VENDOR=Intel10_64lp_seq"], {}, "the LAPACK that BLA_VENDOR names"),
        (["BATCHEIG_MPI=ON", "CMAKE_DISABLE_FIND_PACKAGE_MPI=ON"], {}, "apt install libopenmpi-dev"),
        (["BATCHEIG_FORTRAN=ON"], {"FC": "no-such-compiler"}, "apt install gfortran"),
    ],
    ids=["LAPACK's headers", "LAPACK", "a named LAPACK", "MPI", "Fortran"],
)
def test_a_missing_package_is_named(build: Path, definitions: list[str], settings: dict[str, str], advice: str) -> None:
    assert advice in complaint_of(configure(build, *definitions), **settings)


def test_a_missing_cuda_toolkit_is_named(build: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("CUDACXX", raising=False)
    no_programs = ["CMAKE_FIND_ROOT_PATH=/nonexistent", "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY"]
    tools = [f"CMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
    assert "CUDA toolkit, 12.5 or later" in complaint_of(configure(build, "BATCHEIG_CUDA=ON", *no_programs, *tools))


def test_the_demo_installs_only_a_compiler_and_lapack(tmp_path: Path) -> None:
    write_program(tmp_path / "dpkg-query", "exit 1")
    write_program(tmp_path / "sudo", 'exec "$@"')
    write_program(tmp_path / "apt-get", "exit 0")
    write_program(tmp_path / "cmake", "exit 1")  # It need not get any further.
    output = attempt(ROOT / "scripts/demo", PATH=f"{tmp_path}:{os.environ['PATH']}").stdout
    assert output.splitlines()[0] == "Installing cmake g++ liblapacke-dev libopenblas-dev ninja-build"
