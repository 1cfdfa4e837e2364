"""Runs or compiles every fenced block of README.md, CONTRIBUTING.md, CHANGELOG.md and docs/*.md.

The Python package is the one that this interpreter imports. The other languages use build/, installed as a user would.

python            Is run. A block with an import starts a program, and the blocks without one continue it. A program
                  runs under mpirun if it imports mpi4py, and on the emulated GPU if it imports cupy. It is skipped
                  if it imports a package of OPTIONAL that is missing. It may import the modules in examples/.
cpp, c, fortran   A whole program is compiled and run, under mpirun if it uses MPI. Any other block is compiled as the
                  body of a function or, if it is a Fortran subroutine, as part of a module.
cmake             Is configured in a project that has the program my_code.
sh                Its syntax is checked, and the scripts that it names must exist.
text, or none     Is not code.

Names that a page uses without defining them go into context/PAGE.py, .hpp, .h or .f90. All pages share
context/manual.*. A comment on the line before a block asks for more:

<!-- test: output -->      This block is what the one before it prints.
<!-- test: run -->         Run this shell block, in an empty folder, with `python` and `batcheig` on the PATH.
<!-- test: file NAME -->   Save this block as NAME, for the later blocks of the page.
<!-- test: with CODE -->   Put this line of code before the block.
"""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from snippets import ALL, ROOT, Snippet, in_language, python_programs

BUILD = ROOT / "build"
OPTIONAL = {"ase", "gpaw", "jax", "mpi4py", "phonopy", "sisl", "torch"}

MPIRUN = ["mpirun", "-n", "2"]
# They let Open MPI run as root and on fewer cores than ranks, and skip its search for a network.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}

# A fragment often ends on a result that it does not use.
WARNINGS = ["-Wall", "-Werror", "-Wno-unused"]
COMPILERS = {
    "cpp": ["mpicxx", "-std=c++20", "-DOMPI_SKIP_MPICXX", *WARNINGS],
    "c": ["mpicc", "-std=c99", *WARNINGS],
    "fortran": ["mpifort", "-fopenacc", "-ffree-line-length-none"],
}
SUFFIXES = {"cpp": ".cpp", "c": ".c", "fortran": ".f90"}
LIBRARIES = {"cpp": "batcheig-mpi", "c": "batcheig-mpi", "fortran": "batcheig-fortran"}

EMULATED_CUPY = "import sys, emulated_cupy\nsys.modules['cupy'] = emulated_cupy\n"


def each(snippets: list[Snippet]):
    return pytest.mark.parametrize("snippet", snippets, ids=[snippet.name for snippet in snippets])


def run(*command: str | Path, folder: Path, **settings: str) -> str:
    environment = os.environ | MPI_SETTINGS | settings
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_snippet(snippet: Snippet, *command: str | Path, folder: Path, **settings: str) -> None:
    for name, text in snippet.files.items():
        (folder / name).write_text(text)
    printed = run(*command, folder=folder, **settings)
    if snippet.output:
        assert printed == snippet.output


def prepended(variable: str, *folders: Path) -> dict[str, str]:
    return {variable: os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))}


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder, folder=folder)
    return folder


@pytest.fixture(scope="session")
def installed(prefix: Path) -> dict[str, str]:
    """The environment in which the installed libraries are found."""
    libraries = next(prefix.glob("**/pkgconfig")).parent
    return prepended("PKG_CONFIG_PATH", libraries / "pkgconfig") | prepended("LD_LIBRARY_PATH", libraries)


def test_every_block_is_in_a_language_that_is_tested():
    known = {"python", "cmake", "sh", "text", "", *COMPILERS}
    assert [snippet.name for snippet in ALL if snippet.language not in known] == []


