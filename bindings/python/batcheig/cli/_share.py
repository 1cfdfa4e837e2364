"""One process's share of a folder: checks all its files first, and then solves them in pieces of bounded size."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Callable

from .._result import Matrix, Result, cause_of, describe_failure
from .._solver import Solver
from ._errors import RefusalError
from ._folder import ProblemFiles
from ._output import Solution
from ._problem import Problem, load_problem

_PIECE_BYTES = 1 << 29
_SECONDS_BETWEEN_UPDATES = 0.1


class Share:
    def __init__(self, files: Sequence[ProblemFiles], triangle: str | None) -> None:
        self._files, self._triangle = files, triangle
        self._piece: list[Problem] = []
        self._piece_bytes = 0
        self._unread: deque[ProblemFiles] = deque()

    def check(self) -> Iterator[Problem]:
        """Goes through the problems, and then refuses all bad files at once. The first piece stays in memory."""
        faults: list[str] = []
        for files in self._files:
            try:
                problem = load_problem(files, self._triangle)
            except RefusalError as error:
                faults += error.args
                continue
            if self._piece_bytes < _PIECE_BYTES:
                self._keep(problem)
            else:
                self._unread.append(files)
            yield problem
        if faults:
            raise RefusalError(*faults)

    def solve_piece(
        self, solver: Solver, lowest: int | None, on_progress: Callable[[int], None], **keywords: Any
    ) -> list[Solution]:
        """Solves the next piece, if there is one. Each problem keeps its own type, whatever shares the piece."""
        while self._unread and self._piece_bytes < _PIECE_BYTES:
            self._keep(load_problem(self._unread.popleft(), self._triangle))
        piece, self._piece, self._piece_bytes = self._piece, [], 0

        solutions: list[Solution] = []
        for dtype in {problem.a.dtype for problem in piece}:
            batch = [problem for problem in piece if problem.a.dtype == dtype]
            a, b = [problem.a for problem in batch], [problem.b for problem in batch]
            ranges = [(0, min(len(matrix), lowest or len(matrix)) - 1) for matrix in a]
            try:
                job = solver.submit(a, b, subset_by_index=ranges, on_error="report", **keywords)
            except (ValueError, MemoryError) as error:
                raise RefusalError(_with_file_name(str(error), batch)) from error
            while not job.wait(_SECONDS_BETWEEN_UPDATES):
                on_progress(len(solutions) + job.progress())
            result = job.result()
            solutions += [_solution(problem, result, k) for k, problem in enumerate(batch)]
        return solutions

    def _keep(self, problem: Problem) -> None:
        self._piece.append(problem)
        self._piece_bytes += problem.nbytes


def _solution(problem: Problem, result: Result, k: int) -> Solution:
    return Solution(
        index=problem.files.index,
        n=len(problem.a),
        dtype=problem.a.dtype.name,
        status=result.status[k].value,
        failure=_failure(problem, result, k),
        place="cpu" if result.device[k] < 0 else f"cuda:{result.device[k]}",
        values=result.values[k],
        vectors=None if result.vectors is None else result.vectors[k],
    )


def _failure(problem: Problem, result: Result, k: int) -> str:
    detail = f"in {problem.files.b}" if result.matrix[k] is Matrix.B else cause_of(result, k)
    return describe_failure(result, k) + (f" ({detail})" if detail else "")


def _with_file_name(message: str, batch: Sequence[Problem]) -> str:
    """The library counts the problems of a batch, which the user has never seen."""
    return re.sub(r"^problem (\d+)", lambda match: str(batch[int(match[1])].files.a), message)
