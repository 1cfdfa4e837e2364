"""The frequencies on a phonopy mesh from its dynamical matrices in one call, timed beside phonopy's own run.

    python examples/phonopy_mesh.py [--cells N] [--mesh N]

The model is rock salt with springs between near neighbours. Its unit cell is N primitive cells in a row.
"""

# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import argparse
import time
from typing import Any

import numpy as np
from phonopy import Phonopy
from phonopy.harmonic.dynamical_matrix import get_dynamical_matrices_at_qpoints
from phonopy.structure.atoms import PhonopyAtoms

import batcheig

BOND = 2.82  # Angstrom.
SPRINGS = {BOND: 0.7, BOND * 2**0.5: 0.1}  # eV / Angstrom^2, by the distance of the neighbours.


def frequencies(phonon: Any, qpoints: Any) -> Any:
    """In phonopy's unit, THz by default. As there, an imaginary frequency is a negative number."""
    squares = batcheig.eigvalsh(get_dynamical_matrices_at_qpoints(phonon.dynamical_matrix, qpoints))
    return np.sign(squares) * np.sqrt(np.abs(squares)) * phonon.unit_conversion_factor


def rock_salt(cells: int) -> Any:
    lattice = BOND * (1 - np.eye(3))
    positions = [i * lattice[0] + (x, 0, 0) for i in range(cells) for x in (0, BOND)]
    atoms = PhonopyAtoms(symbols=["Na", "Cl"] * cells, cell=lattice * [[cells], [1], [1]], positions=positions)
    phonon = Phonopy(atoms, supercell_matrix=[3 if cells < 3 else 1, 3, 3], primitive_matrix="P", is_symmetry=False)

    supercell = phonon.supercell
    fractions = supercell.scaled_positions[:, None] - supercell.scaled_positions
    images = np.array(list(np.ndindex(3, 3, 3))) - 1
    bonds = (fractions[:, :, None] + images) @ supercell.cell
    lengths = np.linalg.norm(bonds, axis=-1)
    stiffness = sum(spring / length**2 * np.isclose(lengths, length) for length, spring in SPRINGS.items())
    constants = -np.einsum("ijr,ijra,ijrb->ijab", stiffness, bonds, bonds)
    constants[np.diag_indices(len(supercell))] -= constants.sum(axis=1)  # A rigid shift costs no energy.
    phonon.force_constants = constants
    return phonon


def main() -> None:
    parser = argparse.ArgumentParser(description="Phonons from phonopy and from batcheig, with their CPU times.")
    parser.add_argument("--cells", type=int, default=1, help="primitive cells in the unit cell")
    parser.add_argument("--mesh", type=int, default=40, help="q-points along each axis")
    arguments = parser.parse_args()

    phonon = rock_salt(arguments.cells)
    phonon.init_mesh([arguments.mesh] * 3)
    start = time.process_time()
    own = phonon.mesh.frequencies
    middle = time.process_time()
    batched = frequencies(phonon, phonon.mesh.qpoints)
    end = time.process_time()
    print(
        f"{len(own)} q-points, n = {own.shape[1]}: phonopy {middle - start:.3f} s, batcheig {end - middle:.3f} s, "
        f"frequencies within {np.abs(batched - own).max():.1e} THz"
    )


if __name__ == "__main__":
    main()
