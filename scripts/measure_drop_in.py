"""Times the drop-in against a LAPACK, and prints from which order it is faster: see bindings/lapack/thresholds.hpp.

    OMP_NUM_THREADS=1 python scripts/measure_drop_in.py build/lib/libbatcheig_lapack.so $CONDA_PREFIX/lib/liblapack.so.3

Each figure is LAPACK's time over batcheig's. With BATCHEIG_BACKEND=cuda that is the GPU's time, copies included.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import math
import os
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Few are powers of two, at which LAPACK suffers from cache conflicts.
ORDERS = [1, 2, 4, 8, 17, 25, 33, 50, 70, 100, 200, 400, 1000, 2048]
TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
LEAST_GAIN = 1.1  # The margin is for other processors and other matrices.

# Those in brackets are for complex routines only.
_RANGE = "vl vu il iu abstol m w z ldz"
_SIGNATURES = {
    "ev": "jobz uplo n a lda w work lwork [rwork] info",
    "evd": "jobz uplo n a lda w work lwork [rwork] [lrwork] iwork liwork info",
    "evr": f"jobz range uplo n a lda {_RANGE} isuppz work lwork [rwork] [lrwork] iwork liwork info",
    "evx": f"jobz range uplo n a lda {_RANGE} work lwork [rwork] iwork ifail info",
    "gv": "itype jobz uplo n a lda b ldb w work lwork [rwork] info",
    "gvd": "itype jobz uplo n a lda b ldb w work lwork [rwork] [lrwork] iwork liwork info",
    "gvx": f"itype jobz range uplo n a lda b ldb {_RANGE} work lwork [rwork] iwork ifail info",
    "gst": "itype uplo n a lda b ldb info",
}


class Case(NamedTuple):
    family: str
    jobz: str = "V"
    share: float = 1  # Of the pairs; at least one is asked for.
    itype: int = 1


CASES = {
    "values": Case("evd", "N"),
    "values-gvd": Case("gvd", "N"),
    "one-value": Case("evr", "N", 0),
    "one-pair-evr": Case("evr", share=0),
    "one-pair-evx": Case("evx", share=0),
    "one-pair-gvx": Case("gvx", share=0),
    "eighth-evr": Case("evr", share=1 / 8),
    "eighth-evx": Case("evx", share=1 / 8),
    "eighth-gvx": Case("gvx", share=1 / 8),
    **{family: Case(family) for family in ("ev", "evx", "gv", "evr", "evd", "gvd", "gst")},
    "gvd-type-2": Case("gvd", itype=2),
    "gst-type-2": Case("gst", itype=2),
}


@functools.lru_cache(maxsize=1)
def problem(letter: str, n: int, factored: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    rng = np.random.default_rng(n)
    x, y = rng.standard_normal((2, n, n)) + (1j * rng.standard_normal((2, n, n)) if letter in "cz" else 0)
    # B is well conditioned, and so is either of its triangles as a factor.
    b = (y + y.conj().T) / (n if factored else math.sqrt(n)) + 8 * np.eye(n)
    return np.asfortranarray(x + x.conj().T, TYPES[letter]), np.asfortranarray(b, TYPES[letter])


def timer(library: ctypes.CDLL, letter: str, case: Case, n: int, uplo: str) -> Callable[[], float]:
    """Returns a function that makes the call on fresh copies, with the workspace that a query asks for."""
    a, b = problem(letter, n, case.family == "gst")
    is_complex, real = letter in "cz", a.real.dtype
    names = [name.strip("[]") for name in _SIGNATURES[case.family].split() if is_complex or "[" not in name]
    letters = {"jobz": case.jobz, "range": "A" if case.share == 1 else "I", "uplo": uplo}
    integers = {"itype": case.itype, "il": 1, "iu": max(1, int(case.share * n)), "m": 0, "info": 0}
    integers |= dict.fromkeys(["n", "lda", "ldb", "ldz"], n) | dict.fromkeys(["lwork", "lrwork", "liwork"], -1)
    arrays: dict[str, NDArray[Any]] = {
        **{name: np.array(value, "S1") for name, value in letters.items()},
        **{name: np.array(value, np.int32) for name, value in integers.items()},
        **{name: np.zeros(7 * n, real) for name in ("vl", "vu", "abstol", "w", "rwork")},
        **{name: np.zeros(5 * n, np.int32) for name in ("isuppz", "iwork", "ifail")},
        **{"a": a.copy("F"), "b": b.copy("F"), "z": np.empty_like(a), "work": np.zeros(1, a.dtype)},
    }
    routine = getattr(library, f"{letter}{'he' if is_complex else 'sy'}{case.family}_")

    def pointers() -> list[Any]:
        return [ctypes.c_void_p(arrays[name].ctypes.data) for name in names] + [ctypes.c_size_t(1)] * 3

    if "lwork" in names:
        routine(*pointers())
    for length in {"lwork", "lrwork", "liwork"} & set(names):
        workspace = arrays[length[1:]]
        arrays[length][()] = math.ceil(1.001 * float(workspace[0].real))
        arrays[length[1:]] = np.zeros(arrays[length], workspace.dtype)
    arguments = pointers()
    # One thread's own time is not disturbed by other programs.
    is_serial = os.environ.get("OMP_NUM_THREADS") == "1" and os.environ["BATCHEIG_BACKEND"] == "cpu"
    clock = time.thread_time if is_serial else time.perf_counter

    def call() -> float:
        arrays["a"][...], arrays["b"][...] = a, b
        start = clock()
        routine(*arguments)
        seconds = clock() - start
        if arrays["info"] != 0:
            raise RuntimeError(f"{routine.__name__} gave INFO = {arrays['info']} at n = {n}")
        return seconds

    return call


def gain(ours: Callable[[], float], theirs: Callable[[], float], options: argparse.Namespace) -> float:
    """The median over rounds in which the two take turns, so that both see the same load on the machine."""

    def seconds(call: Callable[[], float]) -> float:
        start, times = time.perf_counter(), [call()]
        while time.perf_counter() - start < options.turn:
            times.append(call())
        return statistics.median(times)

    return statistics.median(seconds(theirs) / seconds(ours) for _ in range(options.rounds))


def gains(libraries: list[ctypes.CDLL], letter: str, case: Case, options: argparse.Namespace) -> dict[int, float]:
    """For each order, the smaller gain of the two triangles."""
    found = {}
    for n in options.orders:
        pairs = ([timer(library, letter, case, n, uplo) for library in libraries] for uplo in options.uplo)
        found[n] = min(gain(ours, theirs, options) for ours, theirs in pairs)
    return found


def threshold(found: dict[int, float]) -> str:
    last_loss = max((n for n, gain in found.items() if gain < LEAST_GAIN), default=0)
    return next((str(n) for n in found if n > last_loss), "never")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drop_in", help="libbatcheig_lapack.so")
    parser.add_argument("lapack", help="a shared LAPACK with 32-bit integers")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="CASE", help=" ".join(CASES))
    parser.add_argument("--types", default="sdcz", help="the routines' first letters")
    parser.add_argument("--orders", nargs="+", type=int, default=ORDERS, metavar="N")
    parser.add_argument("--uplo", default="LU", help="the triangles")
    parser.add_argument("--rounds", type=int, default=5, help="how often each library has its turn")
    parser.add_argument(
        "--turn", type=float, default=0.001, help="its seconds; with threads, let it outlast their spin"
    )
    options = parser.parse_args()

    os.environ.setdefault("BATCHEIG_BACKEND", "cpu")
    libraries = [ctypes.CDLL(options.drop_in), ctypes.CDLL(options.lapack)]
    print(f"{'n':16} {'from':>5}", *(f"{n:5}" for n in options.orders))
    for name in options.cases:
        for letter in options.types:
            found = gains(libraries, letter, CASES[name], options)
            print(f"{name:14} {letter} {threshold(found):>5}", *(f"{gain:5.2f}" for gain in found.values()), flush=True)


if __name__ == "__main__":
    main()
