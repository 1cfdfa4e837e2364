"""`batcheig info`."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

import numpy as np

from .._library import LIBRARY_PATH, BackendUnavailableError, gpu_diagnosis, lib, usable_gpus, version
from .._solver import Solver
from ._console import print_table
from ._errors import SOLVED

_NUMERICAL_LIBRARY = re.compile(r"/lib(\w*blas|lapack|mkl_rt|blis|[gi]?omp)[^/]*$")


def print_info() -> int:
    gpus = [(f"cuda:{gpu.ordinal}", f"{gpu.name}, {gpu.memory_bytes / 2**30:.3g} GiB") for gpu in usable_gpus()]
    rows = [
        ("library", LIBRARY_PATH),
        ("CUDA kernels", "built in" if lib.batcheig_built_with_cuda() else "not built"),
        *(("uses", path) for path in _numerical_libraries()),
        ("Python", f"{platform.python_version()}, NumPy {np.__version__}"),
        ("backend", _default_backend()),
        ("cpu", f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}"),
        *(gpus or [("cuda", "no usable GPU")]),
        *([("diagnosis", diagnosis)] if (diagnosis := gpu_diagnosis()) else []),
    ]
    print_table(f"batcheig {version()}", rows)
    return SOLVED


def _numerical_libraries() -> list[str]:
    """The BLAS, LAPACK and OpenMP that the loader chose, without the copies that NumPy brings for itself."""
    paths = {line[line.find("/") :] for line in Path("/proc/self/maps").read_text(errors="replace").splitlines()}
    return sorted(path for path in paths if _NUMERICAL_LIBRARY.search(path) and "/numpy.libs/" not in path)


def _default_backend() -> str:
    try:
        return Solver().backend
    except (BackendUnavailableError, ValueError) as error:
        return f"none: {error}"
