"""examples/gpaw_style.py finds the bands that its model has in closed form, and can stand in for GPAW's solver."""

from __future__ import annotations

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from libraries import open_library
from problems import assert_eigenpairs, random_stacks

EXAMPLE = Path(__file__).parents[2] / "examples/gpaw_style.py"


@pytest.mark.parametrize("xp", ["numpy", "cupy"])
def test_the_bands_match_the_closed_form(xp: str, monkeypatch: pytest.MonkeyPatch) -> None:
    module = np if xp == "numpy" else open_library(xp, monkeypatch).module
    band_error, electron_error = runpy.run_path(str(EXAMPLE))["calculate"](module, cells=2, kpts=2)
    assert band_error < 1e-12
    assert electron_error < 1e-12


def test_the_coefficients_are_the_conjugate_transpose_of_the_vectors(rng: np.random.Generator) -> None:
    h, s = random_stacks(rng, 2, 5)
    energies, coefficients = runpy.run_path(str(EXAMPLE))["solve"](h[None], s, 3)
    assert coefficients.flags.c_contiguous  # GPAW's C code takes that for granted.
    for k in range(2):
        assert_eigenpairs(h[k], s[k], energies[0, k], coefficients[0, k].conj().T)


@pytest.mark.once
@pytest.mark.skipif(shutil.which("gpaw") is None, reason="no GPAW")
def test_gpaw_reaches_its_own_energy_and_forces() -> None:
    command = ["gpaw", "python", str(Path(__file__).with_name("gpaw_silicon.py"))]  # It may have another interpreter.
    run = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert run.returncode == 0, run.stderr
    found = json.loads(run.stdout)
    assert found["calls"] > 1
    assert np.abs(found["own"][1:]).max() > 0.1
    np.testing.assert_allclose(found["batched"], found["own"], rtol=0, atol=1e-6)
