"""Work in flight: waiting for it, cancelling it, and walking away from it."""

from __future__ import annotations

import copy
import gc
import signal
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import batcheig
from batcheig import Job, Solver
from interpreter import run_python
from problems import Array, assert_solves, random_lists, random_pair

COUNT = 20_000
ENDLESS: dict[str, Any] = {"subset_by_index": (0, 0), "eigvals_only": True, "on_error": "report"}


@pytest.fixture
def endless(rng: np.random.Generator) -> Array:
    """With the keywords ENDLESS, minutes of work in little memory. No test lets it finish."""
    return np.broadcast_to(random_pair(rng, 300)[0], (COUNT, 300, 300))


@pytest.fixture
def cpu() -> Iterator[Solver]:
    with Solver(backend="cpu", threads=1) as solver:
        yield solver


@pytest.fixture
def ctrl_c_soon(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Strikes during the first wait for a job, however long a busy machine takes to get there."""
    wait = Job.wait

    def first_wait(job: Job, timeout: float | None = None) -> bool:
        monkeypatch.setattr(Job, "wait", wait)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        return wait(job, timeout)

    monkeypatch.setattr(Job, "wait", first_wait)
    previous = signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it for a background job.
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)
    signal.signal(signal.SIGINT, interrupt)


def test_a_job_gives_every_thread_the_result(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [3, 8, 5])
    job = solver.submit(a, b)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(Job.result, [job] * 3))
    assert (job.done(), job.progress()) == (True, 3)
    job.cancel()
    assert results == [job.result(timeout=0)] * 3
    assert_solves(results[0], a, b)


def test_a_misuse_raises_at_once_and_a_failure_in_the_result(solver: Solver) -> None:
    with pytest.raises(ValueError, match="verify needs the eigenvectors"):
        solver.submit([np.eye(2)], verify=True, eigvals_only=True)
    job = solver.submit([np.eye(2)], [-np.eye(2)])
    for _ in range(2):
        with pytest.raises(batcheig.BatchError, match="not_positive_definite"):
            job.result()


def test_a_job_holds_its_arguments_until_it_is_collected(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [6])
    matrix, (factor,) = a[0].copy(), solver.factorise(b).factors
    job = solver.submit([matrix], factors=[factor])
    held: list[Any] = [weakref.ref(matrix), weakref.ref(factor)]
    del matrix, factor
    assert all(reference() is not None for reference in held)
    assert_solves(job.result(), a, b)
    assert all(reference() is None for reference in held)


def test_jobs_outlive_their_solver(solver: Solver, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [6, 7])
    with Solver(backend=solver.backend, queue_limit=2) as closed:
        jobs = [closed.submit(a, b) for _ in range(5)]
    for job in jobs:
        assert_solves(job.result(), a, b)


def test_a_job_goes_on_after_a_timeout_until_it_is_cancelled(cpu: Solver, endless: Array) -> None:
    job = cpu.submit(endless, **ENDLESS)
    with pytest.raises(TimeoutError, match=f"of {COUNT} problems have ended after 0.01 s"):
        job.result(timeout=0.01)
    while job.progress() == 0:
        assert not job.wait(0.01)
    job.cancel()
    result = job.result()
    assert set(result.status) == {"ok", "cancelled"}
    assert np.isnan(result.values[:, 0]).tolist() == [status == "cancelled" for status in result.status]


def test_a_job_dropped_in_a_cycle_ends_before_its_arrays_do(cpu: Solver, endless: Array) -> None:
    own = endless[0].copy()
    matrix = weakref.ref(own)
    cycle: list[Any] = [cpu.submit([own] * COUNT, **ENDLESS), own]
    cycle.append(cycle)
    del own, cycle
    for _ in range(2):
        gc.collect()
    assert matrix() is None
    assert cpu.submit([np.eye(2)]).result(timeout=30).ok


@pytest.mark.usefixtures("ctrl_c_soon")
def test_ctrl_c_ends_the_wait_but_not_the_job(cpu: Solver, endless: Array) -> None:
    job = cpu.submit(endless, **ENDLESS)
    with pytest.raises(KeyboardInterrupt):
        job.result()
    assert not job.done()


@pytest.mark.usefixtures("ctrl_c_soon")
def test_ctrl_c_cancels_a_blocking_call(cpu: Solver, endless: Array, monkeypatch: pytest.MonkeyPatch) -> None:
    jobs: list[Job] = []
    cancel = Job.cancel
    monkeypatch.setattr(Job, "cancel", lambda job: (jobs.append(job), cancel(job)))  # type: ignore[func-returns-value]
    with pytest.raises(KeyboardInterrupt):
        cpu.solve_batch(endless, **ENDLESS)
    assert jobs[0].done()
    assert "cancelled" in jobs[0].result().status


def test_a_job_is_not_copied(cpu: Solver) -> None:
    with pytest.raises(TypeError, match="a Job cannot be pickled or copied"):
        copy.copy(cpu.submit([np.eye(2)]))


@pytest.mark.once
def test_a_process_can_fork_and_exit_with_work_in_flight() -> None:
    finished = run_python("""
import os, sys, threading, numpy, batcheig

x = numpy.random.default_rng(0).random((300, 300))
work = dict(a=numpy.broadcast_to(x, (20000, 300, 300)), subset_by_index=(0, 0), on_error="report")
solver = batcheig.Solver(backend="cpu")
kept, awaited = solver.submit(**work), solver.submit(**work)
if os.fork() == 0:
    try:
        kept.result()
    except RuntimeError as error:
        sys.exit(print(error))
print(os.wait()[1])
threading.Thread(target=awaited.result, daemon=True).start()
sys.exit(3)
""")
    assert finished.returncode == 3, finished.stderr
    assert finished.stdout.splitlines() == ["the job belongs to the process that this one was forked from", "0"]
