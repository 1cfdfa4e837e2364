from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
sys.path.insert(0, str(EXAMPLES))


@pytest.fixture
def run_example() -> Callable[..., str]:
    """Runs an example as a user does, and returns what it prints."""

    def run(name: str, *arguments: str) -> str:
        return subprocess.check_output([sys.executable, EXAMPLES / f"{name}.py", *arguments], text=True)

    return run
