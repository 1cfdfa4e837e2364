"""Runs a program with the drop-in preloaded, and reads its report.

BATCHEIG_LIBRARY names the library that does the solving, and the drop-in lies beside it.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

LIBRARY = Path(os.environ["BATCHEIG_LIBRARY"]).absolute()
DROP_IN_PATH = LIBRARY.with_name("libbatcheig_lapack.so")


def preloaded(*command: str | Path, folder: Path | None = None, text: str = "", **settings: str) -> tuple[str, str]:
    """What the command prints to its two streams."""
    defaults = {
        "LD_PRELOAD": str(DROP_IN_PATH),
        "BATCHEIG_REPORT": "1",
        "OMP_NUM_THREADS": "1",
        "BATCHEIG_BACKEND": os.environ.get("BATCHEIG_BACKEND", "cpu"),
    }
    environment = os.environ | defaults | settings
    done = subprocess.run(command, input=text, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, done.stderr


def python(script: str, **settings: str) -> tuple[str, str]:
    return preloaded(sys.executable, "-c", script, **settings)


def solved(errors: str) -> int:
    return sum(map(int, re.findall(r"batcheig: solved (\d+) problem", errors)))


def calls(errors: str, destination: str) -> Counter[str]:
    """How many calls of each routine were "served", or "passed on"."""
    counts: Counter[str] = Counter()
    for routine, count in re.findall(rf"batcheig: +(\w+) +n = .* (\d+) calls .* {destination}$", errors, re.MULTILINE):
        counts[routine.lower()] += int(count)
    return counts
