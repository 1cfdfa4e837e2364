"""`bands`: the Bloch sums of H(R) and S(R) and their eigenpairs, for one chunk of k-points at a time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._streams import write_stderr
from .arguments import common_type, read_matrices, read_on_error, read_reals, read_request
from .eigenpairs import eigenpairs
from .failures import raise_if_failed
from .framework import Array, Arrays, Framework

CHUNK_BYTES = 1 << 26
"""Of H(k) and the phases. S(k), the vectors and the workspace add a small multiple of that."""
_LEAST_CHUNK = 16
_BAR_WIDTH = 30


def solve_bands(
    fw: Framework, h: Any, cells: Any, k: Any, s: Any, subset: Any, vectors: bool, progress: bool, on_error: str
) -> tuple[Array, Array]:
    raises = read_on_error(on_error)
    h, cells, k, s = _read_model(fw, h, cells, k, s)
    n, dtype = h.shape[-1], fw.dtype(h)
    request = read_request(n, subset, vectors, True, 1)
    mesh, count = k.shape[:-1], math.prod(k.shape[:-1])

    def solve(points: Array, h: Array, s: Array | None, cells: Array) -> Arrays:
        phases = fw.xp.exp(2j * math.pi * fw.matmul(points, cells.T))

        def bloch_sum(blocks: Array) -> Array:
            return fw.matmul(phases, blocks.reshape(len(blocks), n * n)).reshape(len(points), n, n)

        return eigenpairs(fw, bloch_sum(h), None if s is None else bloch_sum(s), None, request, raises)

    def advance(done: int, results: Arrays) -> None:
        if progress:
            fw.any(results[-1])  # Waits for the chunk.
            _draw_bar(done, count)

    points = k.reshape(count, k.shape[-1])
    size = max(CHUNK_BYTES // (max(n * n + len(h), 1) * dtype.itemsize), _LEAST_CHUNK)
    if count > size:
        results = fw.map_chunks(solve, size, points, h, s, cells, advance=advance)
    else:
        results = solve(points, h, s, cells)
        advance(count, results)
    w, x, statuses = (array.reshape((*mesh, *array.shape[1:])) for array in results)
    if raises:
        raise_if_failed(fw, statuses)
    return w, x


def _read_model(fw: Framework, h: Any, cells: Any, k: Any, s: Any) -> Arrays:
    h = read_matrices(fw, "h", h, h)
    s = None if s is None else read_matrices(fw, "s", s, h)
    given = common_type(fw.dtype(h), fw.dtype(h if s is None else s))
    dtype, real = np.result_type(given, np.complex64), np.finfo(given).dtype
    cells, k = read_reals(fw, "lattice_vectors", cells, real, h), read_reals(fw, "k", k, real, h)
    if h.ndim != 3 or cells.ndim != 2 or len(cells) != len(h) or k.shape[-1:] != cells.shape[1:]:
        raise ValueError(
            f"h, lattice_vectors and k have shapes {tuple(h.shape)}, {tuple(cells.shape)} and {tuple(k.shape)}, "
            "but must be (cells, n, n), (cells, d) and (..., d)"
        )
    if s is not None and s.shape != h.shape:
        raise ValueError(f"s has shape {tuple(s.shape)}, but must have that of h, {tuple(h.shape)}")
    return fw.convert(h, dtype, h), cells, k, None if s is None else fw.convert(s, dtype, h)


def _draw_bar(done: int, count: int) -> None:
    bar = "#" * (_BAR_WIDTH * done // max(count, 1))
    write_stderr(f"\r[{bar:<{_BAR_WIDTH}}] {done} of {count} k-points" + ("\n" if done == count else ""))
