"""batcheig.mpi, and through it the C interface, under mpirun. Each rank runs this file as a script."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pytest

import batcheig
from interpreter import run_python
from problems import assert_eigenpairs, assert_solves, random_lists, random_stacks

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from batcheig._request import Keywords

# They let Open MPI run as root and on fewer cores than ranks, and skip its search for a network.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OPENBLAS_NUM_THREADS": "1",
}


def test_three_ranks_solve_together() -> None:
    pytest.importorskip("mpi4py")
    pytest.importorskip("batcheig.mpi", exc_type=ImportError)
    mpirun = shutil.which("mpirun")
    assert mpirun is not None
    # With -m mpi4py, an exception on one rank ends them all.
    command = [mpirun, "-n", "3", sys.executable, "-m", "mpi4py", __file__]
    # The expected shares are those of ranks with one thread each.
    environment = SETTINGS | os.environ | {"OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("passed") == 3


def test_an_mpi4py_on_another_mpi_is_named() -> None:
    pytest.importorskip("batcheig.mpi", exc_type=ImportError)
    script = """
import sys, unittest.mock, batcheig.mpi
sys.modules["mpi4py"] = mpi4py = unittest.mock.Mock()
mpi4py.MPI.Is_finalized.return_value = False
mpi4py.MPI.Get_library_version.return_value = "Other MPI 1.0, with details"
batcheig.mpi.solve_batch(unittest.mock.Mock(py2f=lambda: 0), [])
"""
    assert re.search(r"mpi4py uses another MPI library \(Other MPI 1.0\) than batcheig \(\w", run_python(script).stderr)


def a_root_shares_out_its_problems(comm: Intracomm, rng: np.random.Generator) -> None:
    a, b = random_stacks(rng, 9, 64) if comm.rank == 0 else (None, None)
    result = batcheig.mpi.solve_batch(comm, a, b, subset_by_index=(2, 9), backend="cpu")
    assert result.transport == "mpi"
    if a is None or b is None:
        assert (len(result.values), result.received, result.load[0].problems) == (0, 3, 3)
        return
    assert sorted(result.solved_by) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert (result.sent, result.bytes_sent, result.vectors.shape) == (6, 6 * 64 * 65 * 16, (9, 64, 8))
    for k in range(9):
        assert_eigenpairs(a[k], b[k], result.values[k], result.vectors[k], first=2)


def pools_of_different_types_gather_their_values(comm: Intracomm, rng: np.random.Generator) -> None:
    orders = [[5], [], [20, 31, 8, 17, 25, 12]]
    a, b = random_lists(rng, orders[comm.rank], np.float32 if comm.rank == 0 else np.complex128)
    solver = batcheig.mpi.make_solver(comm, backend="cpu", time_stages=True)
    result = batcheig.mpi.solve_batch(comm, a, b, solver=solver, lower=False, balance="always", buffer_limit=1)
    assert_solves(result, a, b)
    assert (result.sent > 0, result.received > 0) == (comm.rank == 2, comm.rank != 2)
    assert result.stage_seconds is not None
    assert sum(result.stage_seconds.values()) > 0

    values = batcheig.mpi.allgather_values(comm, result)
    assert [len(each) for each in values] == orders[0] + orders[2]
    assert np.array_equal(values[-1], comm.bcast(result.values[-1:], root=2)[0])


def a_bad_matrix_fails_on_its_owner_alone(comm: Intracomm, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [8] * 6 if comm.rank == 1 else [])
    try:
        result = batcheig.mpi.solve_batch(comm, a, [-each for each in b], balance="always", backend="cpu")
        assert comm.rank != 1
    except batcheig.BatchError as error:
        result = error.result
        assert (result.status, set(result.solved_by)) == (["not_positive_definite"] * 6, {0, 1, 2})
        assert (result.matrix, result.cause) == (["b"] * 6, "")
    assert [len(each) for each in batcheig.mpi.allgather_values(comm, result)] == [0] * 6


def the_manuals_example_survives_a_nan_on_one_rank(comm: Intracomm, rng: np.random.Generator) -> None:
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/mpi.md").read_text(), re.DOTALL)
    a, b = random_stacks(rng, 1, 4)
    names: dict[str, Any] = {"my_a": a * np.nan if comm.rank == 1 else a, "my_b": b, "bands": 2}
    exec(example, names)
    assert [len(each) for each in names["energies"]] == [2, 0, 2]


def a_misuse_on_one_rank_is_raised_on_all(comm: Intracomm, rng: np.random.Generator) -> None:
    good, _ = random_lists(rng, [4])
    odd = comm.rank == 1
    with pytest.raises(ValueError, match=r"^rank 1: .*square"):
        batcheig.mpi.solve_batch(comm, [np.ones((2, 3))] if odd else good)
    with pytest.raises(TypeError, match=r"^rank 1: "):
        batcheig.mpi.solve_batch(comm, [np.array([["text"]])] if odd else good)
    with pytest.raises(ValueError, match=r"^rank 1: verify needs the eigenvectors"):
        batcheig.mpi.solve_batch(comm, good, verify=odd, eigvals_only=True)
    with pytest.raises(ValueError, match=r"^rank 1: balance is never, but on rank 0 it is auto"):
        batcheig.mpi.solve_batch(comm, good, balance="never" if odd else "auto")
    with pytest.raises(batcheig.BackendUnavailableError, match=r"^rank 0: NCCL cannot start"):
        batcheig.mpi.solve_batch(comm, good, backend="cpu", transport="nccl")
    with pytest.raises(TypeError, match=r"^rank 1: solver is of type str"):
        batcheig.mpi.solve_batch(comm, good, solver="cpu" if odd else None)
    result = batcheig.mpi.solve_batch(comm, good)
    assert_solves(result, good)
    with pytest.raises(ValueError, match=r"^rank 1: the call is allgather_values, but on rank 0 it is solve_batch"):
        batcheig.mpi.allgather_values(comm, result) if odd else batcheig.mpi.solve_batch(comm, good)
    with pytest.raises(ValueError, match=r"^rank 1: the call is place, but on rank 0 it is make_solver"):
        batcheig.mpi.place(comm) if odd else batcheig.mpi.make_solver(comm)


def keywords_mean_the_same_wherever_a_problem_is_solved(comm: Intracomm, rng: np.random.Generator) -> None:
    a, b = random_lists(rng, [12, 0, 9, 12, 1, 10, 11, 12] if comm.rank == 2 else [])
    keywords: Keywords = {"cutoff": 0.9, "subset_by_value": (0, np.inf), "verify": True, "backend": "cpu"}
    at_home = batcheig.solve_batch(a, b, **keywords)
    result = batcheig.mpi.solve_batch(comm, a, b, balance="always", **keywords)
    assert any(0 < rank < len(m) and by != 2 for rank, m, by in zip(result.rank, a, result.solved_by)) == bool(a)
    assert result.rank == at_home.rank
    for values, expected in zip(result.values, at_home.values):
        np.testing.assert_allclose(values, expected)


def c_callers_gather_and_refuse(comm: Intracomm, rng: np.random.Generator) -> None:
    """The functions of mpi.h that batcheig.mpi has no use for."""
    from batcheig._library import lib
    from batcheig._solver import prepare

    front_end, handle, int64 = batcheig.mpi._lib, comm.py2f(), ctypes.c_int64
    options, solver = ctypes.c_void_p(), ctypes.c_void_p()
    lib.batcheig_options_create(ctypes.byref(options))
    assert front_end.batcheig_mpi_place_fortran(handle, options) == 0
    lib.batcheig_solver_create(options, ctypes.byref(solver))
    call = prepare(None, [np.diag(10.0 * comm.rank + np.arange(comm.rank + 1))])
    assert front_end.batcheig_mpi_solve_fortran(solver if comm.rank else None, handle, call.batch.handle) == 0
    lib.batcheig_solver_destroy(solver)
    lib.batcheig_options_destroy(options)

    values, found = np.zeros((3, 3)), np.zeros(3, np.int32)

    def gather(stride: int) -> int:
        arguments = call.batch.handle, int64(3), values.ctypes, int64(stride), found.ctypes
        return int(front_end.batcheig_mpi_allgather_values_fortran(handle, *arguments))

    assert (gather(3), found.tolist()) == (0, [1, 2, 3])
    np.testing.assert_allclose(values, np.array([[0, np.nan, np.nan], [10, 11, np.nan], [20, 21, 22]]))
    assert gather(2 if comm.rank == 2 else 3) == 2
    assert lib.batcheig_last_error() == b"rank 2: stride is 2, but must be at least 3"
    assert (front_end.batcheig_mpi_refuse_fortran(handle, b"no input") if comm.rank == 1 else gather(3)) == 2
    assert lib.batcheig_last_error() == b"rank 1: no input"


def expect_refusal(comm: Intracomm, complaint: str) -> None:
    for function in batcheig.mpi.solve_batch, batcheig.mpi.allgather_values:
        with pytest.raises(ValueError, match=complaint):
            function(comm, [])


def expect_refusal_without_mpi(comm: Intracomm, complaint: str) -> None:
    expect_refusal(comm, complaint)
    with pytest.raises(ValueError, match=complaint):
        batcheig.mpi._lib.batcheig_mpi_solve_fortran(None, 0, None)


def main() -> None:
    import mpi4py

    mpi4py.rc(initialize=False)
    from mpi4py import MPI

    expect_refusal_without_mpi(MPI.COMM_WORLD, "MPI_Init has not been called")
    MPI.Init_thread(MPI.THREAD_FUNNELED)
    for scenario in (
        a_root_shares_out_its_problems,
        pools_of_different_types_gather_their_values,
        a_bad_matrix_fails_on_its_owner_alone,
        the_manuals_example_survives_a_nan_on_one_rank,
        a_misuse_on_one_rank_is_raised_on_all,
        keywords_mean_the_same_wherever_a_problem_is_solved,
        c_callers_gather_and_refuse,
    ):
        scenario(MPI.COMM_WORLD, np.random.default_rng(MPI.COMM_WORLD.rank))
    freed = MPI.COMM_WORLD.Dup()
    batcheig.mpi.solve_batch(freed, None)
    freed.Free()
    expect_refusal(freed, "MPI_COMM_NULL")
    MPI.Finalize()
    expect_refusal_without_mpi(MPI.COMM_WORLD, "MPI_Finalize has been called")
    print("passed")


if __name__ == "__main__":
    main()
