"""Programs that were built against release 0.1.0 run on the libraries in build/, without being rebuilt.

This builds that release from the repository's history, without CUDA.
"""

from __future__ import annotations

import shutil
from pathlib import Path

import pytest
from outsider import ROOT, assert_solves_with_batcheig, run

RELEASE = "75afb61"
PROGRAMS = ["caller.c", "caller.cpp", "caller.f90", "gpu_caller.f90", "lapack_caller.f90", "mpi_caller.c"]
LIBRARIES = ["batcheig", "batcheig_mpi", "batcheig_fortran", "batcheig_fortran_gpu", "batcheig_lapack"]


def build(sources: Path, folder: Path, *definitions: str) -> None:
    run("cmake", "-G", "Ninja", "-S", sources, "-B", folder, *(f"-D{definition}" for definition in definitions))
    run("cmake", "--build", folder, CCACHE_BASEDIR=str(sources))


@pytest.fixture(scope="module")
def machine(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Its programs/ were built against the release in prefix/, which was then moved to old/ and replaced."""
    folder = tmp_path_factory.mktemp("machine")
    sources, prefix = folder / "sources", folder / "prefix"
    run("git", "archive", "--prefix=sources/", "--output", folder / "sources.tar", RELEASE, folder=ROOT)
    run("tar", "--extract", "--file", "sources.tar", folder=folder)
    # Without optimisation, since these libraries never run.
    build(sources, sources / "build", "CMAKE_BUILD_TYPE=None", "BATCHEIG_CUDA=OFF", "BATCHEIG_BUILD_PROGRAMS=OFF")
    run("cmake", "--install", sources / "build", "--prefix", prefix)
    wanted = ["LANGUAGES=C;CXX;Fortran", "COMPONENTS=mpi", "WANTED_VERSION=0.1", f"CMAKE_PREFIX_PATH={prefix}"]
    build(sources / "tests/packaging/consumer", folder / "programs", *wanted)

    shutil.rmtree(sources / "build")
    prefix.rename(folder / "old")
    run("cmake", "--install", ROOT / "build", "--prefix", prefix)
    return folder


@pytest.mark.parametrize("source", PROGRAMS)
def test_a_built_program_runs_on_the_new_libraries(machine: Path, source: str) -> None:
    assert_solves_with_batcheig(machine / "programs" / f"{source}.out")


@pytest.mark.parametrize("name", LIBRARIES)
def test_no_symbol_of_the_release_is_gone(machine: Path, name: str) -> None:
    def exported(prefix: Path) -> set[str]:
        library = next(prefix.rglob(f"lib{name}.so.0"))
        return set(run("nm", "--dynamic", "--defined-only", "--demangle", "-j", library).splitlines())

    assert exported(machine / "old") - exported(machine / "prefix") == set()


def test_the_callers_of_the_release_are_unchanged() -> None:
    callers = [f"tests/compatibility/{source}" for source in [*PROGRAMS, "caller.py"]]
    assert run("git", "diff", RELEASE, "--", *callers, folder=ROOT) == ""
