"""With the examples as its eigensolver, GPAW reaches its own energy and forces."""

# ruff: noqa: N806

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("gpaw", minversion="26.7")

import gpaw_lcao
import gpaw_style
from ase import Atoms
from ase.build import bulk
from gpaw import GPAW
from gpaw.lcao.eigensolver import DirectLCAO

import batcheig

pytestmark = pytest.mark.filterwarnings("ignore:Setting the (shape|dtype) on a NumPy array:DeprecationWarning")


def silicon(**parameters):
    atoms = bulk("Si")
    atoms.positions[0] += 0.1, 0.05, 0.02
    atoms.calc = GPAW(mode="lcao", basis="sz(dzp)", gpts=(12, 12, 12), kpts=(3, 2, 1), txt=None, **parameters)
    return atoms


def hydroxyl(**parameters):
    """Two spins, real matrices, fewer bands than basis functions, and convergence decided by the eigenvalues."""
    atoms = Atoms("OH", [(2, 2, 1.5), (2, 2, 2.6)], cell=(4, 4, 4), magmoms=(1, 0))
    settings = {"occupations": {"name": "fermi-dirac", "width": 0.1}, "convergence": {"eigenvalues": 1e-5}}
    atoms.calc = GPAW(mode="lcao", basis="dzp", gpts=(16, 16, 16), nbands=6, txt=None, **settings, **parameters)
    return atoms


def assert_same_run(found, own) -> None:
    assert abs(own.get_forces()).max() > 0.1
    np.testing.assert_allclose(found.get_forces(), own.get_forces(), rtol=0, atol=1e-8)
    assert found.get_potential_energy() == pytest.approx(own.get_potential_energy(), rel=0, abs=1e-8)
    assert found.calc.get_number_of_iterations() == own.calc.get_number_of_iterations()


def record_stacks(monkeypatch: pytest.MonkeyPatch, name: str) -> list[int]:
    """The number of problems in each call of that function of batcheig."""
    counts, function = [], getattr(batcheig, name)

    def recording(a, *arguments, **options):
        counts.append(len(a))
        return function(a, *arguments, **options)

    monkeypatch.setattr(batcheig, name, recording)
    return counts


@pytest.mark.parametrize("system", [silicon, hydroxyl])
def test_each_step_is_one_call_also_after_the_atoms_move(system, monkeypatch: pytest.MonkeyPatch) -> None:
    counts = record_stacks(monkeypatch, "eigh")
    found, own = system(eigensolver=gpaw_lcao.BatchedLCAO()), system()
    assert_same_run(found, own)
    problems = own.calc.get_number_of_spins() * len(own.calc.get_ibz_k_points())
    assert counts == [problems] * own.calc.get_number_of_iterations()

    for atoms in found, own:
        atoms.positions[0, 2] -= 0.03
    assert_same_run(found, own)


def test_a_saved_run_opens_without_batcheig(tmp_path) -> None:
    atoms = hydroxyl(eigensolver=gpaw_lcao.BatchedLCAO())
    energy = atoms.get_potential_energy()
    atoms.calc.write(tmp_path / "run.gpw", mode="all")
    assert GPAW(tmp_path / "run.gpw").get_atoms().get_potential_energy() == pytest.approx(energy)


def test_non_collinear_spins_are_refused() -> None:
    atoms = silicon(eigensolver=gpaw_lcao.BatchedLCAO(), magmoms=[(0, 1, 0), (1, 0, 0)], symmetry="off")
    with pytest.raises(NotImplementedError, match="collinear"):
        atoms.get_potential_energy()


class BatchedLegacyLCAO(DirectLCAO):
    def iterate(self, hamiltonian, wfs, occ=None):
        h_kMM = np.array([self.calculate_hamiltonian_matrix(hamiltonian, wfs, kpt, root=0) for kpt in wfs.kpt_u])
        eps_skn, c_sknM = gpaw_style.solve(h_kMM[None], wfs.S_qMM, wfs.bd.nbands)
        for kpt, eps_n, c_nM in zip(wfs.kpt_u, eps_skn[0], c_sknM[0]):
            kpt.eps_n, kpt.C_nM = eps_n, c_nM
            wfs.atomic_correction.calculate_projections(wfs, kpt)
        wfs.set_orthonormalized(True)


def test_gpaw_style_has_the_layout_of_the_legacy_calculator(monkeypatch: pytest.MonkeyPatch) -> None:
    counts = record_stacks(monkeypatch, "solve_batch")
    assert_same_run(silicon(eigensolver=BatchedLegacyLCAO(), legacy_gpaw=True), silicon(legacy_gpaw=True))
    assert len(counts) > 1


def test_mpi_ranks_may_divide_the_k_points_but_not_the_domain() -> None:
    script = """
import pytest
from gpaw.mpi import world
from test_gpaw import assert_same_run, gpaw_lcao, silicon
assert world.size == 2
assert_same_run(silicon(eigensolver=gpaw_lcao.BatchedLCAO(), parallel={"kpt": 2}), silicon())
with pytest.raises(NotImplementedError, match="k-points"):
    silicon(eigensolver=gpaw_lcao.BatchedLCAO(), parallel={"domain": 2}).get_potential_energy()
"""
    folders = [Path(__file__).parent, Path(gpaw_lcao.__file__).parent, os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders)), "GPAW_MPI_BACKEND": "cgpaw"}
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    subprocess.run([*mpirun, sys.executable, "-c", script], env=environment, timeout=600, check=True)
