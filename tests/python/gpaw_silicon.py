"""Prints GPAW's energy and forces for silicon, with its own solver and then with examples/gpaw_style.py, as JSON."""

# ruff: noqa: N806
# mypy: ignore-errors

import json
import runpy
from pathlib import Path

import numpy as np
from ase.build import bulk
from gpaw import GPAW
from gpaw.lcao.eigensolver import DirectLCAO

solve = runpy.run_path(str(Path(__file__).parents[2] / "examples/gpaw_style.py"))["solve"]


class BatchedLCAO(DirectLCAO):
    calls = 0

    def iterate(self, hamiltonian, wfs, occ=None):
        self.calls += 1
        h_kMM = np.array([self.calculate_hamiltonian_matrix(hamiltonian, wfs, kpt, root=0) for kpt in wfs.kpt_u])
        eps_skn, c_sknM = solve(h_kMM[None], wfs.S_qMM, wfs.bd.nbands)
        for kpt, eps_n, c_nM in zip(wfs.kpt_u, eps_skn[0], c_sknM[0]):
            kpt.eps_n, kpt.C_nM = eps_n, c_nM
            wfs.atomic_correction.calculate_projections(wfs, kpt)
        wfs.set_orthonormalized(True)


def calculate(eigensolver):
    atoms = bulk("Si")
    atoms.positions[0] += 0.1, 0.05, 0
    atoms.calc = GPAW(mode="lcao", basis="dzp", gpts=(12, 12, 12), kpts=(2, 2, 1), eigensolver=eigensolver, txt=None)
    return [atoms.get_potential_energy(), *atoms.get_forces().flat]


batched = BatchedLCAO()
print(json.dumps({"own": calculate(DirectLCAO()), "batched": calculate(batched), "calls": batched.calls}))
