"""`batcheig solve`. Whatever can be refused is found out before the work, and only rank 0 prints or writes."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from .._library import BackendUnavailableError
from .._solver import Solver
from .._streams import print_message
from ._console import Progress, print_remarks, print_summary
from ._errors import PROBLEM_FAILED, SOLVED, RefusalError
from ._folder import ProblemFiles, find_problems
from ._output import Archive, Solution, value_table
from ._plot import Plot
from ._ranks import Ranks, join_ranks
from ._share import Share


def solve_folder(options: Namespace) -> int:
    ranks = join_ranks()
    try:
        with ExitStack() as cleanup:
            return _Run(options, ranks, cleanup).execute()
    except RefusalError:
        raise
    except BaseException as error:
        ranks.abort_at_exit(error)
        raise


class _Run:
    def __init__(self, options: Namespace, ranks: Ranks, cleanup: ExitStack) -> None:
        self._options, self._ranks, self._cleanup = options, ranks, cleanup
        self._talkative = ranks.rank == 0 and not options.quiet
        self._archive: Archive | None = None
        self._plot: Plot | None = None
        self._problems: list[ProblemFiles] = []
        self._solutions: list[Solution] = []

    def execute(self) -> int:
        ranks, start = self._ranks, time.monotonic()
        machine = ranks.share_of_machine()
        with ranks.agreeing():
            if ranks.rank == 0:
                self._problems = find_problems(self._options.folder, print_remarks)
                self._open_outputs()
            try:
                solver = self._cleanup.enter_context(Solver(backend=self._options.backend, **machine))
            except (BackendUnavailableError, ValueError) as error:
                raise RefusalError(str(error)) from error
        self._problems = ranks.exchange(self._problems)[0]

        share = Share(self._problems[ranks.rank :: ranks.size], self._options.triangle)
        self._check(share)
        self._solve(share, solver)
        with ranks.agreeing():
            if ranks.rank == 0:
                self._write()
                self._report(time.monotonic() - start)
        return PROBLEM_FAILED if any(ranks.exchange(bool(self._failures()))) else SOLVED

    def _open_outputs(self) -> None:
        output, plot = self._options.output, self._options.plot
        if output is not None:
            self._archive = Archive(output, self._problems)
            self._cleanup.callback(self._archive.discard)
        if plot is not None:
            path = Path(plot) if plot else (output or Path("bands")).with_suffix(".png")
            if output is not None and os.path.realpath(path) == os.path.realpath(output):
                raise RefusalError(f"{path}: is named for both the output and the plot")
            self._plot = Plot(path, self._problems)
            self._cleanup.callback(self._plot.discard)

    def _check(self, share: Share) -> None:
        ranks, total = self._ranks, len(self._problems)
        remarks: list[tuple[str, Path]] = []
        with ranks.agreeing(), Progress("read", total, shown=self._talkative) as progress:
            for k, problem in enumerate(share.check()):
                remarks += problem.remarks
                progress.update(min(k * ranks.size, total - 1))  # The other ranks are taken to keep pace.
        remarks = [remark for theirs in ranks.exchange(remarks) for remark in theirs]
        if ranks.rank == 0:
            print_remarks(remarks)

    def _solve(self, share: Share, solver: Solver) -> None:
        ranks, options, total = self._ranks, self._options, len(self._problems)
        done = 0
        with Progress("solved", total, shown=self._talkative) as progress:

            def show(in_piece: int) -> None:
                progress.update(min(done + in_piece * ranks.size, total - 1))

            while done < total:
                with ranks.agreeing():
                    mine = share.solve_piece(
                        solver, options.lowest, show, eigvals_only=options.eigenvalues_only, cutoff=options.cutoff
                    )
                with ranks.agreeing():
                    self._receive(mine)
                done += sum(ranks.exchange(len(mine)))
                progress.update(done)
        self._solutions.sort(key=lambda solution: solution.index)

    def _receive(self, mine: list[Solution]) -> None:
        pieces = self._ranks.collect(mine)
        try:
            for solution in (solution for piece in pieces for solution in piece):
                if self._archive is not None:
                    self._archive.add_vectors(solution)
                solution.vectors = None
                self._solutions.append(solution)
        except RefusalError:
            for _ in pieces:  # The other ranks are still sending.
                pass
            raise

    def _write(self) -> None:
        names = [files.name for files in self._problems]
        if self._archive is not None:
            self._archive.add_tables(names, self._solutions)
        if self._plot is not None:
            self._plot.draw(self._options.folder, names, value_table(self._solutions))
            self._plot.commit()
        if self._archive is not None:
            self._archive.commit()  # Last, so that any refusal leaves an older one as it was.

    def _report(self, seconds: float) -> None:
        for solution in self._failures():
            print_message(f"{self._problems[solution.index].a}: {solution.failure}")
        if self._talkative:
            written = [output.path for output in (self._archive, self._plot) if output is not None]
            print_summary(self._solutions, seconds, self._ranks.size, written)

    def _failures(self) -> list[Solution]:
        return [solution for solution in self._solutions if solution.status != "ok"]