@each(python_programs())
def test_python(snippet: Snippet, tmp_path: Path):
    compile(snippet.code, snippet.name, "exec")
    for package in OPTIONAL.intersection(snippet.imports):
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"no {package}")

    source = snippet.context(".py") + snippet.code
    settings = prepended("PYTHONPATH", ROOT / "examples", ROOT / "tests/python")
    if "cupy" in snippet.imports:
        source = EMULATED_CUPY + source
        settings["BATCHEIG_LIBRARY"] = str(BUILD / "lib/libbatcheig_emulated.so")
    (tmp_path / "snippet.py").write_text(source)
    # With -m mpi4py, an exception on one rank ends them all.
    python = [*MPIRUN, sys.executable, "-m", "mpi4py"] if "mpi4py" in snippet.imports else [sys.executable]
    run_snippet(snippet, *python, "snippet.py", folder=tmp_path, **settings)


def in_a_function(snippet: Snippet) -> str:
    if snippet.language == "fortran":
        is_procedure = re.match(r"subroutine\b", snippet.code)
        body = snippet.code if is_procedure else f"subroutine snippet()\n{snippet.code}end subroutine\n"
        return f"module page\nuse batcheig\n{snippet.context('.f90')}contains\n{body}end module\n"
    include = re.compile(r"^#include.*\n", re.MULTILINE)
    context = snippet.context(".hpp" if snippet.language == "cpp" else ".h")
    return (
        f"{''.join(include.findall(snippet.code))}{context}void snippet(void) {{\n{include.sub('', snippet.code)}}}\n"
    )


@each(in_language(*COMPILERS))
def test_compiled(snippet: Snippet, installed: dict[str, str], tmp_path: Path):
    source = tmp_path / f"snippet{SUFFIXES[snippet.language]}"
    compiler = [*COMPILERS[snippet.language], source]
    flags = run("pkg-config", "--cflags", "--libs", LIBRARIES[snippet.language], folder=tmp_path, **installed).split()

    if re.search(r"^(int main\(|program )", snippet.code, re.MULTILINE):
        source.write_text(snippet.code)
        run(*compiler, *flags, "-o", "snippet", folder=tmp_path, **installed)
        launcher = MPIRUN if "mpi_init" in snippet.code.lower() else []
        run_snippet(snippet, *launcher, "./snippet", folder=tmp_path, **installed)
    else:
        assert not snippet.output, "only a whole program prints"
        source.write_text(in_a_function(snippet))
        run(*compiler, "-fsyntax-only", *flags, folder=tmp_path)


@each(in_language("cmake"))
def test_cmake(snippet: Snippet, prefix: Path, tmp_path: Path):
    languages = "C CXX Fortran" if "fortran" in snippet.code else "C CXX"
    project = f"cmake_minimum_required(VERSION 3.22)\nproject(mine {languages})\nadd_executable(my_code main.cpp)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + snippet.code)
    (tmp_path / "main.cpp").touch()
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DFETCHCONTENT_SOURCE_DIR_BATCHEIG={ROOT}", "-DBATCHEIG_CUDA=OFF"]
    run("cmake", "-G", "Ninja", "-S", ".", "-B", "build", *options, folder=tmp_path)


@each(in_language("sh"))
def test_shell(snippet: Snippet, request: pytest.FixtureRequest, tmp_path: Path):
    run("bash", "-n", "-c", snippet.code, folder=tmp_path)
    assert [path for path in re.findall(r"\bscripts/[\w.-]*\w", snippet.code) if not (ROOT / path).exists()] == []
    if not snippet.is_marked_to_run:
        assert not snippet.output, "only a block that is run prints"
        return

    commands = tmp_path / ".bin"
    commands.mkdir()
    for name, arguments in {"python": "", "batcheig": "-m batcheig"}.items():
        (commands / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        (commands / name).chmod(0o755)
    settings = request.getfixturevalue("installed") | prepended("PATH", commands)
    run_snippet(snippet, "bash", "-euo", "pipefail", "-c", snippet.code, folder=tmp_path, **settings)
