"""A misuse raises before any work, and names its cause."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pytest
import scipy.sparse.linalg

import batcheig

EYE = np.eye(3)
TWO = [EYE, EYE]
MASKED = np.ma.masked_equal(EYE, 0)


class GpuArray:
    """Of a library that the package does not know. It is refused before its address is used."""

    def __init__(self, **entries: Any) -> None:
        self.__cuda_array_interface__ = {"shape": (3, 3), "typestr": "<f8", "data": (0, False), "version": 3, **entries}


class Variable:
    """Like one of netCDF, which reads its missing values as masked."""

    def __array__(self, *arguments: object, **keywords: object) -> Any:
        return MASKED


MISUSES: list[tuple[dict[str, Any], type[Exception], str]] = [
    ({"a": EYE}, ValueError, "a is a single matrix"),
    ({"a": EYE.tolist()}, ValueError, "a is a single matrix"),
    ({"a": None}, TypeError, "a is None"),
    ({"a": {"gamma": EYE}}, TypeError, "a is a mapping, not a batch: pass a.values()"),
    ({"b": "s.npy"}, TypeError, "b is a file name"),
    ({"a": 1.0}, ValueError, "a has shape ()"),
    ({"a": np.ones((2, 3, 4))}, ValueError, "a has shape (2, 3, 4)"),
    ({"a": np.ones((2, 2, 3, 3))}, ValueError, "a has shape (2, 2, 3, 3)"),
    ({"a": [EYE, np.ones((3, 4))]}, ValueError, "problem 1: a has shape (3, 4)"),
    ({"a": [EYE, np.ones(3)]}, ValueError, "problem 1: a has shape (3,)"),
    ({"a": [EYE, None]}, TypeError, "problem 1: a is None"),
    ({"a": [EYE, EYE.astype(object)]}, TypeError, "problem 1: a has dtype object"),
    ({"a": [EYE, "h.npy"]}, TypeError, "problem 1: a has dtype <U5"),
    ({"a": np.array(TWO, np.longdouble)}, TypeError, "a has dtype float128"),
    ({"a": [EYE, scipy.sparse.csr_matrix(EYE)]}, TypeError, "problem 1: a is sparse"),
    ({"a": [EYE, np.ma.masked_equal(EYE, 0)]}, ValueError, "problem 1: a has masked entries"),
    ({"a": np.ma.masked_equal(TWO, 0)}, ValueError, "a has masked entries"),
    ({"a": [EYE, list(MASKED)]}, ValueError, "problem 1: a has masked entries"),
    ({"a": [[list(row) for row in MASKED]]}, ValueError, "problem 0: a has masked entries"),
    ({"b": (EYE[0], EYE[1], MASKED[2])}, ValueError, "b has masked entries"),
    ({"b": Variable()}, ValueError, "b has masked entries"),
    ({"a": object()}, TypeError, "a is of type object, not an array"),
    ({"a": [EYE, {"h": EYE}]}, TypeError, "problem 1: a is of type dict, not an array"),
    ({"b": scipy.sparse.linalg.aslinearoperator(EYE)}, TypeError, "b is of type MatrixLinearOperator, not an array"),
    ({"b": 1}, ValueError, "it is of type int, not an array"),
    ({"b": ["s.npy"] * 2}, TypeError, "it is of type str, not an array"),
    ({"a": GpuArray()}, ValueError, "a is a single matrix, not a batch"),
    ({"a": [GpuArray(shape=(3, 2))]}, ValueError, "problem 0: a has shape (3, 2)"),
    ({"a": [GpuArray(mask=GpuArray())]}, TypeError, "problem 0: a has a mask"),
    ({"b": GpuArray(typestr="<f4")}, TypeError, "a GPU array of type GpuArray must be float64"),
    ({"b": [GpuArray(stream=7), GpuArray(stream=8)]}, ValueError, "the GPU arrays name different streams"),
    ({"b": scipy.sparse.csr_matrix(EYE)}, TypeError, "b is sparse"),
    ({"b": [EYE]}, ValueError, "a has 2 matrices, but b has 1"),
    ({"b": np.ones((3, 3, 3))}, ValueError, "a has 2 matrices, but b has 3"),
    ({"b": np.ones((2, 3))}, ValueError, "b has shape (2, 3)"),
    ({"b": np.eye(4)}, ValueError, "problem 0: a is 3 x 3, but b is 4 x 4"),
    ({"b": [None, np.eye(0)]}, ValueError, "problem 1: a is 3 x 3, but b is 0 x 0"),
    ({"subset_by_index": (0, 3)}, ValueError, "problem 0: subset_by_index is (0, 3)"),
    ({"subset_by_index": (-1, 1)}, ValueError, "problem 0: subset_by_index is (-1, 1)"),
    ({"subset_by_index": (0, -2)}, ValueError, "problem 0: subset_by_index is (0, -2)"),
    ({"subset_by_index": [(0, 1), (2, 0)]}, ValueError, "problem 1: subset_by_index is (2, 0)"),
    ({"subset_by_index": [(0, 1)] * 3}, ValueError, "a pair for each of the 2 problems"),
    ({"subset_by_index": 2}, ValueError, "subset_by_index has shape ()"),
    ({"subset_by_index": (0, 1.5)}, TypeError, "subset_by_index must hold pairs of integers"),
    ({"subset_by_index": [(0, 1), (0,)]}, TypeError, "subset_by_index must hold pairs of integers"),
    ({"subset_by_index": (0, 2**64)}, ValueError, "subset_by_index holds an index beyond 64 bits"),
    ({"subset_by_index": (0, 1), "subset_by_value": (0, 1)}, ValueError, "cannot both be given"),
    ({"subset_by_value": [(0, 1), (1, 1)]}, ValueError, "problem 1: subset_by_value is (1.0, 1.0)"),
    ({"subset_by_value": (0, np.nan)}, ValueError, "problem 0: subset_by_value is (0.0, nan)"),
    ({"subset_by_value": (0, 1, 2)}, ValueError, "subset_by_value has shape (3,)"),
    ({"subset_by_value": (0, 1j)}, TypeError, "subset_by_value must hold pairs of real numbers"),
    ({"a": np.broadcast_to(0.0, (1, 46001, 46001))}, ValueError, "order 46001, but the largest supported is 46000"),
    ({"type": 4}, ValueError, "type is 4"),
    ({"cutoff": -1e-8}, ValueError, "cutoff is -1e-08"),
    ({"cutoff": "small"}, TypeError, "cutoff is 'small'"),
    ({"cutoff": 1e-8, "type": 2}, ValueError, "a cutoff needs type 1"),
    ({"verify": True, "eigvals_only": True}, ValueError, "verify needs the eigenvectors"),
    ({"factors": [None]}, ValueError, "a has 2 matrices, but factors has 1"),
    ({"factors": TWO}, TypeError, "problem 0: factors holds a ndarray"),
    ({"factors": 1}, TypeError, "must be a list with an entry for each problem"),
    ({"lowest": 3}, TypeError, "unexpected keyword argument 'lowest'"),
    ({"lower": "U"}, ValueError, "lower is 'U'"),
    ({"backend": "gpu"}, ValueError, "backend is 'gpu', but must be one of 'auto', 'cpu', 'cuda'"),
    ({"tridiagonal": "cpu"}, ValueError, "tridiagonal is 'cpu'"),
    ({"on_error": "ignore"}, ValueError, "on_error is 'ignore'"),
]


@pytest.mark.parametrize(("arguments", "error", "message"), MISUSES, ids=[message for *_, message in MISUSES])
def test_a_misuse_names_its_cause(arguments: dict[str, Any], error: type[Exception], message: str) -> None:
    call: dict[str, Any] = {"a": TWO, **arguments}
    with pytest.raises(error, match=re.escape(message)):
        batcheig.solve_batch(**call)


def test_rows_with_nothing_masked_are_solved() -> None:
    np.testing.assert_allclose(batcheig.solve_batch([list(np.ma.masked_invalid(2 * EYE))]).values, [[2, 2, 2]])


def test_a_factor_does_not_take_a_letter_for_its_triangle() -> None:
    letter: Any = "U"
    with pytest.raises(ValueError, match="lower is 'U'"):
        batcheig.factorise(TWO).factors[0].to_array(lower=letter)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "1.24.0", reason="NumPy makes objects of ragged rows")
def test_ragged_rows_are_named() -> None:
    with pytest.raises(ValueError, match="problem 1: a is not a rectangular array"):
        batcheig.solve_batch([EYE, [[1, 2], [3]]])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"workspace_limit": 0}, ValueError, "workspace_limit is 0"),
        ({"workspace_limit": -1}, ValueError, "workspace_limit is -1"),
        ({"workspace_limit": 2**64}, ValueError, f"workspace_limit is {2**64}"),
        ({"workspace_limit": 1e9}, TypeError, "workspace_limit is 1000000000.0, but must be an integer"),
        ({"threads": 2**32 + 1}, ValueError, f"threads is {2**32 + 1}"),
        ({"queue_limit": 0}, ValueError, "queue_limit is 0"),
        ({"devices": 0}, TypeError, "devices is 0, but must be a list"),
        ({"devices": []}, ValueError, "devices is empty"),
        ({"devices": [-1]}, ValueError, "an entry of devices is -1"),
        ({"devices": "0,1"}, TypeError, "an entry of devices is '0'"),
        ({"coalesce": "no"}, ValueError, "coalesce is 'no'"),
        ({"trace_file": "a\0b"}, ValueError, "trace_file holds a null character"),
    ],
)
def test_a_bad_option_names_its_cause(options: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=re.escape(message)):
        batcheig.Solver(**options)
