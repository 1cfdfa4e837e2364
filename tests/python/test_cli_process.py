"""The `batcheig` command as a process whose streams, library or Matplotlib are out of order."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import batcheig

pytestmark = pytest.mark.once

COMMAND = ["-m", "batcheig"]
SOLVE = [*COMMAND, "solve", ".", "-o", "out.npz"]


@pytest.fixture(autouse=True)
def _folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(Path(batcheig.__file__).parents[1]))
    monkeypatch.setenv("BATCHEIG_LIBRARY", str(Path(batcheig._library.LIBRARY_PATH).absolute()))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.chdir(tmp_path)
    np.save("k.A.npy", np.diag([2.0, 4.0]))
    np.save("k.B.npy", 2 * np.eye(2))


def python(arguments: list[str], redirection: str = "", **settings: str) -> subprocess.CompletedProcess[str]:
    """The redirection is the shell's, in which descriptor 0 is a pipe that nobody reads."""
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, *arguments]
    environment: Any = {**os.environ, **settings}
    with os.fdopen(writer, "wb") as pipe:
        return subprocess.run(command, stdin=pipe, capture_output=True, text=True, timeout=120, env=environment)


def assert_refused(run: subprocess.CompletedProcess[str], message: str) -> None:
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1), run.stderr
    assert run.stderr.startswith(f"batcheig: {message}")


def assert_written(name: str = "out.npz") -> None:
    with np.load(name) as out:
        np.testing.assert_allclose(out["values"][0], [1, 2])


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "2>&0"])
def test_the_results_do_not_depend_on_stderr(redirection: str) -> None:
    np.save("l.A.npy", np.full((1, 1), np.nan))  # For a remark and a failure, beside the progress.
    run = python(SOLVE, redirection)
    assert run.returncode == 1
    assert run.stdout.startswith("solved 1 of 2 problems")
    assert_written()
    assert python([*SOLVE, "--bad"], redirection).returncode == 2


def test_what_a_library_prints_to_a_closed_stderr_stays_out_of_the_output() -> None:
    script = "import os, sys, batcheig.cli; os.fsync = lambda _: os.write(2, b'noise'); sys.exit(batcheig.cli.main())"
    assert python(["-c", script, *SOLVE[2:]], "2>&-").returncode == 0
    assert b"noise" not in Path("out.npz").read_bytes()


@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space left"), (">&0", "Broken pipe")])
def test_a_stdout_that_fails_is_named(redirection: str, cause: str) -> None:
    message = f"stdout: cannot be written: {cause}"
    assert_refused(python([*COMMAND, "info"], redirection), message)
    assert_refused(python([*COMMAND, "--help"], redirection, PYTHONUNBUFFERED="1"), message)
    run = python(SOLVE, redirection)
    run.stderr = run.stderr.removeprefix("solved 1/1 problems\n")
    assert_refused(run, message)
    assert_written()


def test_a_name_that_stdout_cannot_encode_is_named() -> None:
    run = python([*SOLVE, "-o", "\u0393.npz"], PYTHONIOENCODING="ascii")
    run.stderr = run.stderr.removeprefix("solved 1/1 problems\n")
    assert_refused(run, "stdout: cannot encode '\\u0393' in ascii")
    assert_written("\u0393.npz")


def test_a_missing_library_ends_the_command_but_not_an_import() -> None:
    Path("bin").mkdir()
    Path("bin/batcheig").write_text("from batcheig.cli import main; main()")  # As pip writes it.
    for command in COMMAND, ["bin/batcheig"]:
        assert_refused(python([*command, "info"], BATCHEIG_LIBRARY="absent.so"), "cannot use absent.so")

    Path("program").mkdir()
    Path("program/__init__.py").write_text("try: import batcheig\nexcept ImportError: raise SystemExit(7)")
    for command in ["-m", "program", "batcheig"], ["-c", "import program"]:
        assert python(command, BATCHEIG_LIBRARY="absent.so").returncode == 7


def test_an_absent_backend_of_matplotlib_is_named() -> None:
    pytest.importorskip("matplotlib")
    assert_refused(python([*SOLVE, "--plot"], MPLBACKEND="absent"), "out.png: Matplotlib cannot draw it")
    script = (
        "import sys, batcheig.cli; sys.modules['matplotlib.backends.backend_pdf'] = None; exit(batcheig.cli.main())"
    )
    assert_refused(python(["-c", script, *SOLVE[2:], "--plot", "k.pdf"]), "k.pdf: Matplotlib cannot draw it")
