"""Who gets a call, and what the report says of it. The program's own LAPACK is a mock that names itself."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from preload import DROP_IN_PATH, calls, preloaded, python, solved

HERE = Path(__file__).parent
LARGE = 512  # Above the threshold of dsyevd on one thread.
NOTHING_SOLVED = "batcheig: solved 0 problems (0 cpu, 0 cuda)\n"


@pytest.fixture(scope="module")
def modules(tmp_path_factory: pytest.TempPathFactory) -> str:
    """The start of a script. It loads each caller as Python loads a module, so that RTLD_NEXT finds no LAPACK."""
    folder = tmp_path_factory.mktemp("modules")
    script = "import ctypes, os, sys\nfrom ctypes import c_double\n"
    changes = {"frugal": {}, "greedy": {"WORKSPACE": 5000}, "wide": {"INTEGER": "long"}, "mkl": {"MKL_THREADS": 2}}
    for name, change in changes.items():
        macros = {"NAME": f'"{name}"', "INTEGER": "int", "WORKSPACE": 1} | change
        compiler = ["cc", "-shared", "-fPIC", *(f"-D{macro}={value}" for macro, value in macros.items())]
        lapack, caller = folder / f"lib{name}.so", folder / f"{name}.so"
        subprocess.run([*compiler, HERE / "mock_lapack.c", "-o", lapack], check=True)
        subprocess.run([*compiler, HERE / "mock_caller.c", lapack, "-o", caller], check=True)
        script += f"{name} = ctypes.CDLL('{caller}')\n"
    return script + "def solve(module, n, lda=None, first=1): module.solve(n, lda or n, c_double(first))\n"


def run(script: str, backend: str = "auto", **settings: str) -> tuple[list[str], str]:
    output, errors = python(script, BATCHEIG_BACKEND=backend, CUDA_VISIBLE_DEVICES="", **settings)
    return output.splitlines(), errors


def test_a_small_call_goes_to_the_callers_own_lapack(modules: str) -> None:
    lines, errors = run(modules + "for module in greedy, frugal, wide, greedy: solve(module, 2)")
    assert lines[::2] == ["greedy: dsyevd", "frugal: dsyevd", "wide: dsyevd", "greedy: dsyevd"]
    assert errors.startswith(NOTHING_SOLVED)


@pytest.mark.parametrize("module", ["frugal", "wide"])
@pytest.mark.parametrize(("backend", "n"), [("auto", LARGE), ("cpu", 2)])
def test_a_large_call_is_served_and_so_is_any_for_a_named_backend(
    modules: str, module: str, backend: str, n: int
) -> None:
    lines, errors = run(modules + f"solve({module}, {n})", backend)
    assert (lines, solved(errors)) == (["info 0, lowest 1"], 1)


@pytest.mark.parametrize(
    ("module", "threads", "served"),
    [("frugal", "1", [40, 64, 200, LARGE]), ("frugal", "2", [40, 64, 200]), ("mkl", "1", [64])],
)
def test_the_orders_served_depend_on_the_lapack_and_its_threads(
    modules: str, module: str, threads: str, served: list[int]
) -> None:
    _, errors = run(modules + f"for n in 16, 40, 64, 200, {LARGE}: solve({module}, n)", OMP_NUM_THREADS=threads)
    assert list(map(int, re.findall(r"n = (\d+) .* served", errors))) == served


def test_a_call_is_served_if_the_program_has_no_lapack(tmp_path: Path) -> None:
    caller = tmp_path / "caller.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-DINTEGER=int", HERE / "mock_caller.c", "-o", caller], check=True)
    lines, _ = run(f"from ctypes import *\nfor lda in 2, 1: CDLL('{caller}').solve(2, lda, c_double(1))")
    complaint = " ** On entry to DSYEVD parameter number  5 had an illegal value"
    assert lines == ["info 0, lowest 1", complaint, "info -5, lowest 0"]


@pytest.mark.parametrize("mistake", ["lda=1", "first=float('nan')"])
def test_bad_input_is_left_to_the_programs_lapack(modules: str, mistake: str) -> None:
    lines, errors = run(modules + f"solve(frugal, {LARGE}, {mistake})")
    assert (lines[0], solved(errors)) == ("frugal: dsyevd", 0)


def test_a_named_backend_complains_to_the_callers_own_xerbla(modules: str) -> None:
    lines, _ = run(modules + "for module in greedy, frugal, wide: solve(module, 2, lda=1)", "cpu")
    assert lines[::2] == [f"{name}: xerbla DSYEVD 5" for name in ("greedy", "frugal", "wide")]
    assert lines[1::2] == ["info -5, lowest 0"] * 3


@pytest.mark.parametrize("backend", ["auto", "cpu"])
def test_a_query_returns_the_larger_answer(modules: str, backend: str) -> None:
    lines, errors = run(modules + "frugal.query(10); wide.query(10); greedy.query(10); greedy.query(100)", backend)
    answers = [(261, 53), (261, 53), (5000, 5000), (20601, 5000)]
    assert lines[1::2] == [f"info 0, work {work}, iwork {iwork}" for work, iwork in answers]
    assert errors == NOTHING_SOLVED


def test_without_its_solver_the_drop_in_says_so_once_and_passes_on(modules: str, tmp_path: Path) -> None:
    alone = shutil.copy(DROP_IN_PATH, tmp_path)
    lines, errors = run(modules + f"solve(frugal, {LARGE}); solve(frugal, {LARGE})", LD_PRELOAD=alone)
    assert lines[::2] == ["frugal: dsyevd"] * 2
    assert errors.count("cannot load its solver") == 1


def test_the_solver_comes_with_the_first_call_served_and_brings_no_runtime(modules: str) -> None:
    script = f"""
