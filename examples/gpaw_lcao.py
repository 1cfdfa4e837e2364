"""An eigensolver for GPAW's LCAO mode that solves all spins and k-points of a step in one call.

    python examples/gpaw_lcao.py

Runs silicon with GPAW's own solver and with this one. As in GPAW, a name ends in its indices: u is a spin and k-point,
M a basis function and n a band.
"""

# ruff: noqa: N806
# mypy: disable-error-code="import-not-found, misc"

from __future__ import annotations

import time
from typing import Any

import numpy as np
from ase.build import bulk
from gpaw import GPAW, dft
from gpaw.core.matrix import MatrixWithNoData
from gpaw.new.eigensolver import calculate_weights
from gpaw.new.lcao.eigensolver import LCAOEigensolver

import batcheig


class BatchedLCAO(LCAOEigensolver, dft.LCAOEigensolver):
    """Pass `eigensolver=BatchedLCAO()` to GPAW, which takes only an object that is both a solver and a parameter."""

    def __init__(self, basis: Any = None) -> None:
        super().__init__(basis)

    def build_lcao(self, basis: Any, *_: Any) -> BatchedLCAO:
        return BatchedLCAO(basis)

    def iterate(
        self, ibzwfs: Any, density: Any, potential: Any, hamiltonian: Any, pot_calc: Any = None, energies: Any = None
    ) -> tuple[float, float, Any]:
        if ibzwfs.comm.size > ibzwfs.kpt_comm.size or ibzwfs.ncomponents == 4:
            raise NotImplementedError("BatchedLCAO needs collinear spins, and MPI ranks that divide only the k-points")
        calculator = hamiltonian.create_hamiltonian_matrix_calculator(potential)
        H_uMM = np.array([calculator.calculate_matrix(wfs).data for wfs in ibzwfs])
        S_uMM = np.array([wfs.S_MM.data for wfs in ibzwfs])
        eig_un, C_uMn = batcheig.eigh(H_uMM, S_uMM, subset_by_index=(0, ibzwfs.nbands - 1))

        change = 0.0  # Of the eigenvalues, which GPAW can use as a test of convergence.
        for wfs, weight_n, eig_n, C_Mn in zip(ibzwfs, calculate_weights(self.converge_bands, ibzwfs), eig_un, C_uMn):
            is_first = weight_n is None or not wfs.has_eigs
            change = max(change, np.inf if is_first else np.max(weight_n * abs(eig_n - wfs.eig_n)))
            if isinstance(wfs.C_nM, MatrixWithNoData):
                wfs.C_nM = wfs.C_nM.create()
            wfs.eig_n, wfs.C_nM.data[:] = eig_n, C_Mn.T
            wfs._P_ani = None  # GPAW then projects the new coefficients.
        return ibzwfs.kpt_comm.max_scalar(change), 0.0, energies


def main() -> None:
    for name, eigensolver in ("GPAW", None), ("batcheig", BatchedLCAO()):
        atoms = bulk("Si")
        atoms.positions[0] += 0.1, 0.05, 0
        atoms.calc = GPAW(
            mode="lcao", basis="dzp", gpts=(12, 12, 12), kpts=(3, 3, 3), eigensolver=eigensolver, txt=None
        )
        start = time.process_time()
        energy, force = atoms.get_potential_energy(), atoms.get_forces()[0]
        print(f"{name:8}  {energy:.9f} eV, force {force.round(8)} eV/Angstrom, {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
