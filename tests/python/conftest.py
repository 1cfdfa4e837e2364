from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pytest

import batcheig

_NEEDS_GPU = pytest.mark.skipif(batcheig.gpu_count() == 0, reason="no GPU")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "once: slow, and not worth repeating on another build of the library")


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(("cpu", "auto"), id="cpu"),
        pytest.param(("cuda", "host"), id="cuda-host", marks=_NEEDS_GPU),
        pytest.param(("cuda", "device"), id="cuda-device", marks=_NEEDS_GPU),
    ],
)
def solver(request: pytest.FixtureRequest) -> Iterator[batcheig.Solver]:
    """A solver for each backend and tridiagonal stage."""
    backend, tridiagonal = request.param
    with batcheig.Solver(backend=backend, tridiagonal=tridiagonal) as opened:
        yield opened


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(2718)


@pytest.fixture(autouse=True)
def _no_backend_from_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("BATCHEIG_BACKEND", raising=False)