for n in 2, {LARGE}:
    solve(frugal, n)
    print(*{{line.split("/")[-1].split(".")[0] for line in open("/proc/self/maps") if ".so" in line}}, file=sys.stderr)
"""
    before, after = (set(line.split()) for line in run(modules + script, BATCHEIG_REPORT="")[1].splitlines())
    plain = set(run(modules + script, LD_PRELOAD="")[1].split())
    assert before - plain == {"libbatcheig_lapack"}
    assert after - before - {"libgcc_s", "libcuda"} == {"libbatcheig_lapack_solver"}


def test_the_report_lists_the_calls_by_order(modules: str) -> None:
    _, errors = run(modules + f"for n in 4, 7, 5, 8, {LARGE}: solve(frugal, n)")
    assert [" ".join(line.split()[1:]) for line in re.sub(r"\d+\.\d+", "T", errors).splitlines()] == [
        "solved 1 problems (1 cpu, 0 cuda)",
        "passed on 4 calls to the program's own LAPACK",
        "DSYEVD n = 4 to 7 3 calls T s passed on",
        "DSYEVD n = 8 1 calls T s passed on",
        f"DSYEVD n = {LARGE} 1 calls T s served",
        "these calls took T s, summed over threads, in a run of T s",
    ]
    in_calls, in_all = map(float, re.findall(r"\d+\.\d+", errors)[-2:])
    assert 0 < in_calls < in_all


@pytest.mark.parametrize(("setting", "report"), [("1", NOTHING_SOLVED), ("0", ""), ("", "")])
def test_the_report_comes_once_even_without_a_call(setting: str, report: str) -> None:
    assert preloaded("bash", "-c", "(:); (:); :", BATCHEIG_REPORT=setting)[1] == report


def test_a_forked_child_reports_only_its_own_calls(modules: str) -> None:
    _, errors = run(modules + "solve(frugal, 2); solve(frugal, 2); os.wait() if os.fork() else solve(frugal, 2)")
    assert re.findall(r"passed on (\d+) calls", errors) == ["1", "2"]
    assert calls(errors, "passed on") == {"dsyevd": 3}


def test_a_program_that_also_calls_batcheig_gets_one_line(modules: str) -> None:
    script = "import batcheig, numpy; batcheig.solve_batch(numpy.ones((2, 1, 1))); solve(frugal, 2)"
    assert re.findall(r"solved \d+", run(modules + script, "cpu")[1]) == ["solved 3"]
