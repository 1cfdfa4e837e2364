"""Owns a solver of the C interface."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from ctypes import byref, c_int32, c_void_p
from dataclasses import dataclass

from ._library import destroy_with, lib
from ._request import require_choice
from ._result import Backend

# The position of a name in these sequences is its code in batcheig.h.
BACKENDS = tuple(Backend)
TRIDIAGONALS = ("auto", "host", "device")


@dataclass(frozen=True)
class Options:
    """The keywords of Solver. Integers are checked here, since ctypes would wrap one that is too large."""

    backend: str
    tridiagonal: str
    workspace_limit: int | None
    devices: tuple[int, ...] | None
    threads: int | None
    coalesce: bool
    queue_limit: int
    time_stages: bool
    trace_file: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        require_choice("backend", self.backend, BACKENDS)
        require_choice("tridiagonal", self.tridiagonal, TRIDIAGONALS)
        require_choice("coalesce", self.coalesce, (True, False))
        require_choice("time_stages", self.time_stages, (True, False))
        _require_integer("queue_limit", self.queue_limit, 1, bits=64)
        if self.workspace_limit is not None:
            _require_integer("workspace_limit", self.workspace_limit, 1, bits=64)
        if self.threads is not None:
            _require_integer("threads", self.threads, 1, bits=32)
        if self.trace_file is not None and b"\0" in os.fsencode(self.trace_file):
            raise ValueError("trace_file holds a null character")


def read_ordinals(devices: Iterable[int]) -> tuple[int, ...]:
    """Checks the `devices` of Solver."""
    if not isinstance(devices, Iterable):
        raise TypeError(f"devices is {devices!r}, but must be a list of CUDA ordinals")
    ordinals = tuple(devices)
    if not ordinals:
        raise ValueError('devices is empty: pass None for all GPUs, or backend="cpu" for none')
    for ordinal in ordinals:
        _require_integer("an entry of devices", ordinal, 0, bits=32)
    return ordinals


class NativeSolver:
    """A batcheig_solver that lives as long as something refers to it, so it cannot vanish under a running call."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.handle, settings, code = c_void_p(), c_void_p(), c_int32()
        destroy_with(self, lib.batcheig_solver_destroy, self.handle)
        lib.batcheig_options_create(byref(settings))
        try:
            _set(settings, options)
            lib.batcheig_solver_create(settings, byref(self.handle))
        finally:
            lib.batcheig_options_destroy(settings)
        lib.batcheig_solver_get_backend(self.handle, byref(code))
        self.backend = BACKENDS[code.value]


def _set(settings: c_void_p, options: Options) -> None:
    lib.batcheig_options_set_backend(settings, BACKENDS.index(options.backend))
    lib.batcheig_options_set_tridiagonal(settings, TRIDIAGONALS.index(options.tridiagonal))
    lib.batcheig_options_set_workspace_limit(settings, int(options.workspace_limit or 0))
    lib.batcheig_options_set_threads(settings, int(options.threads or 0))
    lib.batcheig_options_set_coalesce(settings, bool(options.coalesce))
    lib.batcheig_options_set_queue_limit(settings, int(options.queue_limit))
    lib.batcheig_options_set_time_stages(settings, bool(options.time_stages))
    if options.devices is not None:
        count = len(options.devices)
        lib.batcheig_options_set_devices(settings, count, (c_int32 * count)(*options.devices))
    if options.trace_file is not None:
        lib.batcheig_options_set_trace_file(settings, os.fsencode(options.trace_file))


def _require_integer(name: str, value: int, least: int, *, bits: int) -> None:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not least <= number < 2 ** (bits - 1):
        raise ValueError(f"{name} is {value}, but must be at least {least} and below 2^{bits - 1}")
