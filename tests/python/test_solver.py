"""Choosing a backend, and the life of a solver."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import batcheig
from batcheig import Solver
from interpreter import run_python
from problems import assert_solves, random_lists

BATCH = [np.eye(2)]
BEST_BACKEND = "cuda" if batcheig.gpu_count() else "cpu"


def test_auto_takes_a_gpu_if_there_is_one() -> None:
    assert Solver().backend == BEST_BACKEND


def test_a_named_backend_overrides_the_choice_of_an_auto_solver() -> None:
    assert Solver().solve_batch(BATCH, backend=batcheig.Backend(BEST_BACKEND)).backend == [BEST_BACKEND]


def test_the_environment_decides_auto_at_each_call_and_nothing_else(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BATCHEIG_BACKEND", "cpu")
    assert batcheig.solve_batch(BATCH).backend == ["cpu"]
    assert batcheig.solve_batch(BATCH, backend=batcheig.Backend(BEST_BACKEND)).backend == [BEST_BACKEND]

    monkeypatch.setenv("BATCHEIG_BACKEND", "abacus")
    assert batcheig.solve_batch(BATCH, backend="cpu").backend == ["cpu"]
    with pytest.raises(ValueError, match=r"BATCHEIG_BACKEND.*abacus"):
        batcheig.solve_batch(BATCH)


@pytest.mark.skipif(batcheig.gpu_count() > 0, reason="there is a GPU")
def test_cuda_without_a_gpu_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(batcheig.BackendUnavailableError):
        batcheig.solve_batch(BATCH, backend="cuda")
    with pytest.raises(batcheig.BackendUnavailableError):
        Solver(backend="cpu").solve_batch(BATCH, backend="cuda")
    monkeypatch.setenv("BATCHEIG_BACKEND", "cuda")
    with pytest.raises(batcheig.BackendUnavailableError):
        batcheig.solve_batch(BATCH)


def test_a_call_can_override_its_solvers_backend(solver: Solver) -> None:
    assert solver.solve_batch(BATCH, backend="cpu").backend == ["cpu"]
    assert solver.solve_batch(BATCH).backend == [solver.backend]


def test_results_outlive_a_closed_solver(rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [3, 4])
    with Solver() as solver:
        result = solver.solve_batch(a, b)
    solver.close()
    with pytest.raises(ValueError, match="the solver is closed"):
        solver.solve_batch(a, b)
    assert_solves(result, a, b)


def test_threads_can_share_a_solver(solver: Solver, rng: np.random.Generator) -> None:
    batches = [random_lists(rng, [n, 3, n + 1]) for n in range(2, 10)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda batch: solver.solve_batch(*batch), batches))
    for result, (a, b) in zip(results, batches):
        assert_solves(result, a, b)


def test_the_result_says_what_each_device_did(solver: Solver, rng: np.random.Generator) -> None:
    result = solver.solve_batch(*random_lists(rng, [3, 9, 4]))
    assert result.load[-1].backend == "cpu"
    assert [load.problems for load in result.load] == [result.device.count(load.device) for load in result.load]
    assert all((load.seconds > 0) == (load.problems > 0) and not load.lost for load in result.load)
    assert result.rerouted == [False] * 3
    assert result.stage_seconds is None


def test_stages_are_timed_on_request(solver: Solver, rng: np.random.Generator) -> None:
    seconds = Solver(backend=solver.backend, time_stages=True).solve_batch(*random_lists(rng, [12])).stage_seconds
    assert seconds is not None
    assert list(seconds) == list(batcheig.Stage)[1:]
    assert seconds[batcheig.Stage.STEDC] > 0


def test_an_estimate_bounds_the_workspace_and_grows_with_the_batch(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [22, 19])
    estimate = solver.estimate(a, b)
    assert 0 < solver.solve_batch(a, b).peak_workspace <= estimate.workspace_bytes
    assert 0 < estimate.seconds < solver.estimate([np.eye(500)] * 100).seconds
    with pytest.raises(ValueError, match="verify needs the eigenvectors"):
        solver.estimate(a, b, verify=True, eigvals_only=True)


@pytest.mark.skipif(batcheig.gpu_count() == 0, reason="no GPU")
def test_a_gpu_that_is_listed_twice_counts_as_two(rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [4, 5, 6, 7])
    solver = Solver(backend="cuda", devices=np.zeros(2, int), threads=1, coalesce=False, queue_limit=1)
    result = solver.solve_batch(a, b)
    assert [load.device for load in result.load] == [0, 0, -1]
    assert_solves(result, a, b)
    assert solver.solve_batch(a, b, backend="cpu").backend == ["cpu"] * 4


def test_a_solver_leaves_its_trace(tmp_path: Path) -> None:
    with Solver(trace_file=tmp_path / "zeit ö.json") as solver:
        solver.solve_batch(BATCH)
    assert '"ph"' in json.dumps(json.loads((tmp_path / "zeit ö.json").read_text()))


@pytest.mark.once
def test_a_forked_child_can_solve_on_the_cpu() -> None:
    finished = run_python("""
import multiprocessing, numpy, batcheig

def lowest(shift):
    return batcheig.solve_batch([shift * numpy.eye(40)] * 16, backend="cpu").values[0][0]

print(lowest(1))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(lowest, [2]).get(timeout=60))
""")
    assert finished.stdout.split() == ["1.0", "2.0"], finished.stderr


@pytest.mark.once
def test_a_library_that_cannot_be_loaded_is_named(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("BATCHEIG_LIBRARY", str(tmp_path / "absent.so"))
    assert f"ImportError: cannot use {tmp_path / 'absent.so'}" in run_python("import batcheig").stderr
