"""What `cmake --install` makes of the build in build/."""

from __future__ import annotations

import itertools
import re
import shlex
from pathlib import Path

import pytest
from outsider import CALLERS, ROOT, assert_solves_with_batcheig, attempt, configure_consumer, run

PUBLIC_HEADERS = " ".join(header.read_text() for header in (ROOT / "include/batcheig").iterdir())
FOR_THE_OTHER_LIBRARIES = {"batcheig::c::conclude", "batcheig::c::record_current_exception", "batcheig::cpu::host_gemm"}
FOR_THE_DROP_IN = "batcheig_lapack_interface_1"
LIBRARIES = ["batcheig", "batcheig_mpi", "batcheig_fortran", "batcheig_fortran_gpu", "batcheig_lapack"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An installation that has since been moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def lib(prefix: Path) -> Path:
    return next(prefix.rglob("libbatcheig.so")).parent


def exported(library: Path) -> set[str]:
    return set(run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library).splitlines())


@pytest.mark.parametrize(
    ("language", "components", "sources"),
    [
        ("C", "mpi", "*.c"),
        ("CXX", "", "*.cpp"),
        ("Fortran", "fortran;fortran_gpu;lapack", "*.f90"),
    ],
)
def test_find_package_serves_a_project_in_one_language(
    prefix: Path, tmp_path: Path, language: str, components: str, sources: str
) -> None:
    wanted = {"LANGUAGES": language, "COMPONENTS": components, "WANTED_VERSION": "0.1"}
    run(*configure_consumer(tmp_path, CMAKE_PREFIX_PATH=prefix, CMAKE_CXX_STANDARD="11", **wanted))
    run("cmake", "--build", tmp_path)
    for source in CALLERS.glob(sources):
        assert_solves_with_batcheig(tmp_path / f"{source.name}.out")


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [
        ({"COMPONENTS": "opencl"}, "built without a component named opencl"),
        ({"COMPONENTS": "mpi", "CMAKE_DISABLE_FIND_PACKAGE_MPI": "ON"}, "mpi needs MPI, which was not found"),
        ({"WANTED_VERSION": "99"}, 'compatible with requested version "99"'),
    ],
)
def test_find_package_says_what_is_missing(
    prefix: Path, tmp_path: Path, wanted: dict[str, str], complaint: str
) -> None:
    done = attempt(*configure_consumer(tmp_path, CMAKE_PREFIX_PATH=prefix, LANGUAGES="C", **wanted))
    assert done.returncode != 0
    assert complaint in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("compiler", "source", "package"),
    [
        ("cc -std=c99", "caller.c", "batcheig"),
        ("c++ -std=c++17", "caller.cpp", "batcheig"),
        ("mpicc", "mpi_caller.c", "batcheig-mpi"),
        ("gfortran", "caller.f90", "batcheig-fortran"),
        ("gfortran", "gpu_caller.f90", "batcheig-fortran-gpu"),
        ("gfortran", "lapack_caller.f90", "batcheig-lapack"),
    ],
)
def test_pkg_config_gives_all_the_flags(lib: Path, tmp_path: Path, compiler: str, source: str, package: str) -> None:
    flags = run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=str(lib / "pkgconfig"))
    run(*compiler.split(), CALLERS / source, *shlex.split(flags), f"-Wl,-rpath,{lib}", folder=tmp_path)
    assert_solves_with_batcheig(tmp_path / "a.out")


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_has_a_version_and_no_tie_to_the_checkout(lib: Path, name: str) -> None:
    dynamic = run("readelf", "--dynamic", lib / f"lib{name}.so")
    assert f"soname: [lib{name}.so.0]" in dynamic
    assert str(ROOT) not in dynamic
    assert "not found" not in run("ldd", lib / f"lib{name}.so.0")


def test_the_c_functions_are_those_that_the_headers_declare(lib: Path) -> None:
    symbols = exported(lib / "libbatcheig.so") | exported(lib / "libbatcheig_mpi.so")
    declared = set(re.findall(r"BATCHEIG_EXPORT [^;(]*\b(batcheig_\w+)\(", PUBLIC_HEADERS))
    assert {symbol for symbol in symbols if "::" not in symbol} == declared | {FOR_THE_DROP_IN}


@pytest.mark.parametrize("name", ["batcheig", "batcheig_mpi"])
def test_every_cxx_symbol_has_a_name_from_the_headers(lib: Path, name: str) -> None:
    public_words = set(re.findall(r"\w+", PUBLIC_HEADERS))
    for symbol in exported(lib / f"lib{name}.so"):
        bare = symbol.partition("(")[0]
        while re.search(r"<[^<>]*>", bare):
            bare = re.sub(r"<[^<>]*>", "", bare)
        qualified_name = bare.split()[-1]
        if name == "batcheig" and qualified_name in {*FOR_THE_OTHER_LIBRARIES, FOR_THE_DROP_IN}:
            continue
        assert qualified_name.startswith("batcheig"), symbol
        assert set(re.findall(r"\w+", qualified_name)) <= public_words, symbol
        assert not re.search(r"::(core|Implementation|Contents|State)::", qualified_name), symbol


@pytest.mark.parametrize("name", ["batcheig_fortran", "batcheig_fortran_gpu"])
def test_the_fortran_libraries_export_only_names_of_their_own(lib: Path, name: str) -> None:
    assert [
        symbol for symbol in exported(lib / f"lib{name}.so") if not re.match(r"_*batcheig(_|::fortran::)", symbol)
    ] == []


def test_the_drop_in_exports_only_lapacks_names(lib: Path) -> None:
    families = ["ev", "evd", "evr", "evx", "gv", "gvd", "gvx", "gst"]
    names = itertools.product(["", "scipy_"], ["ssy", "dsy", "che", "zhe"], families, ["_", "_64_"])
    assert exported(lib / "libbatcheig_lapack.so") == set(map("".join, names))
    assert exported(lib / "libbatcheig_lapack_solver.so") == {FOR_THE_DROP_IN}


@pytest.mark.parametrize(("name", "besides"), [("batcheig_lapack", []), ("batcheig_lapack_solver", ["libgcc_s.so.1"])])
def test_the_drop_in_needs_the_c_library_alone(lib: Path, name: str, besides: list[str]) -> None:
    dynamic = run("readelf", "--dynamic", lib / f"lib{name}.so")
    assert "PATH)" not in dynamic
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert [library for library in needed if not re.match(r"lib(c|m|dl|rt|pthread)\.so|ld-linux", library)] == besides
