"""Times the CPU backend beside the fastest of NumPy's and SciPy's solvers, and checks that their eigenvalues agree.

Both sides take their thread count from OMP_NUM_THREADS. Each time is the least wall time of several calls in turns.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

import batcheig

DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
IDLE_SECONDS = 0.15  # OpenBLAS's threads spin for about 0.1 s after a call, on the cores that the next side needs.


@dataclass
class Batch:
    a: NDArray[Any]
    b: NDArray[Any] | None
    values_only: bool


def random_batch(shape: str) -> Batch:
    letter, order, count, *flags = shape.split(":")
    n, dtype, random = int(order), DTYPES[letter], np.random.default_rng(0)

    def hermitian() -> NDArray[Any]:
        x: NDArray[Any] = random.normal(size=(int(count), n, n))
        if letter in "cz":
            x = x + 1j * random.normal(size=x.shape)
        return np.asarray(x + x.conj().swapaxes(1, 2))

    a, root = hermitian(), hermitian()
    b = None if "i" in "".join(flags) else (np.eye(n) + root @ root / n).astype(dtype)
    return Batch(a.astype(dtype), b, "v" in "".join(flags))


def with_batcheig(batch: Batch) -> ArrayLike:
    return np.asarray(batcheig.solve_batch(batch.a, batch.b, eigvals_only=batch.values_only, backend="cpu").values)


def with_numpy(batch: Batch) -> ArrayLike:
    return np.linalg.eigvalsh(batch.a) if batch.values_only else np.linalg.eigh(batch.a)[0]


def with_scipy(driver: str, batch: Batch) -> ArrayLike:
    solve = partial(scipy.linalg.eigh, eigvals_only=batch.values_only, check_finite=False, driver=driver)
    results = [solve(a, None if batch.b is None else batch.b[k]) for k, a in enumerate(batch.a)]
    return results if batch.values_only else [values for values, _ in results]


def peers_for(batch: Batch) -> dict[str, Callable[[Batch], ArrayLike]]:
    if batch.b is not None:
        return {"gvd": partial(with_scipy, "gvd")}
    # For tiny problems, a loop in Python would time only itself.
    drivers = ("evd", "evr") if batch.a.shape[1] > 16 else ()
    return {"NumPy": with_numpy} | {driver: partial(with_scipy, driver) for driver in drivers}


def race(shape: str, repeats: int) -> float:
    """Prints a row of the table, and returns its speed-up."""
    batch = random_batch(shape)
    sides = {"batcheig": with_batcheig} | peers_for(batch)
    least = dict.fromkeys(sides, np.inf)
    values = {}
    for _ in range(repeats):
        for name, solve in sides.items():
            time.sleep(IDLE_SECONDS)
            start = time.perf_counter()
            values[name] = solve(batch)
            least[name] = min(least[name], 1e3 * (time.perf_counter() - start))

    ours = least.pop("batcheig")
    peer = min(least, key=least.__getitem__)
    tolerance = 100 * batch.a.shape[1] * np.finfo(batch.a.dtype).eps * np.abs(values[peer]).max()
    np.testing.assert_allclose(np.asarray(values["batcheig"]), np.asarray(values[peer]), rtol=0, atol=tolerance)
    print(f"| `{shape}` | {ours:.4g} | {least[peer]:.4g} | {peer} | **{least[peer] / ours:.3g}** |", flush=True)
    return least[peer] / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "shapes", nargs="+", metavar="TYPE:N:COUNT[:FLAGS]", help="FLAGS: i for B = I, v for no vectors"
    )
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    print(f"batcheig {batcheig.__version__}, NumPy {np.__version__}, SciPy {scipy.__version__}; times in ms")
    speed_ups = [race(shape, options.repeats) for shape in options.shapes]
    print(f"geometric mean {geometric_mean(speed_ups):.3g}, least {min(speed_ups):.3g}")


if __name__ == "__main__":
    main()
