"""The bands of a sisl Hamiltonian on a mesh in one call, timed beside sisl's own loop over the k-points.

    python examples/sisl_bands.py [--tile N] [--mesh N N]

The models are graphene without and with overlap, in a supercell of N x N cells.
"""

# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import argparse
import time
from typing import Any

import numpy as np
import sisl

import batcheig


def bands(hamiltonian: Any, k: Any, spin: int = 0, **options: Any) -> Any:
    """What `hamiltonian.eigh(k, spin=spin)` gives at each k-point. The options are those of `batcheig.bands`."""
    n, cells = len(hamiltonian), hamiltonian.lattice.sc_off

    def blocks(matrix: Any, **which: int) -> Any:
        """At k = 0 all phases are 1, and this format sets the blocks of the cells side by side."""
        return matrix(format="sc:array", **which).reshape(n, len(cells), n).swapaxes(0, 1)

    h = blocks(hamiltonian.Hk, spin=spin) if hamiltonian.spin.is_polarized else blocks(hamiltonian.Hk)
    s = None if hamiltonian.orthogonal else blocks(hamiltonian.Sk)
    return batcheig.bands(h, cells, k, s, **options)


def graphene(tile: int, overlap: bool) -> Any:
    """The pi bands from nearest neighbours, in eV."""
    hamiltonian = sisl.Hamiltonian(sisl.geom.graphene(), orthogonal=not overlap)
    hamiltonian.construct([(0.1, 1.44), [(0.0, 1.0), (-3.033, 0.129)] if overlap else (0.0, -2.7)])
    return hamiltonian.tile(tile, 0).tile(tile, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Graphene's bands from sisl and from batcheig, with their CPU times.")
    parser.add_argument("--tile", type=int, default=1, help="cells along each side of the supercell")
    parser.add_argument("--mesh", type=int, nargs=2, default=[400, 250], help="k-points along each axis")
    arguments = parser.parse_args()

    for overlap in (False, True):
        hamiltonian = graphene(arguments.tile, overlap)
        mesh = sisl.MonkhorstPack(hamiltonian, [*arguments.mesh, 1], trs=False)
        start = time.process_time()
        own = mesh.apply.array.eigh()
        middle = time.process_time()
        batched = bands(hamiltonian, mesh.k)
        end = time.process_time()
        print(
            f"{len(mesh)} k-points, n = {len(hamiltonian)}, {'with' if overlap else 'no'} overlap: "
            f"sisl {middle - start:.3f} s, batcheig {end - middle:.3f} s, "
            f"energies within {np.abs(batched - own).max():.1e} eV"
        )


if __name__ == "__main__":
    main()
