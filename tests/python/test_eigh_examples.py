"""The two examples of the array interface reach their results, and draw them."""

from __future__ import annotations

import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore:::torch")]


def run_example(name: str, framework: str, folder: Path) -> Any:
    pytest.importorskip(framework)
    results = runpy.run_path(str(Path(__file__).parents[2] / "examples" / name))["main"](str(folder / "plot.png"))
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    return results


def test_torch_fits_silicon(tmp_path: Path) -> None:
    before, after = run_example("fit_silicon_torch.py", "torch", tmp_path)
    assert after < 0.4 < before / 2


def test_jax_finds_the_antiferromagnet_and_its_slope(tmp_path: Path) -> None:
    u, moments, slopes = map(np.asarray, run_example("hubbard_jax.py", "jax", tmp_path))
    assert abs(moments[u < 1.5]).max() < 1e-4
    assert moments[-1] > 0.7
    np.testing.assert_allclose(slopes[u > 3][:-1], np.gradient(moments, u)[u > 3][:-1], rtol=0.01)
