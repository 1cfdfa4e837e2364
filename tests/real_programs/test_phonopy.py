"""examples/phonopy_mesh.py gives what phonopy itself does."""

from __future__ import annotations

import numpy as np
import pytest

pytest.importorskip("phonopy")

import phonopy_mesh


def assert_same_frequencies(phonon) -> np.ndarray:
    """By their signed squares, since the root magnifies the rounding of the acoustic modes at Gamma."""
    phonon.run_mesh([5, 4, 3], is_gamma_center=True)
    own, found = phonon.mesh.frequencies, phonopy_mesh.frequencies(phonon, phonon.mesh.qpoints)
    np.testing.assert_allclose(found * abs(found), own * abs(own), rtol=0, atol=1e-13 * abs(own).max() ** 2)
    return own


@pytest.mark.parametrize("cells", [1, 4])
def test_a_mesh_has_phonopys_frequencies(cells: int) -> None:
    own = assert_same_frequencies(phonopy_mesh.rock_salt(cells))
    assert own.min() > -1e-5
    assert 4 < own.max() < 8


def test_imaginary_frequencies_are_negative() -> None:
    phonon = phonopy_mesh.rock_salt(1)
    phonon.force_constants = -phonon.force_constants
    assert assert_same_frequencies(phonon).min() < -4


def test_the_unit_is_phonopys() -> None:
    phonon = phonopy_mesh.rock_salt(1)
    phonon.unit_conversion_factor = 521.47  # To wavenumbers.
    assert assert_same_frequencies(phonon).max() > 100


def test_the_non_analytical_term_is_included() -> None:
    phonon = phonopy_mesh.rock_salt(1)
    without = assert_same_frequencies(phonon)
    born = np.multiply.outer([1.1, -1.1], np.eye(3))
    phonon.nac_params = {"born": born, "dielectric": 2.4 * np.eye(3), "factor": 14.4}
    assert assert_same_frequencies(phonon).max() > without.max() + 0.5


def test_the_example_runs(run_example) -> None:
    assert "n = 12" in run_example("phonopy_mesh", "--cells", "2", "--mesh", "4")
