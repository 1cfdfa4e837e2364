"""What somebody does who has batcheig's packages, and nothing of this checkout in their environment."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CALLERS = ROOT / "tests/compatibility"


def attempt(*command: str | Path, folder: Path | None = None, **settings: str) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BATCHEIG_LIBRARY")}
    return subprocess.run(
        command,
        cwd=folder,
        env=environment | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def run(*command: str | Path, folder: Path | None = None, **settings: str) -> str:
    done = attempt(*command, folder=folder, **settings)
    assert done.returncode == 0, done.stdout
    return done.stdout


def configure_consumer(build: Path, **definitions: str | Path) -> list[str | Path]:
    """The command that configures tests/packaging/consumer."""
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    return ["cmake", "-G", "Ninja", "-S", ROOT / "tests/packaging/consumer", "-B", build, *options]


def assert_solves_with_batcheig(program: Path) -> None:
    output = run(program, BATCHEIG_REPORT="1")
    assert re.search("batcheig: solved [1-9]", output), f"{program.name} did not reach the library: {output}"
