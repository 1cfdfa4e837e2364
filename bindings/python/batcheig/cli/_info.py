"""`batcheig info`."""

from __future__ import annotations

import ctypes
import os
import platform
import re
from pathlib import Path

import numpy as np

from .._library import LIBRARY_PATH, BackendUnavailableError, gpu_count, version
from .._solver import Solver
from ._errors import SOLVED

_NUMERICAL_LIBRARY = re.compile(r"/lib(\w*blas|lapack|mkl_rt|blis|[gi]?omp)[^/]*$")
_CUDA_KERNELS = b".nv_fatbin\0"  # The section in which nvcc puts them.


def print_info() -> int:
    rows = [
        ("library", LIBRARY_PATH),
        ("CUDA kernels", "built in" if _CUDA_KERNELS in Path(LIBRARY_PATH).read_bytes() else "not built"),
        *(("uses", path) for path in _numerical_libraries()),
        ("Python", f"{platform.python_version()}, NumPy {np.__version__}"),
        ("backend", _default_backend()),
        ("cpu", f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}"),
        *([(f"cuda:{ordinal}", _describe_gpu(ordinal)) for ordinal in _gpus()] or [("cuda", "no usable GPU")]),
    ]
    print(f"batcheig {version()}")
    for label, text in rows:
        print(f"  {label:<12} {text}")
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


def _gpus() -> list[int]:
    """Not range(gpu_count()), since the library passes over a GPU that is too old."""
    if gpu_count() == 0:
        return []
    return [load.device for load in Solver(backend="cuda").solve_batch([]).load if load.backend == "cuda"]


def _describe_gpu(ordinal: int) -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "GPU"
    device, name, memory = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.c_size_t()
    failed = (
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
    )
    return "GPU" if failed else f"{name.value.decode(errors='replace')}, {memory.value / 2**30:.0f} GiB"
