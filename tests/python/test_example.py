"""examples/gpaw_style.py finds the bands that its model has in closed form."""

from __future__ import annotations

import runpy
from pathlib import Path

import numpy as np
import pytest

from libraries import open_library

EXAMPLE = Path(__file__).parents[2] / "examples/gpaw_style.py"


@pytest.mark.parametrize("xp", ["numpy", "cupy"])
def test_the_bands_match_the_closed_form(xp: str, monkeypatch: pytest.MonkeyPatch) -> None:
    module = np if xp == "numpy" else open_library(xp, monkeypatch).module
    band_error, electron_error = runpy.run_path(str(EXAMPLE))["calculate"](module, cells=2, kpts=2)
    assert band_error < 1e-12
    assert electron_error < 1e-12
