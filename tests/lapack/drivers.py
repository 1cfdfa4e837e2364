"""Calls a driver of the drop-in, or of the LAPACK that it stands in for, as Fortran would.

BATCHEIG_LIBRARY names the library that does the solving, and the drop-in lies beside it.
"""

from __future__ import annotations

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from problems import Array

LIBRARY = Path(os.environ["BATCHEIG_LIBRARY"]).absolute()
DROP_IN_PATH = LIBRARY.with_name("libbatcheig_lapack.so")

ctypes.CDLL(str(LIBRARY), mode=ctypes.RTLD_GLOBAL)
LAPACK = ctypes.CDLL("liblapack.so.3")
DROP_IN = ctypes.CDLL(str(DROP_IN_PATH))

UNTOUCHED = 77
"""What every array holds where the caller has put nothing."""

_FAMILIES = {"f": "ssygv", "d": "dsygv", "F": "chegv", "D": "zhegv"}
_ARGUMENTS = {
    "sygv": "itype jobz uplo n a lda b ldb w work lwork info",
    "hegv": "itype jobz uplo n a lda b ldb w work lwork rwork info",
    "sygvd": "itype jobz uplo n a lda b ldb w work lwork iwork liwork info",
    "hegvd": "itype jobz uplo n a lda b ldb w work lwork rwork lrwork iwork liwork info",
    "sygvx": "itype jobz range uplo n a lda b ldb vl vu il iu abstol m w z ldz work lwork iwork ifail info",
    "hegvx": "itype jobz range uplo n a lda b ldb vl vu il iu abstol m w z ldz work lwork rwork iwork ifail info",
}


def blank(dtype: DTypeLike, *shape: int) -> Array:
    return np.full(shape, UNTOUCHED, dtype, order="F")


def triangle_mask(shape: tuple[int, ...], uplo: str) -> Array:
    rows, columns = np.indices(shape)
    mask: Array = (rows < shape[1]) & (rows <= columns if uplo in "Uu" else rows >= columns)
    return mask


def _stored(matrix: Array, uplo: str, padding: int) -> Array:
    stored = blank(matrix.dtype, len(matrix) + padding, len(matrix))
    stored[triangle_mask(stored.shape, uplo)] = matrix[triangle_mask(matrix.shape, uplo)]
    return stored


def call(library: ctypes.CDLL, variant: str, a: Array, b: Array, **changes: Any) -> dict[str, Any]:
    """Calls ?hegv, or its variant "d" or "x", with legal arguments but for the changes, and returns them all."""
    n, real, uplo = len(a), a.real.dtype, changes.get("uplo", "L")
    room = 2 * n * n + 8 * n + 8
    given: dict[str, Any] = {
        **{"itype": 1, "jobz": "V", "range": "A", "uplo": uplo, "n": n, "m": UNTOUCHED, "info": UNTOUCHED},
        **{"a": _stored(a, uplo, 1), "lda": n + 1, "b": _stored(b, uplo, 2), "ldb": n + 2},
        **{"w": blank(real, n), "z": blank(a.dtype, n + 3, n), "ldz": n + 3, "ifail": blank(np.int32, n)},
        **{"vl": -1.0, "vu": 1.0, "il": 1, "iu": n, "abstol": 0.0},
        **{"work": blank(a.dtype, room), "rwork": blank(real, room), "iwork": blank(np.int32, room)},
        **{"lwork": room, "lrwork": room, "liwork": room},
        **changes,
    }
    name = _FAMILIES[a.dtype.char] + variant
    scalar_types: dict[type, DTypeLike] = {int: np.int32, float: real, str: "S1"}
    arrays = {key: np.asarray(given[key], scalar_types.get(type(given[key]))) for key in _ARGUMENTS[name[1:]].split()}
    pointers = [None if given[key] is None else ctypes.c_void_p(array.ctypes.data) for key, array in arrays.items()]
    getattr(library, name + "_")(*pointers, *[ctypes.c_size_t(1)] * 3)
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}
