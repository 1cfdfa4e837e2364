"""Loads the shared library, declares the functions of batcheig.h, and turns their error codes into exceptions."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref
from ctypes import c_char_p, c_double, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from ._streams import exit_if_command


class BackendUnavailableError(RuntimeError):
    """The CUDA backend was asked for, but there is no GPU or the library was built without CUDA."""


MAX_ORDER = 46000
LOWER, UPPER = 0, 1
_SUCCESS, PROBLEM_FAILED = 0, 1
_EXCEPTIONS = {2: ValueError, 3: BackendUnavailableError, 4: MemoryError}

_WHOLE_BATCH = (c_void_p, c_int64)
_MATRIX_ARRAYS = (c_void_p,) * 4
_STRIDED = (c_void_p, c_int64, c_int64)
_FALLIBLE_FUNCTIONS = {
    "batcheig_get_gpu_count": (c_void_p,),
    "batcheig_get_gpu": (c_int32, c_void_p, c_void_p, c_void_p, c_int64),
    "batcheig_get_gpu_diagnosis": (c_void_p,),
    "batcheig_options_create": (c_void_p,),
    "batcheig_options_set_backend": (c_void_p, c_int32),
    "batcheig_options_set_tridiagonal": (c_void_p, c_int32),
    "batcheig_options_set_workspace_limit": (c_void_p, c_int64),
    "batcheig_options_set_devices": (c_void_p, c_int64, c_void_p),
    "batcheig_options_set_threads": (c_void_p, c_int32),
    "batcheig_options_set_coalesce": (c_void_p, c_int32),
    "batcheig_options_set_queue_limit": (c_void_p, c_int64),
    "batcheig_options_set_time_stages": (c_void_p, c_int32),
    "batcheig_options_set_trace_file": (c_void_p, c_char_p),
    "batcheig_solver_release_workspace": (c_void_p,),
    "batcheig_solver_create": (c_void_p, c_void_p),
    "batcheig_solver_get_backend": (c_void_p, c_void_p),
    "batcheig_batch_create": (c_int32, c_void_p),
    "batcheig_batch_reset": _WHOLE_BATCH,
    "batcheig_batch_set_type": (c_void_p, c_int32),
    "batcheig_batch_set_eigenvalues_only": (c_void_p, c_int32),
    "batcheig_batch_set_verify": (c_void_p, c_int32),
    "batcheig_batch_set_cutoff": (c_void_p, c_double),
    "batcheig_batch_set_stream": (c_void_p, c_void_p),
    "batcheig_batch_set_triangle": (c_void_p, c_int64, c_int32),
    "batcheig_batch_set_range": (c_void_p, c_int64, c_int64, c_int64),
    "batcheig_batch_set_interval": (c_void_p, c_int64, c_double, c_double, c_int64),
    "batcheig_batch_set_factor": (c_void_p, c_int64, c_void_p),
    "batcheig_batch_set_stack": (*_WHOLE_BATCH, c_int64, c_int64, c_int32, *_STRIDED * 2, c_void_p, c_int64, *_STRIDED),
    "batcheig_batch_set_stack_layouts": (c_void_p, c_int32, c_int32, c_int32),
    "batcheig_batch_set_stack_sizes": (c_void_p,) * 3,
    "batcheig_batch_set_each_a": (*_WHOLE_BATCH, *_MATRIX_ARRAYS),
    "batcheig_batch_set_each_b": (*_WHOLE_BATCH, *_MATRIX_ARRAYS),
    "batcheig_batch_set_each_range": (*_WHOLE_BATCH, c_void_p, c_void_p),
    "batcheig_batch_set_each_interval": (*_WHOLE_BATCH, c_void_p, c_void_p, c_void_p),
    "batcheig_batch_set_each_factor": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_set_each_values": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_set_each_vectors": (*_WHOLE_BATCH, *_MATRIX_ARRAYS),
    "batcheig_solve": (c_void_p, c_void_p),
    "batcheig_estimate": (c_void_p,) * 4,
    "batcheig_enqueue": (*(c_void_p,) * 4, c_int64),
    "batcheig_get_workspace_bytes": (c_void_p,) * 3,
    "batcheig_submit": (c_void_p,) * 3,
    "batcheig_job_wait": (c_void_p, c_void_p),
    "batcheig_job_wait_for": (c_void_p, c_double, c_void_p),
    "batcheig_job_cancel": (c_void_p,),
    "batcheig_job_get_progress": (c_void_p, c_void_p),
    "batcheig_batch_get_failure_count": (c_void_p, c_void_p),
    "batcheig_batch_get_cause": (c_void_p, c_void_p),
    "batcheig_batch_get_matrices": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_statuses": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_stages": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_minors": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_backends": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_devices": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_found": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_ranks": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_residuals": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_orthogonalities": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_rerouted": (*_WHOLE_BATCH, c_void_p),
    "batcheig_batch_get_stage_seconds": (c_void_p, c_int32, c_void_p),
    "batcheig_batch_get_peak_workspace": (c_void_p, c_void_p),
    "batcheig_batch_get_device_count": (c_void_p, c_void_p),
    "batcheig_batch_get_device_load": (c_void_p, c_int64, *(c_void_p,) * 4),
    "batcheig_factorise": (c_void_p, *_WHOLE_BATCH, c_void_p),
    "batcheig_factor_copy": (c_void_p, c_int32, c_void_p, c_int64, c_int64, c_int32),
}


def _locate() -> str:
    if override := os.environ.get("BATCHEIG_LIBRARY"):
        return override
    # An editable install spreads the package over two folders.
    for folder in sys.modules[__name__.rpartition(".")[0]].__path__:
        if (bundled := Path(folder, "libbatcheig.so")).exists():
            return str(bundled)
    raise ImportError(
        "this copy of batcheig has no libbatcheig.so: install it with pip, "
        "or set BATCHEIG_LIBRARY to the path of a built library"
    )


def _raise_on_error(code: Any, *_: Any) -> Any:
    """A failed problem is no exception yet: the caller first collects the rest of the batch."""
    if code in (_SUCCESS, PROBLEM_FAILED):
        return code
    raise _EXCEPTIONS.get(code, RuntimeError)(lib.batcheig_last_error().decode(errors="replace"))


def _declare(library: ctypes.CDLL) -> None:
    for name, argtypes in _FALLIBLE_FUNCTIONS.items():
        function = getattr(library, name)
        function.argtypes, function.restype, function.errcheck = argtypes, c_int32, _raise_on_error
    for handle in "options", "solver", "batch", "job", "factor":
        function = getattr(library, f"batcheig_{handle}_destroy")
        function.argtypes, function.restype = (c_void_p,), None
    for function in library.batcheig_version, library.batcheig_last_error:
        function.argtypes, function.restype = (), c_char_p
    library.batcheig_built_with_cuda.argtypes, library.batcheig_built_with_cuda.restype = (), c_int32


def _load(path: str) -> ctypes.CDLL:
    # Under OMP_PROC_BIND, libgomp pins the thread that loads it. An OpenMP runtime that came later, such as PyTorch's,
    # would then find only that one core.
    cores = os.sched_getaffinity(0)
    try:
        library = ctypes.CDLL(path)
        _declare(library)
    except (OSError, AttributeError) as error:
        raise ImportError(f"cannot use {path} as the batcheig library: {error}") from error
    if os.sched_getaffinity(0) != cores:
        os.sched_setaffinity(0, cores)
    return library


try:
    LIBRARY_PATH = _locate()
    lib = _load(LIBRARY_PATH)
except ImportError as error:
    exit_if_command(error)
    raise


def destroy_with(owner: object, destroy: Any, handle: object) -> None:
    """Calls destroy(handle) once nothing refers to the owner."""
    creator = os.getpid()

    def release() -> None:
        # A forked child has the handle, but neither the threads nor the GPU context behind it.
        if os.getpid() == creator:
            destroy(handle)

    # Not at exit, when a daemon thread may still be solving.
    weakref.finalize(owner, release).atexit = False


def version() -> str:
    """The version of the library that was loaded."""
    return str(lib.batcheig_version().decode())


def gpu_count() -> int:
    """The GPUs that the CUDA backend can use: zero without a driver, or in a build without CUDA."""
    count = c_int32()
    lib.batcheig_get_gpu_count(ctypes.byref(count))
    return count.value


def gpu_diagnosis() -> str:
    """Why there is no usable GPU, or why some are left out, with CUDA's own text. It is "" if all are usable."""
    text = c_char_p()
    lib.batcheig_get_gpu_diagnosis(ctypes.byref(text))
    return (text.value or b"").decode(errors="replace")


class Gpu(NamedTuple):
    ordinal: int
    memory_bytes: int
    name: str


def usable_gpus() -> list[Gpu]:
    """Their ordinals have a gap where the library passes over a GPU that is too old."""
    ordinal, memory, name = c_int32(), c_int64(), ctypes.create_string_buffer(256)
    gpus = []
    for index in range(gpu_count()):
        lib.batcheig_get_gpu(index, ctypes.byref(ordinal), ctypes.byref(memory), name, len(name))
        gpus.append(Gpu(ordinal.value, memory.value, name.value.decode(errors="replace")))
    return gpus
