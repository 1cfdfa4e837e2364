"""`batcheig run`."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from preload import DROP_IN_PATH, LIBRARY, solved

EIGH = [sys.executable, "-c", "import numpy; print(*numpy.linalg.eigvalsh([[2, 1], [1, 2]]).round(9))"]


def run(*arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"BATCHEIG_BACKEND": "cpu"} | settings
    command = [sys.executable, "-m", "batcheig", "run", *arguments]
    return subprocess.run(command, input="typed", env=environment, capture_output=True, text=True, check=False)


def test_the_program_solves_with_batcheig_and_reports_once() -> None:
    done = run(*EIGH, BATCHEIG_REPORT="1")
    assert (done.returncode, done.stdout) == (0, "1.0 3.0\n")
    assert (done.stderr.count("batcheig: solved"), solved(done.stderr)) == (1, 1)


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_the_program_gets_its_arguments_and_input_and_gives_its_status(separator: list[str]) -> None:
    done = run(*separator, "sh", "-c", 'printf "<%s>" "$@"; cat; exit 7', "sh", "-h", "--", "a b", "", "--version")
    assert (done.returncode, done.stdout, done.stderr) == (7, "<-h><--><a b><><--version>typed", "")


def test_the_program_does_not_inherit_pythons_ignored_signals() -> None:
    assert run("sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


def test_what_was_preloaded_stays() -> None:
    assert run("printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6").stdout == f"{DROP_IN_PATH}:libm.so.6\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [([], 2, "run needs a program"), (["no-such-program"], 127, "cannot run no-such"), ([__file__], 126, "cannot run")],
)
def test_a_program_that_cannot_start_gets_one_line(arguments: list[str], status: int, message: str) -> None:
    done = run(*arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1)
    assert done.stderr.startswith(f"batcheig: {message}")


def library_in(folder: Path) -> str:
    folder.mkdir()
    for library in LIBRARY, DROP_IN_PATH:
        (folder / library.name).symlink_to(library)
    return str(folder / LIBRARY.name)


def test_the_library_may_lie_in_a_folder_with_a_space(tmp_path: Path) -> None:
    assert solved(run(*EIGH, BATCHEIG_LIBRARY=library_in(tmp_path / "my files"), BATCHEIG_REPORT="1").stderr) == 1


def test_a_drop_in_that_cannot_be_preloaded_is_refused(tmp_path: Path) -> None:
    for library, cause in [(library_in(tmp_path / "a:b"), "colon"), (shutil.copy(LIBRARY, tmp_path), "is missing")]:
        done = run("true", BATCHEIG_LIBRARY=library)
        assert done.returncode == 2
        assert cause in done.stderr
