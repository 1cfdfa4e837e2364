"""The drop-in beside a GPU that is absent, emulated, broken or full."""

from __future__ import annotations

import re

import pytest
from preload import DROP_IN_PATH, LIBRARY, python

SOLVE_ONCE = """
import ctypes
process = ctypes.CDLL(None)
def solve():
    one, info, a, b, w = ctypes.c_int(1), ctypes.c_int(), ctypes.c_double(6), ctypes.c_double(4), ctypes.c_double()
    arguments = [one, ctypes.c_char(b"V"), ctypes.c_char(b"L"), one, a, one, b, one, w]
    process.dsygv_(*map(ctypes.byref, [*arguments, (ctypes.c_double * 2)(), ctypes.c_int(2), info]))
    print(info.value, w.value, b.value)
"""


@pytest.mark.parametrize(("backend", "cause"), [("cuda", "no GPU is usable"), ("gpu", "must be auto, cpu or cuda")])
def test_a_backend_that_is_not_there_fails_the_call(backend: str, cause: str) -> None:
    script = SOLVE_ONCE + "solve()"
    output, errors = python(script, BATCHEIG_BACKEND=backend, CUDA_VISIBLE_DEVICES="")
    assert output == "1 nan 4.0\n"
    assert re.search(f"batcheig: DSYGV: .*{cause}", errors)


def on_an_emulated_gpu(script: str, backend: str, memory_bytes: int = 1 << 30) -> tuple[str, str]:
    libraries = f"{LIBRARY.with_name('libbatcheig_emulated.so')} {DROP_IN_PATH}"
    return python(
        script, LD_PRELOAD=libraries, BATCHEIG_BACKEND=backend, BATCHEIG_EMULATION_MEMORY_BYTES=str(memory_bytes)
    )


@pytest.mark.parametrize(
    ("backend", "orders", "report"),
    [
        ("auto", [3, 100, 256], "(2 cpu, 0 cuda)"),
        ("auto", [3, 999, 150, 99, 100], "(2 cpu, 2 cuda)"),
        ("cpu", [3, 999, 150], "(3 cpu, 0 cuda)"),
        ("cuda", [3], "(0 cpu, 1 cuda)"),
    ],
)
def test_only_enough_large_problems_go_to_the_gpu_unless_the_backend_is_named(
    backend: str, orders: list[int], report: str
) -> None:
    script = f"""
import numpy as np, scipy.linalg
for n in {orders}:
    assert np.allclose(scipy.linalg.eigh(np.diag(np.arange(n) + 0j), 2 * np.eye(n))[0], np.arange(n) / 2)
"""
    assert report in on_an_emulated_gpu(script, backend)[1]


def test_the_cpu_takes_over_from_a_gpu_that_breaks() -> None:
    output, _ = on_an_emulated_gpu(SOLVE_ONCE + "solve(); process.batcheig_emulated_set_broken(1); solve()", "cuda")
    assert output == "0 1.5 2.0\n" * 2


def test_the_cpu_takes_over_from_a_gpu_that_is_full_and_says_so_once() -> None:
    script = """
for shift in range(30, 0, -1):
    while process.batcheig_emulated_allocate(0, ctypes.c_size_t(1 << shift)): pass
solve(); solve()
"""
    output, errors = on_an_emulated_gpu(SOLVE_ONCE + script, "cuda", memory_bytes=1 << 20)
    assert output == "0 1.5 2.0\n" * 2
    assert errors.count("batcheig: DSYGV: the CPU takes the calls that fail on the GPU") == 1
    assert "first for: out_of_memory (GPU 0 is out of memory" in errors


def test_a_forked_child_keeps_off_the_gpu() -> None:
    script = "import os, sys; solve(); sys.stdout.flush(); os.wait() if os.fork() else solve()"
    output, errors = on_an_emulated_gpu(SOLVE_ONCE + script, "cuda")
    assert output == "0 1.5 2.0\n" * 2
    assert re.findall(r"\(.*\)", errors) == ["(1 cpu, 0 cuda)", "(0 cpu, 1 cuda)"]
