"""examples/sisl_bands.py gives what sisl itself does."""

from __future__ import annotations

import numpy as np
import pytest

sisl = pytest.importorskip("sisl")

import sisl_bands  # noqa: E402

K = np.vstack([[0, 0, 0], [1 / 3, 2 / 3, 0], np.random.default_rng(1).uniform(-1, 1, (20, 3))])


def random_model(spin: str, overlap: bool, dtype: type = np.float64):
    """It has no symmetry, so a block in the wrong cell, a transpose or the wrong sign of k changes its bands."""
    rng = np.random.default_rng(2)
    geometry = sisl.geom.diamond(atoms=sisl.Atom(6, R=[2.6, 2.6]))
    geometry.set_nsc([3, 5, 3])
    model = sisl.Hamiltonian(geometry, spin=spin, orthogonal=not overlap, dtype=dtype)
    for row in range(geometry.no):
        for column in {row, *rng.choice(geometry.no_s, 12)}:
            entry = rng.normal(size=model.shape[-1])
            if model.dkind == "c":
                entry = entry + 1j * rng.normal(size=len(entry))
            if overlap:
                entry[-1] = 1 if row == column else 0.03 * entry[-1].real
            model[row, column] = entry
    return (model + model.transpose(conjugate=True, spin=True)) / 2


@pytest.mark.parametrize("overlap", [False, True])
def test_graphene_has_sisls_bands_on_a_mesh(overlap: bool) -> None:
    model = sisl_bands.graphene(2, overlap)
    mesh = sisl.MonkhorstPack(model, [12, 9, 1], trs=False)
    np.testing.assert_allclose(sisl_bands.bands(model, mesh.k), mesh.apply.array.eigh(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("spin", ["unpolarized", "polarized", "non-colinear", "spin-orbit", "nambu"])
def test_every_kind_of_spin_has_sisls_bands_in_either_gauge(spin: str, overlap: bool, dtype: type) -> None:
    model = random_model(spin, overlap, dtype)
    for component in range(2 if spin == "polarized" else 1):
        found = sisl_bands.bands(model, K, spin=component)
        for gauge in ("lattice", "atomic"):
            own = [model.eigh(k, gauge=gauge, spin=component) for k in K]
            np.testing.assert_allclose(found, own, rtol=0, atol=1e-11)


def test_the_vectors_are_those_of_the_lattice_gauge() -> None:
    model = random_model("spin-orbit", overlap=True)
    values, vectors = sisl_bands.bands(model, K, vectors=True, subset_by_index=(2, 5))
    for k, w, v in zip(K, values, vectors):
        h, s = (matrix(k, gauge="lattice", format="array") for matrix in (model.Hk, model.Sk))
        np.testing.assert_allclose(w, model.eigh(k)[2:6], rtol=0, atol=1e-11)
        np.testing.assert_allclose(h @ v, s @ v * w, rtol=0, atol=1e-11)
        np.testing.assert_allclose(v.conj().T @ s @ v, np.eye(4), rtol=0, atol=1e-12)


def test_the_example_runs(run_example) -> None:
    assert run_example("sisl_bands", "--mesh", "5", "4").count("20 k-points, n = 2") == 2
