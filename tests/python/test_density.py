"""`density_matrix` and `bands` give the same answers in every array library."""

from __future__ import annotations

import tracemalloc
from typing import Any

import numpy as np
import pytest
import scipy.linalg
from scipy.special import expit

import batcheig
from batcheig._arrays import mesh
from libraries import Library
from models import DIRAC_POINT, EVERY_LIBRARY, GRAPHENE_CELLS, graphene, open_any, padded, stacks, with_spectrum
from problems import Array


@pytest.fixture(params=EVERY_LIBRARY)
def library(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_any(request.param, monkeypatch)


def diagonal(levels: Any, dtype: Any = float) -> Array:
    values = np.array(levels, dtype)
    return values[..., None] * np.eye(values.shape[-1], dtype=dtype)


@pytest.mark.parametrize("kt", [0.0, 0.1])
def test_each_group_holds_its_electrons(library: Library, rng: np.random.Generator, kt: float) -> None:
    sizes, weights, electrons = np.array([[5], [3]]), np.array([0.5, 0.3, 0.2]), np.array([2.6, 1.05])
    a, b = stacks(rng, (2, 3), 5)
    given = [library.put(padded(x, sizes)) for x in (a, b)]
    result = batcheig.density_matrix(*given, electrons=library.put(electrons), kt=kt, weights=weights, sizes=sizes)
    d = batcheig.Density(*library.fetch(list(result), like=given[0]))
    np.testing.assert_allclose(d.occupations.sum(-1) @ weights, electrons, rtol=1e-14)
    for group, k in np.ndindex(2, 3):
        n = sizes[group, 0]
        w, x = scipy.linalg.eigh(a[group, k, :n, :n], b[group, k, :n, :n])
        f, offsets = d.occupations[group, k, :n], w - d.mu[group]
        expected = expit(-offsets / kt) if kt else np.where(abs(offsets) < 1e-12, f, offsets < 0)
        np.testing.assert_allclose(f, expected, atol=1e-13)
        np.testing.assert_allclose(d.density[group, k], np.pad(x * f @ x.conj().T, (0, 5 - n)), atol=1e-13)
        np.testing.assert_allclose(d.energy_density[group, k], np.pad(x * f * w @ x.conj().T, (0, 5 - n)), atol=1e-13)

    if kt:
        again = batcheig.density_matrix(*given, mu=result.mu, kt=library.put(np.array(kt)), sizes=sizes)
        np.testing.assert_allclose(library.get(again.density), d.density, atol=1e-13)


@pytest.mark.parametrize("kt", [0.0, 1e-9])
def test_a_multiplet_at_the_fermi_level_is_filled_evenly(rng: np.random.Generator, kt: float) -> None:
    a, b = with_spectrum(rng, [[-1, 0.5, 0.5, 2], [0.5, 1, 3, 4]])
    expected = np.array([[1, 1 / 3, 1 / 3, 0], [1 / 3, 0, 0, 0]])
    d = batcheig.density_matrix(a, b, electrons=2, kt=kt)
    np.testing.assert_allclose(d.occupations, expected, atol=1e-5 if kt else 1e-15)
    assert d.mu == pytest.approx(0.5)
    np.testing.assert_allclose(batcheig.density_matrix(a, b, mu=0.5).occupations, np.where(expected % 1, 0.5, expected))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kt", [0.0, 1e-25, 1e-4, 0.02])
def test_mu_balances_the_tails_in_a_gap_whatever_the_weights_round_to(dtype: Any, kt: float) -> None:
    a = diagonal([[-1, -1, 2]] * 7 + [[0, 0.4, 1]], dtype)
    weights = np.array([1 / 7] * 7 + [0], np.float32)  # The last point lies on a path, and takes no electrons.
    d = batcheig.density_matrix(a, electrons=2, kt=kt, weights=weights)
    assert d.mu == pytest.approx(0.5 + kt / 2 * np.log(2), abs=4 * float(np.finfo(dtype).eps))
    np.testing.assert_allclose(d.occupations[0], [1, 1, 0], atol=1e-12)
    assert d.occupations[-1].round().tolist() == [1, 1, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_count_is_met_at_any_temperature(rng: np.random.Generator, dtype: Any) -> None:
    a = diagonal(np.round(rng.standard_normal((200, 4, 6)) * 3, 1), dtype)
    electrons = np.concatenate([[0, 1e-9, 24 - 1e-3, 24], rng.integers(1, 24, 96), rng.uniform(0, 24, 100)])
    for kt in 0, 1e-20, 1e-3, 0.1, 1e3:
        d = batcheig.density_matrix(a, electrons=electrons, kt=kt)
        assert np.isfinite(d.mu).all()
        np.testing.assert_allclose(d.occupations.sum((1, 2)), electrons, atol=100 * np.finfo(dtype).eps, rtol=0)


@pytest.mark.parametrize("kt", [0.0, 0.1])
def test_a_failure_is_named_or_spoils_its_own_group(library: Library, kt: float) -> None:
    a = diagonal(np.arange(12).reshape(3, 2, 2))
    with pytest.raises(ValueError, match=r"electrons at index 1 cannot be reached: it is 4\.5, .* from 0 to 4"):
        batcheig.density_matrix(library.put(a), electrons=[1, 4.5, 1], kt=kt)
    a[2, 0] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match=r"problem \(2, 0\): not_finite"):
        batcheig.density_matrix(library.put(a), electrons=1, kt=kt)
    for keywords, spoiled in ({"electrons": [1, 4.5, 1]}, [0, 0, 1, 1, 1, 1]), ({"mu": 1.5}, [0, 0, 0, 0, 1, 0]):
        d = batcheig.density_matrix(library.put(a), kt=kt, on_error="nan", **keywords)
        assert np.isnan(library.get(d.density)).any((2, 3)).ravel().tolist() == spoiled


@pytest.mark.parametrize(
    ("message", "keywords"),
    [
        ("either electrons or mu", {}),
        ("either electrons or mu", {"electrons": 1, "mu": 0}),
        ("not a prefix", {"electrons": [1, 1, 1]}),
        ("cannot be reached", {"electrons": -1}),
        ("mu is NaN", {"mu": np.nan}),
        ("kt must be", {"mu": 0, "kt": -1}),
        ("kt must be", {"mu": 0, "kt": np.array(np.nan)}),
        ("weights must be", {"electrons": 1, "weights": [1, -1, 1]}),
        ("weights has shape", {"electrons": 1, "weights": [1, 1]}),
    ],
)
def test_misuse_of_density_matrix_is_named(message: str, keywords: Any) -> None:
    with pytest.raises(ValueError, match=message):
        batcheig.density_matrix(np.ones((2, 3, 2, 2)), **keywords)


def test_bands_of_graphene_in_chunks(
    library: Library, rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr(mesh, "CHUNK_BYTES", 0)
    k = rng.random((4, 9, 2))
    k[0, 0] = DIRAC_POINT
    h, s = library.put(graphene(0.3, -2.7)), library.put(graphene(1, 0.1))
    w, v = library.fetch(list(batcheig.bands(h, GRAPHENE_CELLS, k, s, vectors=True, progress=True)), like=h)
    phases = 1 + np.exp(2j * np.pi * k).sum(-1)
    signed = abs(phases)[..., None] * [1, -1]
    np.testing.assert_allclose(w, (0.3 - 2.7 * signed) / (1 + 0.1 * signed), atol=1e-13)
    np.testing.assert_allclose((v[..., 0, 0] / v[..., 1, 0])[1:], (phases / abs(phases))[1:], atol=1e-11)
    assert [line.split("] ")[1] for line in capsys.readouterr().err.split("\r")[1:]] == [
        "16 of 36 k-points",
        "32 of 36 k-points",
        "36 of 36 k-points\n",
    ]
    upper = batcheig.bands(h, GRAPHENE_CELLS, library.put(k[1, 1]), s, subset_by_index=(1, 1))
    np.testing.assert_allclose(library.get(upper), w[1, 1, 1:], atol=1e-13)


def test_bands_never_holds_all_matrices(rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(mesh, "CHUNK_BYTES", 1 << 16)
    h, k = stacks(rng, (1,), 8)[0], rng.random((4000, 1))
    tracemalloc.start()
    batcheig.bands(h, [[0]], k, subset_by_index=(0, 0))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(k) * h.nbytes / 8


def test_bands_names_a_failed_point_and_wrong_shapes() -> None:
    h, k = graphene(0, 1), np.array([[DIRAC_POINT, [0, 0]]])
    with pytest.raises(np.linalg.LinAlgError, match=r"problem \(0, 1\): not_positive_definite"):
        batcheig.bands(h, GRAPHENE_CELLS, k, graphene(1, 0.5))
    with pytest.raises(ValueError, match=r"must be \(cells, n, n\), \(cells, d\) and \(..., d\)"):
        batcheig.bands(h, GRAPHENE_CELLS, [0, 0, 0])
    with pytest.raises(ValueError, match="s has shape"):
        batcheig.bands(h, GRAPHENE_CELLS, k, np.eye(2))
