"""Solves H(k) Z = S(k) Z eps for all spins and k-points in one call, with arrays laid out as in GPAW's LCAO mode.

    python examples/gpaw_style.py [--gpu]

As in GPAW, a name ends in its indices: s is the spin, k the k-point, M a basis function, n a band and R a lattice
vector. The model is a supercell of a simple cubic crystal with one orbital an atom, whose bands have a closed form.
"""

# ruff: noqa: N803, N806

from __future__ import annotations

import argparse
import importlib
import itertools
from typing import Any

import numpy as np

import batcheig

ONSITE_S = np.array([-0.5, 0.5])  # eV, for the two spins.
HOPPING = -1.0
OVERLAP = 0.1


def solve(h_skMM: Any, s_kMM: Any, nbands: int) -> tuple[Any, Any]:
    """Replaces the loop over spins and k-points. Returns eps_skn and GPAW's coefficients C_sknM."""
    nspins, nkpts, nao, _ = h_skMM.shape
    result = batcheig.solve_batch(
        h_skMM.reshape(-1, nao, nao),
        list(s_kMM) * nspins,  # Both spins name the same S(k), which is then factored once.
        subset_by_index=(0, nbands - 1),
    )
    c_unM = result.vectors.swapaxes(1, 2).conj()  # A row of GPAW's C_nM is the complex conjugate of an eigenvector.
    return result.values.reshape(nspins, nkpts, nbands), c_unM.reshape(nspins, nkpts, nbands, nao)


def neighbour_sums(cells: int, k_kc: Any) -> Any:
    """The Bloch sums over nearest neighbours in a supercell of cells^3 atoms, for k-points in its reciprocal basis."""
    shape = (cells,) * 3
    sum_kMM = np.zeros((len(k_kc), cells**3, cells**3), complex)
    for atom_c, step_c in itertools.product(
        np.ndindex(shape), np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    ):
        r_c, other_c = np.divmod(atom_c + step_c, cells)
        row, column = np.ravel_multi_index(atom_c, shape), np.ravel_multi_index(other_c, shape)
        sum_kMM[:, row, column] += np.exp(2j * np.pi * k_kc @ r_c)
    return sum_kMM


def exact_bands(cells: int, k_kc: Any) -> Any:
    """Those of the primitive cell, folded into the supercell's zone."""
    q_knc = (k_kc[:, None] + np.array(list(np.ndindex(cells, cells, cells)))) / cells
    sum_kn = 2 * np.cos(2 * np.pi * q_knc).sum(axis=2)
    return np.sort((ONSITE_S[:, None, None] + HOPPING * sum_kn) / (1 + OVERLAP * sum_kn))


def calculate(xp: Any, cells: int, kpts: int) -> tuple[float, float]:
    """The largest errors in the bands, and in the electron count of the density matrices. `xp` is NumPy or CuPy."""
    k_kc = (np.array(list(np.ndindex(kpts, kpts, kpts))) + 0.5) / kpts - 0.5  # A Monkhorst-Pack grid.
    nao, nbands = cells**3, cells**3 // 2
    sum_kMM, one_MM = xp.asarray(neighbour_sums(cells, k_kc)), xp.eye(nao)
    s_kMM = one_MM + OVERLAP * sum_kMM
    h_skMM = xp.asarray(ONSITE_S)[:, None, None, None] * one_MM + HOPPING * sum_kMM

    eps_skn, c_sknM = solve(h_skMM, s_kMM, nbands)

    rho_skMM = c_sknM.swapaxes(2, 3).conj() @ c_sknM
    electrons_sk = (rho_skMM * s_kMM.conj()).sum(axis=(2, 3))
    band_error = abs(eps_skn - xp.asarray(exact_bands(cells, k_kc)[..., :nbands])).max()
    return float(band_error), float(abs(electrons_sk - nbands).max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Bands of a model crystal from GPAW-style H(k) and S(k).")
    parser.add_argument("--gpu", action="store_true", help="keep the matrices on the GPU, in CuPy arrays")
    errors = calculate(importlib.import_module("cupy" if parser.parse_args().gpu else "numpy"), cells=4, kpts=4)
    print("2 spins x 64 k-points, 32 of 64 bands: energies within {:.1e} eV, electrons within {:.1e}".format(*errors))
