"""For tests that need an interpreter of their own."""

from __future__ import annotations

import subprocess
import sys


def run_python(script: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300, check=False)
