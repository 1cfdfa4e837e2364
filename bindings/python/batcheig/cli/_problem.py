"""Loads the matrices of one problem, and makes sure that their lower triangles say all there is to say."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._kind import Array
from ._errors import RefusalError
from ._folder import ProblemFiles
from ._formats import read_matrix


@dataclass
class Problem:
    files: ProblemFiles
    a: Array
    b: Array | None
    """Of the same type as `a`: the one that the problem is solved in."""
    remarks: list[tuple[str, Path]]
    """Each reading of a file that the user might not have meant."""

    @property
    def nbytes(self) -> int:
        return self.a.nbytes * (1 if self.b is None else 2)


def load_problem(files: ProblemFiles, triangle: str | None) -> Problem:
    """Without a `triangle`, each matrix must be Hermitian or have only one."""
    try:
        with np.errstate(all="ignore"):  # What overflows ends as not_finite, which names the file.
            return _load(files, triangle)
    except MemoryError as error:
        raise RefusalError(f"{files.a}: the problem does not fit in memory. {error}") from error


def _load(files: ProblemFiles, triangle: str | None) -> Problem:
    remarks = [("no B file, so B is the identity", files.a)] if files.b is None else []
    stored = {path: _read(path, remarks) for path in (files.a, files.b) if path is not None}
    if files.b is not None and stored[files.b].shape != stored[files.a].shape:
        raise RefusalError(f"{files.b}: has order {len(stored[files.b])}, but its A has {len(stored[files.a])}")

    dtype = np.result_type(*(_working_type(matrix.dtype) for matrix in stored.values()))
    scale = _unit_diagonal_scale(stored[files.b]) if files.b is not None else np.ones(len(stored[files.a]))
    lower = {}
    for path, as_stored in stored.items():
        matrix = as_stored.astype(dtype, copy=False)
        side = _only_triangle(matrix)
        if triangle is not None:
            if side not in (None, triangle):
                remarks.append(
                    (f"the {triangle} triangle, which --triangle names, is empty, but the {side} is not", path)
                )
            lower[path] = matrix.conj().T if triangle == "upper" else matrix
            continue
        if side is not None:
            remarks.append(("one triangle is blank, so it is taken to mirror the other", path))
            filled = np.tri(len(matrix), dtype=bool)
            matrix = np.where(filled if side == "lower" else filled.T, matrix, matrix.conj().T)
        if np.isfinite(matrix).all():
            _require_hermitian(path, matrix, scale, _rounding_tolerance(as_stored.dtype))
            lower[path] = matrix
        else:
            lower[path] = np.full_like(matrix, np.nan)  # The problem fails, whichever triangle the culprit is in.
    return Problem(files, lower[files.a], None if files.b is None else lower[files.b], remarks)


def _read(path: Path, remarks: list[tuple[str, Path]]) -> Array:
    try:
        return read_matrix(path, lambda text: remarks.append((text, path)))
    except (EOFError, zlib.error) as error:
        raise RefusalError(f"{path}: is truncated or damaged ({error})") from error
    except OSError as error:
        raise RefusalError(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise RefusalError(f"{path}: {error}") from error


def _working_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """As in solve_batch, except that extended precision is rounded."""
    if stored.kind == "c":
        return np.dtype(np.complex64 if stored.itemsize == 8 else np.complex128)
    return np.dtype(np.float32 if stored.kind == "f" and stored.itemsize <= 4 else np.float64)


def _rounding_tolerance(stored: np.dtype[Any]) -> float:
    """Half of the digits: far above the noise of a long sum, and far below a wrong sign or a missing term."""
    eps = np.finfo(stored if stored.kind in "fc" else np.float64).eps
    return float(np.sqrt(max(float(eps), np.finfo(np.float64).eps)))


def _unit_diagonal_scale(b: Array) -> Array:
    """Of the basis in which entries can be compared, however badly the functions were scaled."""
    diagonal = b.diagonal().real.astype(np.float64)
    if not (np.isfinite(diagonal) & (diagonal > 0)).all():
        return np.ones(len(b))
    scale: Array = np.sqrt(diagonal.min(initial=np.inf)) / np.sqrt(diagonal)
    return scale


def _only_triangle(matrix: Array) -> str | None:
    """The triangle with the entries, if the other is all NaN or all zeros, and this one is not."""
    strictly_lower = np.tri(len(matrix), k=-1, dtype=bool)
    sides = matrix[strictly_lower], matrix.T[strictly_lower]
    blank = [np.isnan(side).all() for side in sides]
    if not any(blank):  # Beside NaN, zeros are the entries of a diagonal matrix.
        blank = [not side.any() for side in sides]
    return None if blank[0] == blank[1] else "upper" if blank[0] else "lower"


def _require_hermitian(path: Path, matrix: Array, scale: Array, tolerance: float) -> None:
    if matrix.size == 0:
        return
    scaled = matrix * (scale / 4)[:, None] * scale  # A quarter, so that no difference overflows.
    departure = np.abs(scaled - scaled.conj().T)
    if departure.max() > tolerance * np.abs(scaled).max():
        i, j = np.unravel_index(departure.argmax(), departure.shape)
        mirror = "" if i == j else f", but entry [{j}, {i}] is {matrix[j, i]:.10g}"
        raise RefusalError(
            f"{path}: is not Hermitian: entry [{i}, {j}] is {matrix[i, j]:.10g}{mirror}. "
            "If only one triangle is meant, name it with --triangle"
        )
