"""examples/gpaw_style.py finds the bands that its model has in closed form, in GPAW's layout."""

from __future__ import annotations

import runpy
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
