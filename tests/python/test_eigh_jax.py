"""The array interface under JAX's transformations."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest

import batcheig
from interpreter import run_python
from libraries import Library, open_library
from models import stacks

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.once


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def library(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Library:
    return open_library(request.param, monkeypatch)


def test_jit_makes_one_custom_call_that_shares_b(library: Library, rng: np.random.Generator) -> None:
    a, b = stacks(rng, (3, 2), 5)
    a[1, 0] = np.nan
    arguments = library.put(a), library.put(b[0, 0])
    compiled = jax.jit(jax.vmap(batcheig.eigvalsh, (0, None))).lower(*arguments).compile()
    (call,) = (line for line in compiled.as_text().splitlines() if "custom_call_target" in line)
    assert "batcheig_solve" in call
    assert "c128[1,1,5,5]" in call
    np.testing.assert_allclose(compiled(*arguments), batcheig.eigvalsh(a, b[0, 0], on_error="nan"), atol=1e-14)


def test_scan_and_its_derivatives(library: Library, rng: np.random.Generator) -> None:
    a = library.put(stacks(rng, (3,), 4, np.float64)[0])

    def scanned(t: Any, eigvalsh: Any, stack: Any) -> Any:
        def advance(shift: Any, matrix: Any) -> tuple[Any, None]:
            return shift + 0.1 * (eigvalsh(matrix + shift * a[0]) ** 2).mean(), None

        return jax.lax.scan(advance, t, stack)[0]

    def derivatives(eigvalsh: Any) -> Any:
        return jax.jit(jax.value_and_grad(jax.grad(lambda t, stack: scanned(t, eigvalsh, stack))))

    ours, t = derivatives(batcheig.eigvalsh), library.put(np.array(0.0))
    np.testing.assert_allclose(ours(t, a), derivatives(jax.numpy.linalg.eigvalsh)(t, a), rtol=1e-10)
    assert np.isnan(ours(t, a.at[0].set(np.eye(4)))).tolist() == [False, True]


SHARDED = """
import os
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
import jax, numpy as np, batcheig
from jax.sharding import Mesh, PartitionSpec as P

def loss(a, b):
    d = batcheig.density_matrix(a, b, electrons=[1.5] * len(a), kt=0.1, sizes=3)
    return batcheig.eigvalsh(a, b, subset_by_index=(0, 1)).sum(-1) + d.density.sum((1, 2))

devices = jax.devices({platform!r})
sharded = jax.shard_map(loss, mesh=Mesh(np.array(devices), "k"), in_specs=(P("k"), P()), out_specs=P("k"))
x = np.random.default_rng(0).random((4 * len(devices), 4, 4), np.float32)
a, b = x + x.mT, np.eye(4, dtype=np.float32) + 0.1
found, expected = (jax.jit(jax.value_and_grad(lambda *x: f(*x).sum(), (0, 1)))(a, b) for f in (sharded, loss))
for x, y in zip(jax.tree.leaves(found), jax.tree.leaves(expected)):
    assert x.dtype == np.float32
    np.testing.assert_allclose(x, y, atol=1e-4)
"""


def test_shard_map_in_single_precision(library: Library) -> None:
    run = run_python(SHARDED.format(platform=library.backend))
    assert run.returncode == 0, run.stderr
