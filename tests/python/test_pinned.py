"""Pinned host arrays are read after the copy that fills them, earlier in the current stream."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass, field
from typing import Any, Callable
from unittest.mock import Mock

import numpy as np
import pytest

import batcheig
import emulated_cupy
from batcheig._library import lib
from libraries import DIAGONAL, SPIN_CYCLES, open_library, spin_kernel
from problems import Array

STREAM = 2**40 + 16

IN_PLACE: dict[str, Callable[[Any], Any]] = {
    "stack": lambda x: x,
    "list": list,
    "NumPy's view of a view": lambda x: np.asarray(x)[:, :3].swapaxes(1, 2),
    "broadcast": lambda x: np.broadcast_to(np.asarray(x)[0], (2, 3, 3)),
}
COPIED: dict[str, Callable[[Any], Any]] = {
    "another type": lambda x: [x[0], DIAGONAL[1] + 0j],
    "reversed": lambda x: np.asarray(x)[:, ::-1, ::-1],
    "rows": lambda x: [list(matrix) for matrix in x],
}
FORMS = {**IN_PLACE, **COPIED}


@dataclass
class Pending:
    """A pinned array that holds zeros until the host waits for the stream. No GPU is involved."""

    array: Any
    memory: Array
    named: list[int] = field(default_factory=list)
    waits: int = 0
    ptr: int = STREAM
    cuda_stream: int = STREAM

    def synchronize(self) -> None:
        self.waits += 1
        self.memory[...] = DIAGONAL


def pending_in(package: str, monkeypatch: pytest.MonkeyPatch, dtype: Any = np.float64) -> Pending:
    if package == "cupy":
        buffer: Any = emulated_cupy.PinnedMemoryPointer(DIAGONAL.nbytes)
        memory = np.frombuffer(buffer).reshape(DIAGONAL.shape)
        pending = Pending(memory, memory)
        monkeypatch.setitem(sys.modules, "cupy", emulated_cupy)
        monkeypatch.setattr(emulated_cupy, "streams", {0: pending})
    else:
        torch, memory = open_library("torch-cpu", monkeypatch).module, np.zeros_like(DIAGONAL, dtype)
        pending = Pending(torch.from_numpy(memory), memory)
        start = memory.ctypes.data
        monkeypatch.setattr(torch.Tensor, "is_pinned", lambda x: x.untyped_storage().data_ptr() == start)
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "current_stream", lambda _: pending)
    monkeypatch.setattr(lib, "batcheig_batch_set_stream", lambda _, stream: pending.named.append(stream))
    return pending


def assert_diagonal(result: batcheig.Result) -> None:
    np.testing.assert_allclose([np.asarray(values) for values in result.values], [[1, 2, 3]] * 2)


@pytest.mark.parametrize("form", IN_PLACE)
@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_the_current_stream_reaches_the_library(monkeypatch: pytest.MonkeyPatch, package: str, form: str) -> None:
    pending, solver = pending_in(package, monkeypatch), batcheig.Solver()
    given = IN_PLACE[form](pending.array)
    solver.solve_batch(given)
    solver.submit(DIAGONAL, given, on_error="report").result()
    solver.factorise(given, on_error="report")
    assert pending.named == [STREAM] * 3
    assert pending.waits == (3 if solver.backend == "cpu" else 0)


@pytest.mark.parametrize("form", COPIED)
@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_the_host_waits_before_it_copies(monkeypatch: pytest.MonkeyPatch, package: str, form: str) -> None:
    assert_diagonal(batcheig.solve_batch(COPIED[form](pending_in(package, monkeypatch).array)))


def test_the_host_waits_before_it_resolves_a_lazy_view(monkeypatch: pytest.MonkeyPatch) -> None:
    assert_diagonal(batcheig.solve_batch(pending_in("torch", monkeypatch, np.complex128).array.mH))


@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_pageable_memory_waits_for_nothing(monkeypatch: pytest.MonkeyPatch, package: str) -> None:
    pending = pending_in(package, monkeypatch)
    batcheig.solve_batch(pending.array + 1, DIAGONAL.astype(np.float32))
    assert (STREAM in pending.named, pending.waits) == (False, 0)


def test_a_host_tensor_does_not_start_cuda(monkeypatch: pytest.MonkeyPatch) -> None:
    torch = open_library("torch-cpu", monkeypatch).module
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    for owner, name in (torch.Tensor, "is_pinned"), (torch.cuda, "current_device"), (torch.cuda, "current_stream"):
        monkeypatch.setattr(owner, name, Mock(side_effect=AssertionError(name)))
    assert_diagonal(batcheig.solve_batch(torch.tensor(DIAGONAL)))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("backend", ["auto", "cpu", "cuda"])
@pytest.mark.parametrize("legacy", [False, True])
def test_a_real_copy_of_pytorch(monkeypatch: pytest.MonkeyPatch, legacy: bool, backend: Any, form: str) -> None:
    library = open_library("torch-cuda", monkeypatch)
    torch, a = library.module, library.put(DIAGONAL)
    pinned = torch.zeros_like(a, device="cpu").pin_memory()
    torch.cuda.synchronize()
    with torch.cuda.stream(None if legacy else torch.cuda.Stream()):
        for _ in range(2):  # The first round allocates, which waits for the whole device.
            pinned.zero_()
            torch.cuda._sleep(SPIN_CYCLES)
            pinned.copy_(a, non_blocking=True)
            assert_diagonal(batcheig.solve_batch(FORMS[form](pinned), backend=backend))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("backend", ["auto", "cpu", "cuda"])
@pytest.mark.parametrize("legacy", [False, True])
def test_a_real_copy_of_cupy(monkeypatch: pytest.MonkeyPatch, legacy: bool, backend: Any, form: str) -> None:
    cupy = open_library("cupy", monkeypatch).module
    spin, a = spin_kernel(cupy), cupy.asarray(DIAGONAL)
    pinned = importlib.import_module("cupyx").empty_like_pinned(DIAGONAL)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream.null if legacy else cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):
            pinned[...] = 0
            spin((1,), (1,), (np.int64(SPIN_CYCLES),))
            a.get(out=pinned, blocking=False)
            assert_diagonal(batcheig.solve_batch(FORMS[form](pinned), backend=backend))
