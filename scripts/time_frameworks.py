"""Times batcheig.eigh beside a framework's own solver, in ms, on a GPU if the framework has one.

    python scripts/time_frameworks.py torch|jax|cupy

Where there is a B, the framework's own solver is Cholesky, eigh and triangular solves. "backward" adds the gradient
of a loss that depends on the eigenvalues and the vectors. JAX runs under jit, and PyTorch eagerly.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import batcheig

Function = Callable[..., Any]


class Row(NamedTuple):
    problems: int
    n: int
    dtype: str
    has_b: bool
    pairs: int


ROWS = [
    Row(1, 64, "float64", True, 64),
    Row(50_000, 3, "float32", False, 3),
    Row(4096, 8, "complex128", False, 8),
    Row(512, 32, "float64", True, 32),
    Row(64, 160, "float64", True, 160),
    Row(256, 72, "complex64", True, 72),
    Row(8, 512, "complex128", True, 64),
    Row(128, 128, "float32", False, 128),
    Row(8, 1024, "float32", False, 1024),
]


class Framework(NamedTuple):
    linalg: Any
    convert: Function
    solve_triangular: Function
    wait: Function
    compile: Function = lambda function: function
    gradient: Function | None = None


def pytorch() -> Framework:
    torch = importlib.import_module("torch")
    on_gpu = torch.cuda.is_available()

    def gradient(loss: Function) -> Function:
        def of(*matrices: Any) -> Any:
            leaves = [matrix.detach().requires_grad_() for matrix in matrices]
            return torch.autograd.grad(loss(*leaves), leaves)

        return of

    return Framework(
        torch.linalg,
        lambda array: torch.as_tensor(array, device="cuda" if on_gpu else "cpu"),
        lambda factor, x, lower: torch.linalg.solve_triangular(factor, x, upper=not lower),
        lambda _: on_gpu and torch.cuda.synchronize(),
        gradient=gradient,
    )


def jax() -> Framework:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    return Framework(
        jax.numpy.linalg,
        jax.numpy.asarray,
        importlib.import_module("jax.scipy.linalg").solve_triangular,
        jax.block_until_ready,
        jax.jit,
        lambda loss: lambda *matrices: jax.grad(lambda each: loss(*each))(matrices),
    )


def cupy() -> Framework:
    cupy = importlib.import_module("cupy")
    solve_triangular = importlib.import_module("cupyx.scipy.linalg").solve_triangular
    return Framework(cupy.linalg, cupy.asarray, solve_triangular, lambda _: cupy.cuda.Device().synchronize())


def adjoint(x: Any) -> Any:
    return x.conj().swapaxes(-1, -2)


def random_matrices(row: Row) -> list[Any]:
    real, imaginary = np.random.default_rng(0).standard_normal((2, 2, row.problems, row.n, row.n))
    x, y = (real + 1j * imaginary if "complex" in row.dtype else real).astype(row.dtype)
    a = x + adjoint(x)
    return [a, y @ adjoint(y) / row.n + np.eye(row.n, dtype=row.dtype)] if row.has_b else [a]


def own_eigh(framework: Framework, pairs: int, a: Any, b: Any = None) -> tuple[Any, Any]:
    if b is None:
        w, x = framework.linalg.eigh(a)
        return w[..., :pairs], x[..., :pairs]
    factor = framework.linalg.cholesky(b)
    half = framework.solve_triangular(factor, a, lower=True)
    w, y = own_eigh(framework, pairs, framework.solve_triangular(factor, adjoint(half), lower=True))
    return w, framework.solve_triangular(adjoint(factor), y, lower=False)


def loss(eigh: Function, *matrices: Any) -> Any:
    w, x = eigh(*matrices)
    return (w**2).sum() + (abs(x) ** 4).sum()


def median_ms(framework: Framework, function: Function, matrices: list[Any]) -> float:
    compiled = framework.compile(function)
    framework.wait(compiled(*matrices))
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.05 and len(times) < 50):
        start = time.perf_counter()
        framework.wait(compiled(*matrices))
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def main() -> None:
    frameworks = {"torch": pytorch, "jax": jax, "cupy": cupy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=frameworks)
    framework = frameworks[parser.parse_args().framework]()

    backward = ["batcheig, backward", "own, backward"] if framework.gradient else []
    print(*Row._fields, "batcheig", "own", *backward, sep="\t")
    for row in ROWS:
        matrices = [framework.convert(matrix) for matrix in random_matrices(row)]
        solvers: list[Function] = [
            functools.partial(batcheig.eigh, subset_by_index=(0, row.pairs - 1)),
            functools.partial(own_eigh, framework, row.pairs),
        ]
        if framework.gradient:
            solvers += [framework.gradient(functools.partial(loss, solver)) for solver in solvers]
        print(*row, *(f"{median_ms(framework, solver, matrices):.3f}" for solver in solvers), sep="\t", flush=True)


if __name__ == "__main__":
    main()
