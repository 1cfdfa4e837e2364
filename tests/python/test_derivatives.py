"""The derivatives of the array interface in PyTorch and JAX, beside finite differences of its results in NumPy.

A curve is a function of a real t and of `put`, which brings NumPy's arrays to the library of t.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import batcheig
from batcheig._arrays import mesh
from libraries import open_library
from models import DIRAC_POINT, GRAPHENE_CELLS, adjoint, graphene, padded, stacks, with_kramers_pairs, with_spectrum
from problems import Array

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore:.*torch.jit.script")]
Function = Callable[..., Any]
MODES = ["forward", "reverse"]


class Calculus:
    def __init__(self, name: str, monkeypatch: pytest.MonkeyPatch) -> None:
        library = open_library(name, monkeypatch)
        self.put = lambda x: library.put(np.asarray(x))
        self.is_jax = name.startswith("jax")
        self.get = library.get
        self.xp, self._transforms = (
            (library.module.numpy, library.module) if self.is_jax else (library.module, library.module.func)
        )
        self.vmap = self._transforms.vmap

    def derivative(self, function: Function, *modes: str) -> Function:
        for mode in modes:
            function = (self._transforms.jacfwd if mode == "forward" else self._transforms.grad)(function)
        return function

    def run(self, function: Function, *arguments: Any) -> Any:
        """JAX is far quicker to compile a whole function, without optimising its loops, than each of its steps."""
        if self.is_jax:
            function = self._transforms.jit(function, compiler_options={"xla_backend_optimization_level": 0})
        return function(*map(self.put, arguments))

    def gradient(self, function: Function, x: Array) -> Array:
        """In PyTorch's convention, of which JAX's is the conjugate."""
        found = self.get(self.run(self.derivative(function, "reverse"), x))
        return found.conj() if self.is_jax else found

    def assert_matches_differences(self, curve: Function, order: int = 1, step: float = 1e-3) -> None:
        stencil = np.array([[1, -8, 0, 8, -1], [-1, 16, -30, 16, -1]][order - 1]) / (12 * step**order)
        expected = stencil @ [curve(np.array(t), np.asarray) for t in step * np.arange(-2, 3)]
        assert abs(expected) > 1e-4
        every = [
            self.derivative(lambda t: curve(t, self.put), *modes) for modes in itertools.product(MODES, repeat=order)
        ]
        found = self.run(lambda t: [derivative(t) for derivative in every], 0.0)
        np.testing.assert_allclose([self.get(x) for x in found], expected, rtol=1e-6)


@pytest.fixture(params=["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"])
def calculus(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Calculus:
    return Calculus(request.param, monkeypatch)


def moving(rng: np.random.Generator, matrices: Array, scale: float = 0.1) -> Function:
    """Along a Hermitian direction that keeps no symmetry."""
    direction = scale * stacks(rng, matrices.shape[:-2], matrices.shape[-1], matrices.dtype)[0]
    return lambda t, put: put(matrices) + t * put(direction)


def probe(x: Any, put: Function) -> Any:
    """A real number that depends on every entry."""
    factors = np.random.default_rng(1).standard_normal((2, *x.shape))
    return (x * put(factors[0] + 1j * factors[1])).real.sum()


def of_pairs(w: Any, v: Any, put: Function) -> Any:
    """It depends on each pair, but not on the phase of its vector."""
    return probe(w, put) + probe(v * put(np.arange(1.0, w.shape[-1] + 1)) @ adjoint(v), put)


@pytest.mark.parametrize(
    ("dtype", "of_b", "keywords"),
    [
        (np.float64, (2, 2), {}),
        (np.complex128, None, {"lower": False}),
        (np.complex128, (), {"subset_by_index": (1, 2)}),
        (np.complex128, (2, 1), {"type": 2, "sizes": [4, 2]}),
        (np.complex128, (2,), {"type": 3, "subset_by_index": (0, 2)}),
    ],
    ids=str,
)
def test_pairs(calculus: Calculus, rng: np.random.Generator, dtype: Any, of_b: Any, keywords: Any) -> None:
    a = moving(rng, padded(stacks(rng, (2, 2), 4, dtype)[0], keywords.get("sizes", 4)))
    b = (lambda *_: None) if of_b is None else moving(rng, stacks(rng, of_b, 4, dtype)[1])

    def curve(t: Any, put: Function) -> Any:
        values = batcheig.eigvalsh(a(t, put), b(t, put), **keywords)
        return of_pairs(*batcheig.eigh(a(t, put), b(t, put), **keywords), put) + probe(values**2, put)

    calculus.assert_matches_differences(curve)


def test_second_derivatives_of_pairs(calculus: Calculus, rng: np.random.Generator) -> None:
    a, b = (moving(rng, x) for x in stacks(rng, (2,), 3))

    def curve(t: Any, put: Function) -> Any:
        values = batcheig.eigvalsh(a(t, put), b(t, put), subset_by_index=(0, 0), sizes=[3, 1])
        return of_pairs(*batcheig.eigh(a(t, put), b(t, put)), put) + probe(values, put)

    calculus.assert_matches_differences(curve, order=2, step=1e-2)


def test_the_gradient_is_that_of_the_library_s_own_eigh(calculus: Calculus, rng: np.random.Generator) -> None:
    a, _ = stacks(rng, (2,), 4)
    ours, theirs = (
        calculus.gradient(lambda x, eigh=eigh: of_pairs(*eigh(x), calculus.put), a)
        for eigh in (batcheig.eigh, calculus.xp.linalg.eigh)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-11)


@pytest.mark.parametrize("case", ["1, 1, 3", "Kramers pairs", "Dirac point"])
def test_whole_multiplets(calculus: Calculus, rng: np.random.Generator, case: str) -> None:
    at_dirac_point = np.exp(2j * np.pi * GRAPHENE_CELLS @ DIRAC_POINT)
    pair = {
        "1, 1, 3": (with_spectrum(rng, [1, 1, 3])),
        "Kramers pairs": [x / 20 for x in with_kramers_pairs(rng, 3)],
        "Dirac point": [np.tensordot(at_dirac_point, x, 1) for x in (graphene(0.3, -2.7), graphene(1, 0.1))],
    }[case]
    a, b = (moving(rng, x) for x in pair)

    def curve(t: Any, put: Function) -> Any:
        w, v = batcheig.eigh(a(t, put), b(t, put), subset_by_index=(0, 1))
        return probe(v @ adjoint(v), put) + (w**3).sum()

    calculus.assert_matches_differences(curve)


def test_the_projector_on_a_doublet_of_a_diagonal_matrix(calculus: Calculus, rng: np.random.Generator) -> None:
    a = moving(rng, np.diag([1.0, 1, 3]))

    def curve(t: Any, put: Function) -> Any:
        v = batcheig.eigh(a(t, put))[1][:, :2]
        return probe(v @ v.T, put)

    calculus.assert_matches_differences(curve)


@pytest.mark.parametrize("modes", list(itertools.product(MODES, repeat=2)), ids="-".join)
def test_a_second_derivative_at_a_tie_is_refused(calculus: Calculus, rng: np.random.Generator, modes: Any) -> None:
    a = moving(rng, 2 * np.eye(3))

    def second(on_error: Any) -> Function:
        return calculus.derivative(
            lambda t: calculus.xp.log(batcheig.eigvalsh(a(t, calculus.put), on_error=on_error)).sum(), *modes
        )

    with pytest.raises(np.linalg.LinAlgError, match="first derivatives only"):
        second("raise")(calculus.put(0.0))
    assert np.isnan(calculus.get(calculus.run(second("raise" if calculus.is_jax else "nan"), 0.0)))


def test_rebuilding_a_matrix_is_linear(calculus: Calculus, rng: np.random.Generator) -> None:
    a = moving(rng, np.array([[2.0, 1], [1, 3]]), 1)

    def rebuilt(t: Any) -> Any:
        w, v = batcheig.eigh(a(t, calculus.put))
        return probe(v * w @ v.T, calculus.put)

    orders = [["reverse"] * 2, ["reverse"] * 3, ["forward"] * 3, ["reverse", "forward", "reverse"]]
    found = calculus.run(lambda t: [calculus.derivative(rebuilt, *modes)(t) for modes in orders], 0.0)
    np.testing.assert_allclose([calculus.get(x) for x in found], 0, atol=1e-11)


def test_the_gradient_is_that_of_the_hermitian_matrix(calculus: Calculus) -> None:
    lowest = np.linalg.eigh([[1, -1j], [1j, 3]])[1][:, :1]
    found = calculus.gradient(lambda a: batcheig.eigvalsh(a)[0], np.array([[1, 9], [1j, 3]]))
    np.testing.assert_allclose(found, lowest @ adjoint(lowest), atol=1e-15)


def test_the_gradient_of_the_trace_is_the_identity(calculus: Calculus) -> None:
    found = calculus.gradient(lambda a: batcheig.eigh(a, None)[0].sum(), np.diag([1.0, 2]))
    np.testing.assert_allclose(found, np.eye(2), atol=1e-15)


def test_padding_and_a_failed_problem_keep_to_themselves(calculus: Calculus) -> None:
    a = padded(np.array([np.diag([1.0, 2, 4])] * 3), [3, 2, 3])
    a[2, 0, 0] = np.nan
    found = calculus.gradient(lambda x: calculus.xp.log(batcheig.eigvalsh(x, sizes=[3, 2, 3], on_error="nan")).sum(), a)
    np.testing.assert_allclose(found, [np.diag([1, 0.5, 0.25]), np.diag([1, 0.5, 0]), np.full((3, 3), np.nan)])


def test_a_failure_under_grad_raises(calculus: Calculus) -> None:
    with pytest.raises(np.linalg.LinAlgError, match="not_finite"):
        calculus.derivative(lambda a: batcheig.eigvalsh(a).sum(), "reverse")(calculus.put([[np.nan]]))


def of_density(d: batcheig.Density, put: Function) -> Any:
    return probe(d.density, put) + probe(d.energy_density, put) + (d.occupations * d.values).sum()


DEGENERATE = [[-1, 0.5, 0.5, 2], [0.5, 0.5 + 1e-13, 0.5 + 1e-9, 2]]
FILLINGS = {
    "metal": lambda t, put: {"electrons": 1.3 + t, "kt": 0.2 + 0.1 * t, "weights": put([0.7, 0.4]) + 0.2 * t},
    "given mu": lambda t, put: {"mu": 0.4 + t * put([0.1, 0.3]), "kt": 0.2},
    "cold gap": lambda t, put: {"electrons": 6},
    "cold gap at given mu": lambda t, put: {"mu": 1 + t},
    "tails that underflow": lambda t, put: {"electrons": 6, "kt": 1e-4},
    "padded": lambda t, put: {"electrons": [1.2, 2], "kt": 0.3, "sizes": [4, 3]},
}


@pytest.mark.parametrize("filling", FILLINGS)
def test_density_at_degeneracies(calculus: Calculus, rng: np.random.Generator, filling: str) -> None:
    a, b = (moving(rng, x) for x in with_spectrum(rng, DEGENERATE))

    def curve(t: Any, put: Function) -> Any:
        d = batcheig.density_matrix(a(t, put), b(t, put), **FILLINGS[filling](t, put))
        return of_density(d, put) + (0 if "cold" in filling else d.mu.sum())

    calculus.assert_matches_differences(curve, step=1e-4)


def test_second_derivatives_of_density(calculus: Calculus, rng: np.random.Generator) -> None:
    a, b = (moving(rng, x) for x in stacks(rng, (2,), 3))

    def curve(t: Any, put: Function) -> Any:
        d = batcheig.density_matrix(a(t, put), b(t, put), electrons=2.5 + 0.3 * t, kt=0.2)
        return of_density(d, put) + d.mu

    calculus.assert_matches_differences(curve, order=2, step=1e-2)


@pytest.mark.parametrize(
    ("message", "keywords"),
    [
        ("lies in a gap", lambda t: {"electrons": 2}),
        ("lies in a gap", lambda t: {"mu": 1.0}),
        ("with respect to electrons", lambda t: {"electrons": 1 + t}),
    ],
)
def test_a_cold_density_without_a_gap_has_no_derivative(calculus: Calculus, message: str, keywords: Function) -> None:
    a = calculus.put(np.diag([0.0, 1, 1]))

    def slope(mode: str, on_error: Any) -> Function:
        return calculus.derivative(
            lambda t: batcheig.density_matrix(a + t, on_error=on_error, **keywords(t)).density.sum(), mode
        )

    for mode in MODES:
        with pytest.raises(np.linalg.LinAlgError, match=message):
            slope(mode, "raise")(calculus.put(0.0))
    found = calculus.run(lambda t: [slope(mode, "nan")(t) for mode in MODES], 0.0)
    assert np.isnan([calculus.get(x) for x in found]).all()


def test_bands_in_chunks(calculus: Calculus, rng: np.random.Generator, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(mesh, "CHUNK_BYTES", 0)
    k = np.array([DIRAC_POINT, *rng.random((34, 2))])

    def curve(t: Any, put: Function) -> Any:
        h, s = put(graphene(0.3, -2.7)) + t * put(graphene(1, 1)), put(graphene(1, 0.1)) + t * put(graphene(0.1, 0.2))
        return probe((batcheig.bands(h, GRAPHENE_CELLS, k, s) ** 2).sum(-1), put)

    calculus.assert_matches_differences(curve)


def test_vmap_is_a_leading_dimension(calculus: Calculus, rng: np.random.Generator) -> None:
    a, b = stacks(rng, (3, 2), 4)
    sizes, put = np.array([4, 2, 3]), calculus.put

    def loss(a: Any, b: Any, size: Any) -> Any:
        d = batcheig.density_matrix(a, b, electrons=size / 2, kt=0.25, sizes=size)
        return abs(d.density).sum() + batcheig.eigvalsh(a, b, subset_by_index=(0, 1)).sum()

    def each(a: Any, b: Any, size: Any) -> Any:
        return calculus.vmap(loss, (1, None, 0))(a.swapaxes(0, 1), b, size)

    expected = [loss(a[k], b[0, 0], sizes[k]) for k in range(3)]
    np.testing.assert_allclose(calculus.get(calculus.run(each, a, b[0, 0], sizes)), expected, rtol=1e-12)

    def lowest(a: Any) -> Any:
        return batcheig.eigvalsh(a, put(b[0]), subset_by_index=(0, 0)).sum()

    whole = calculus.gradient(lowest, a)
    np.testing.assert_allclose(calculus.gradient(lambda x: calculus.vmap(lowest)(x).sum(), a), whole, atol=1e-14)
    mapped = calculus.get(calculus.run(calculus.vmap(calculus.derivative(lowest, "reverse")), a))
    np.testing.assert_allclose(mapped.conj() if calculus.is_jax else mapped, whole, atol=1e-14)
