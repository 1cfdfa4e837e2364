"""NumPy, SciPy and PyTorch under the drop-in. Any Python with pytest can run this file, whatever its LAPACK."""

from __future__ import annotations

import importlib.util
import re

import pytest
from preload import calls, python, solved

STEMS = ["ssy", "dsy", "che", "zhe"]
START = """
import numpy as np
def problem(n, dtype):
    x = np.random.default_rng(n).standard_normal((n, n, 2)) @ [1, 1j if dtype in "FD" else 1]
    return (x + x.conj().T).astype(dtype), (x @ x.conj().T / n + np.eye(n)).astype(dtype)
def check(a, b, w, z):
    assert abs(a @ z - b @ z * w).max() < 50 * len(a) * np.finfo(w.dtype).eps
    assert abs(z.conj().T @ b @ z - np.eye(len(w))).max() < 50 * len(a) * np.finfo(w.dtype).eps
"""

each_destination = pytest.mark.parametrize(("backend", "destination"), [("cpu", "served"), ("auto", "passed on")])


@each_destination
def test_scipy_reaches_every_routine(backend: str, destination: str) -> None:
    script = """
import scipy.linalg, scipy.optimize
for dtype, stem in zip("fdFD", ["ssy", "dsy", "che", "zhe"]):
    a, b = problem(3, dtype)
    for driver in "ev", "evd", "evr", "evx":
        check(a, np.eye(3), *scipy.linalg.eigh(a, driver=driver))
    for driver in "gv", "gvd", "gvx":
        check(a, b, *scipy.linalg.eigh(a, b, driver=driver))
    factor = scipy.linalg.cholesky(b, lower=True)
    c = np.tril(getattr(scipy.linalg.lapack, stem + "gst")(a, factor, lower=1)[0])
    assert np.allclose(factor @ (c + np.tril(c, -1).conj().T) @ factor.conj().T, a, atol=1e-4)
"""
    errors = python(START + script, BATCHEIG_BACKEND=backend)[1]
    families = ["ev", "evd", "evr", "evx", "gv", "gvd", "gvx", "gst"]
    assert calls(errors, destination) == {stem + family: 1 for stem in STEMS for family in families}
    assert solved(errors) == (28 if destination == "served" else 0)


@each_destination
def test_numpy_reaches_it_for_each_matrix_of_a_stack(backend: str, destination: str) -> None:
    script = """
for dtype in "dD":
    a = problem(3, dtype)[0]
    for w, z in zip(*np.linalg.eigh([a, a])):
        check(a, np.eye(3), w, z)
    assert np.allclose(np.linalg.eigvalsh(a), w)
"""
    assert calls(python(START + script, BATCHEIG_BACKEND=backend)[1], destination) == {"dsyevd": 3, "zheevd": 3}


def test_a_large_problem_is_served_unasked() -> None:
    script = "a = problem(400, 'D')[0]; check(a, np.eye(400), *np.linalg.eigh(a))"
    assert calls(python(START + script, BATCHEIG_BACKEND="auto")[1], "served") == {"zheevd": 1}


def test_a_call_for_few_pairs_is_passed_on() -> None:
    script = """
import scipy.linalg
for subset in {"subset_by_index": (0, 23)}, {"subset_by_index": (0, 24)}, {"subset_by_value": (0, 1)}:
    scipy.linalg.eigh(problem(200, "d")[0], **subset)
"""
    errors = python(START + script, BATCHEIG_BACKEND="auto")[1]
    assert (calls(errors, "served"), calls(errors, "passed on")) == ({"dsyevr": 1}, {"dsyevr": 2})


def test_everything_else_keeps_its_libraries_and_its_bits() -> None:
    script = """
a, b = problem(400, "D")
np.linalg.eigh(a)
import hashlib, scipy.linalg, scipy.optimize
for result in a @ b, np.linalg.solve(b, a), scipy.linalg.cholesky(b), *scipy.linalg.eigh(a[:3, :3], b[:3, :3]):
    print(hashlib.sha256(result.tobytes()).hexdigest())
print(*sorted({line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}), sep="\\n")
"""
    ours = python(START + script, BATCHEIG_BACKEND="auto", CUDA_VISIBLE_DEVICES="")[0].splitlines()
    plain = python(START + script, LD_PRELOAD="")[0].splitlines()
    assert [line for line in ours if not re.search(r"/(libbatcheig|libcuda|batcheig.libs/)[^/]*$", line)] == plain


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch")
@each_destination
@pytest.mark.parametrize("first", ["torch", "scipy.linalg"])
def test_torch_works_beside_scipy(backend: str, destination: str, first: str) -> None:
    script = f"""
import {first}, scipy.linalg, torch
for dtype in "fdFD":
    a = problem(3, dtype)[0]
    check(a, np.eye(3), *(result.numpy() for result in torch.linalg.eigh(torch.from_numpy(a))))
    check(a, np.eye(3), *scipy.linalg.eigh(a))
"""
    errors = python(START + script, BATCHEIG_BACKEND=backend)[1]
    assert calls(errors, destination) == {stem + family: 1 for stem in STEMS for family in ("evd", "evr")}
