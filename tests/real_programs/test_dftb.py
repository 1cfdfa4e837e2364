"""DFTB+, unmodified, reaches its own energy and forces with the drop-in preloaded."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(shutil.which("dftb+") is None, reason="no DFTB+")

INPUT = """
Geometry = GenFormat {{
  <<< "geometry.gen"
}}
Hamiltonian = DFTB {{
  Scc = Yes
  SccTolerance = 1e-9
  SlaterKosterFiles {{ Si-Si = "model.skf" }}
  PolynomialRepulsive = SetForAll {{ Yes }}
  MaxAngularMomentum {{ Si = "p" }}
  Filling = Fermi {{ Temperature [K] = 1000 }}
  KPointsAndWeights = SupercellFolding {{ {mesh} }}
  {solver}
}}
Analysis {{ PrintForces = Yes }}
Options {{ WriteResultsTag = Yes }}
ParserOptions {{ ParserVersion = 14 }}
"""
MESHES = {"real": "1 0 0  0 1 0  0 0 1  0 0 0", "complex": "2 0 0  0 2 0  0 0 1  0.5 0.5 0.5"}


def write_model(path: Path) -> None:
    """Extended Hueckel theory for Gaussian s and p orbitals, since the published parameters have terms of their own."""
    spacing, exponent, e_s, e_p, hubbard_u = 0.05, 0.14, -0.4, -0.15, 0.25  # In atomic units.
    x = np.sqrt(exponent) * spacing * np.arange(1, 361)
    columns = {"pp sigma": 5, "pp pi": 6, "sp": 8, "ss": 9}
    overlap = np.zeros((len(x), 10))
    overlap[:, list(columns.values())] = (np.array([1 - x**2, x**0, -x, x**0]) * np.exp(-(x**2) / 2)).T
    hamiltonian = 1.75 * overlap * ([e_p] * 8 + [(e_s + e_p) / 2, e_s])
    header = f"{spacing} {len(x)}\n0 {e_p} {e_s} 0 3*{hubbard_u} 0 2 2\n28.086 19*0"
    np.savetxt(path, np.hstack([hamiltonian, overlap]), header=header, comments="")


def write_silicon_with_a_vacancy(path: Path) -> None:
    """63 atoms, which make matrices of order 252."""
    fcc = np.vstack([np.zeros(3), (1 - np.eye(3)) / 2])
    cells = np.array(list(np.ndindex(2, 2, 2)))
    fractions = (cells[:, None] + np.vstack([fcc, fcc + 0.25])).reshape(-1, 3)[1:] / 2
    atoms = [(number, 1, *position) for number, position in enumerate(fractions, 1)]
    rows = [(len(atoms), "F"), ("Si",), *atoms, (0, 0, 0), *10.86 * np.eye(3)]
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def run_dftb(folder: Path, *launcher: str) -> tuple[dict[str, np.ndarray], str]:
    """The arrays of results.tag, and what was printed to stderr."""
    (folder / "results.tag").unlink(missing_ok=True)
    environment = os.environ | {"BATCHEIG_REPORT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [*launcher, "dftb+"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    entries = re.findall(r"^(\w+) *:real:.*\n((?: .*\n)+)", (folder / "results.tag").read_text(), re.MULTILINE)
    return {name: np.array(numbers.split(), float) for name, numbers in entries}, done.stderr


@pytest.mark.parametrize(
    ("scalar", "solver", "driver"),
    [
        ("real", "", "DSYEVR"),
        ("complex", "", "ZHEEVR"),
        ("real", "Solver = DivideAndConquer {}", "DSYGVD"),
        ("complex", "Solver = QR {}", "ZHEGV"),
    ],
)
def test_the_energy_and_forces_are_its_own(tmp_path: Path, scalar: str, solver: str, driver: str) -> None:
    write_model(tmp_path / "model.skf")
    write_silicon_with_a_vacancy(tmp_path / "geometry.gen")
    (tmp_path / "dftb_in.hsd").write_text(INPUT.format(mesh=MESHES[scalar], solver=solver))

    own, _ = run_dftb(tmp_path)
    found, report = run_dftb(tmp_path, sys.executable, "-m", "batcheig", "run")

    assert re.search(f"{driver} +n = 252 .* served", report), report
    assert abs(own["forces"]).max() > 1e-3
    for name in "mermin_energy", "extrapolated0_energy", "eigenvalues", "forces", "stress":
        np.testing.assert_allclose(found[name], own[name], rtol=0, atol=1e-8, err_msg=name)
