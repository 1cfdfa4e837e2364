"""The wheel beside the other BLAS and OpenMP runtimes that a Python program loads."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from outsider import run

PROGRAM = Path(__file__).with_name("neighbours.py")


@pytest.mark.parametrize("settings", [{}, {"OMP_PROC_BIND": "true"}], ids=["unpinned", "pinned"])
@pytest.mark.parametrize(
    ("environment", "neighbours", "blas"),
    [
        ("pip", ["numpy", "torch"], "libscipy_openblas"),
        ("conda-openblas", ["numpy"], "libopenblas"),
        ("conda-mkl", ["numpy"], "libmkl_rt"),
        ("conda-mkl", ["torch"], "libmkl_rt"),
    ],
    ids=["pip's NumPy and PyTorch", "conda's OpenBLAS", "conda's MKL", "conda's PyTorch"],
)
def test_either_order_of_import_leaves_all_their_threads(
    python_of: Callable[[str], Path], environment: str, neighbours: list[str], blas: str, settings: dict[str, str]
) -> None:
    def threads_after(*modules: str) -> Any:
        output = run(python_of(environment), PROGRAM, *modules, BATCHEIG_BACKEND="cpu", **settings)
        return json.loads(output)  # A warning of any library spoils this.

    alone = threads_after(*neighbours)
    assert any(name.startswith(blas) for name in alone["theirs"])
    cores = sorted(os.sched_getaffinity(0))
    expected = {"theirs": alone["theirs"], "our cores": cores if len(cores) > 1 else []}
    assert threads_after("batcheig", *neighbours) == expected
    assert threads_after(*neighbours, "batcheig") == expected


@pytest.mark.parametrize("environment", ["pip", "conda-openblas", "conda-mkl"])
def test_the_drop_in_serves_scipy(python_of: Callable[[str], Path], environment: str) -> None:
    python = python_of(environment)
    command = [python.with_name("batcheig"), "run", python, "-c"]
    program = """
import numpy as np, scipy.linalg
assert np.allclose(scipy.linalg.eigh([[2, -1], [-1, 2]], [[4, 1], [1, 4]])[0], [0.2, 1])"""
    assert "solved 1 problems (1 cpu" in run(*command, program, BATCHEIG_BACKEND="cpu", BATCHEIG_REPORT="1")
