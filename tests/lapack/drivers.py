"""Calls a routine of the drop-in, or of the LAPACK that it stands in for, as Fortran would."""

from __future__ import annotations

import ctypes
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from preload import DROP_IN_PATH, LIBRARY

from problems import Array

os.environ.setdefault("BATCHEIG_BACKEND", "cpu")  # So that no call is passed on.
ctypes.CDLL(str(LIBRARY), mode=ctypes.RTLD_GLOBAL)
LAPACK = ctypes.CDLL("liblapack.so.3")
DROP_IN = ctypes.CDLL(str(DROP_IN_PATH))

UNTOUCHED = 77
"""What every array holds where the caller has put nothing."""

_STEMS = {"f": "ssy", "d": "dsy", "F": "che", "D": "zhe"}
_RANGE = "vl vu il iu abstol m w z ldz"
_ARGUMENTS = {  # Real routines have no rwork and no lrwork.
    "ev": "jobz uplo n a lda w work lwork rwork info",
    "evd": "jobz uplo n a lda w work lwork rwork lrwork iwork liwork info",
    "evr": f"jobz range uplo n a lda {_RANGE} isuppz work lwork rwork lrwork iwork liwork info",
    "evx": f"jobz range uplo n a lda {_RANGE} work lwork rwork iwork ifail info",
    "gv": "itype jobz uplo n a lda b ldb w work lwork rwork info",
    "gvd": "itype jobz uplo n a lda b ldb w work lwork rwork lrwork iwork liwork info",
    "gvx": f"itype jobz range uplo n a lda b ldb {_RANGE} work lwork rwork iwork ifail info",
    "gst": "itype uplo n a lda b ldb info",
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


def call(library: ctypes.CDLL, family: str, a: Array, b: Array, naming: str = "{}_", **changes: Any) -> dict[str, Any]:
    """Calls a routine, such as ?heevd for "evd", with legal arguments but for the changes, and returns them all."""
    n, real, uplo = len(a), a.real.dtype, changes.get("uplo", "L")
    integer = np.int64 if "64" in naming else np.int32
    room = 2 * n * n + 26 * n + 8
    given: dict[str, Any] = {
        **{"itype": 1, "jobz": "V", "range": "A", "uplo": uplo, "n": n, "m": UNTOUCHED, "info": UNTOUCHED},
        **{"a": _stored(a, uplo, 1), "lda": n + 1, "b": _stored(b, uplo, 2), "ldb": n + 2},
        **{"w": blank(real, n), "z": blank(a.dtype, n + 3, n), "ldz": n + 3},
        **{"ifail": blank(integer, n), "isuppz": blank(integer, 2 * n)},
        **{"vl": -1.0, "vu": 1.0, "il": 1, "iu": n, "abstol": 0.0},
        **{"work": blank(a.dtype, room), "rwork": blank(real, room), "iwork": blank(integer, room)},
        **{"lwork": room, "lrwork": room, "liwork": room},
        **changes,
    }
    keys = [key for key in _ARGUMENTS[family].split() if a.dtype.kind == "c" or "rwork" not in key]
    scalar_types: dict[type, DTypeLike] = {int: integer, float: real, str: "S1"}
    arrays = {key: np.asarray(given[key], scalar_types.get(type(given[key]))) for key in keys}
    pointers = [None if given[key] is None else ctypes.c_void_p(array.ctypes.data) for key, array in arrays.items()]
    getattr(library, naming.format(_STEMS[a.dtype.char] + family))(*pointers, *[ctypes.c_size_t(1)] * 3)
    return {key: array if array.ndim else array.item() for key, array in arrays.items()}
