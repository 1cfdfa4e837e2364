"""The mean-field Hubbard model on the honeycomb lattice at half filling, under jax.jit, and its derivative along U.

Above U = 2.2 hoppings or so, the two sublattices take opposite spins. Usage: hubbard_jax.py [PLOT]
"""

from __future__ import annotations

import sys

import jax
import jax.numpy as jnp
import numpy as np
from matplotlib.figure import Figure

import batcheig

MESH, KT, ITERATIONS = 12, 0.05, 60  # The mesh holds the Dirac points.


def hopping_matrices() -> jax.Array:
    k = np.indices((MESH, MESH)).reshape(2, -1).T / MESH
    upper = -(1 + np.exp(2j * np.pi * k).sum(1))[:, None, None] * np.array([[0, 1], [0, 0]])
    return jnp.asarray(upper + upper.conj().swapaxes(1, 2))


def moment(u: jax.Array) -> jax.Array:
    """The spin up less the spin down on a site of one sublattice."""
    hopping = hopping_matrices()

    def iterate(filling: jax.Array, _: None) -> tuple[jax.Array, None]:
        """`filling` is indexed by spin and site. Both spins and all k-points share one chemical potential."""
        h = hopping + u * filling[::-1, None, :, None] * jnp.eye(2)
        d = batcheig.density_matrix(h, electrons=2, kt=KT, weights=1 / MESH**2)
        found = d.density.diagonal(0, -2, -1).real.mean(1)
        return 0.3 * filling + 0.7 * found, None

    filling, _ = jax.lax.scan(iterate, jnp.eye(2), length=ITERATIONS)
    return filling[0, 0] - filling[1, 0]


def main(plot: str = "hubbard.png") -> tuple[jax.Array, jax.Array, jax.Array]:
    """Returns U, the moment and its derivative."""
    jax.config.update("jax_enable_x64", True)
    u = jnp.linspace(1, 5, 41)
    moments, slopes = jax.jit(jax.vmap(jax.value_and_grad(moment)))(u)

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(u, moments, label="moment")
    axes.plot(u, slopes, label="its derivative")
    axes.set(xlabel="U / t", title="Antiferromagnetism on the honeycomb lattice")
    axes.legend()
    figure.savefig(plot)
    return u, moments, slopes


if __name__ == "__main__":
    main(*sys.argv[1:2])
