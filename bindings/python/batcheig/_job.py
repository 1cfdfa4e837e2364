"""A batch that is being solved while its caller goes on."""

from __future__ import annotations

import atexit
import math
import os
import threading
import time
import weakref
from ctypes import byref, c_int32, c_int64, c_void_p
from typing import NoReturn

from ._call import Call
from ._library import destroy_with, lib
from ._result import Result, conclude

_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05

# What the library may still read or write. An entry goes only after its job has ended, so neither the order in which
# the collector takes a cycle apart nor an exception in a finaliser can free an array too soon.
_in_flight: dict[object, tuple[Call, weakref.ref[Job]]] = {}


class Job:
    """A batch that `Solver.submit` has queued. Any number of threads may use it, also after its solver is closed.

    Dropping it, or leaving the interpreter, cancels it and waits for the problems that are running.
    """

    def __init__(self, call: Call) -> None:
        self._handle, self._key, self._process = c_void_p(), object(), os.getpid()
        self._count, self._on_error = call.batch.count, call.request.on_error
        self._lock = threading.Lock()
        self._result: Result | None = None
        # Before the work is queued, because Ctrl-C can strike between any two lines.
        destroy_with(self, _destroy, (self._handle, self._key))
        _in_flight[self._key] = call, weakref.ref(self)
        lib.batcheig_submit(call.solver.handle, call.batch.handle, byref(self._handle))

    def result(self, timeout: float | None = None) -> Result:
        """Waits, and returns or raises what `solve_batch` would. It may be called again.

        Raises:
            TimeoutError: After `timeout` seconds. The job goes on, as it does after Ctrl-C.
            BatchError: If a problem failed or was cancelled, and `on_error` was "raise".
        """
        if not self.wait(timeout):
            raise TimeoutError(f"{self.progress()} of {self._count} problems have ended after {timeout} s")
        with self._lock:
            if self._result is None:
                call, _ = _in_flight[self._key]
                lib.batcheig_job_wait(self._handle, call.batch.handle)
                self._result = call.collect()
                del _in_flight[self._key]
        return conclude(self._result, self._on_error)

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the job has ended, after at most `timeout` seconds. Other threads run meanwhile, and Ctrl-C works."""
        if timeout is not None and math.isnan(timeout):
            raise ValueError("timeout is nan, but must be a number of seconds or None")
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        ended = c_int32()
        while True:
            left = max(deadline - time.monotonic(), 0.0)
            lib.batcheig_job_wait_for(self._own_handle(), min(left, _SECONDS_BETWEEN_SIGNAL_CHECKS), byref(ended))
            if ended.value or left == 0:
                return bool(ended.value)

    def done(self) -> bool:
        """Whether every problem has ended, so that `result` will not wait."""
        return self.wait(0)

    def progress(self) -> int:
        """How many of the problems have ended, with any status."""
        problems = c_int64()
        lib.batcheig_job_get_progress(self._own_handle(), byref(problems))
        return problems.value

    def cancel(self) -> None:
        """Ends the problems that have not started with the status "cancelled", and lets the others finish."""
        lib.batcheig_job_cancel(self._own_handle())

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Job cannot be pickled or copied, but its result can")

    def _own_handle(self) -> c_void_p:
        if os.getpid() != self._process:
            raise RuntimeError("the job belongs to the process that this one was forked from")
        return self._handle


def run_interruptibly(call: Call) -> Result:
    """Solves the batch. After Ctrl-C it cancels what has not started, and waits for the rest."""
    job = Job(call)
    try:
        return job.result()
    except BaseException:
        job.cancel()
        job.wait()
        raise


def _destroy(job: tuple[c_void_p, object]) -> None:
    handle, key = job
    lib.batcheig_job_destroy(handle)
    _in_flight.pop(key, None)


@atexit.register
def _stop_all() -> None:
    """Ends the work before the interpreter frees its arrays. The handles stay, since a daemon thread may hold one."""
    jobs = [job for _, reference in list(_in_flight.values()) if (job := reference()) and job._handle]
    for job in jobs:
        job.cancel()
    for job in jobs:
        lib.batcheig_job_wait(job._handle, None)


os.register_at_fork(after_in_child=_in_flight.clear)
