"""Batches of Hermitian eigenproblems A x = lambda B x, on a GPU or the CPU.

Use `eigh` for stacked arrays and for gradients. Use `solve_batch` for lists of matrices whose sizes differ, and for a
status for each problem.
"""

import importlib
from types import ModuleType

from ._arrays import Density, bands, density_matrix, eigh, eigvalsh
from ._factor import Factor
from ._job import Job
from ._library import BackendUnavailableError, gpu_count, gpu_diagnosis, version
from ._result import Backend, BatchError, DeviceLoad, Estimate, Factorisation, Matrix, Result, Stage, Status
from ._solver import Solver, factorise, release_workspace, solve_batch

__version__ = version()
__all__ = [
    "Backend",
    "BackendUnavailableError",
    "BatchError",
    "Density",
    "DeviceLoad",
    "Estimate",
    "Factor",
    "Factorisation",
    "Job",
    "Matrix",
    "Result",
    "Solver",
    "Stage",
    "Status",
    "bands",
    "density_matrix",
    "eigh",
    "eigvalsh",
    "factorise",
    "gpu_count",
    "gpu_diagnosis",
    "release_workspace",
    "solve_batch",
]


def __getattr__(name: str) -> ModuleType:
    """Imports `batcheig.mpi` on first use, because it needs mpi4py."""
    if name == "mpi":
        return importlib.import_module(".mpi", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
