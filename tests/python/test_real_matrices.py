"""Problems recorded from Quantum ESPRESSO and GPAW; data/README.md describes them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pytest

from batcheig import Solver
from problems import assert_eigenpairs

SETS = ["qe-ni-ragged", "qe-pt4-kramers", "qe-si64-gamma", "gpaw-na-illcond", "gpaw-pt-graded"]


@pytest.mark.parametrize("name", SETS)
def test_the_occupied_bands_pass_the_gates(solver: Solver, name: str) -> None:
    with np.load(Path(__file__).with_name("data") / f"{name}.npz") as data:
        count, bands = int(data["count"]), int(data["bands"])
        a, b, spectra = ([data[f"{field}{k}"] for k in range(count)] for field in "abw")

    result = solver.solve_batch(a, b, subset_by_index=(0, bands - 1))

    for k in range(count):
        assert result.values[k].shape == (bands,)
        assert_eigenpairs(a[k], b[k], result.values[k], result.vectors[k], spectrum=spectra[k])
