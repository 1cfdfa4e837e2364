"""What the command shows: progress and remarks on stderr, and a summary on stdout."""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from .._streams import print_message, write, write_stderr
from ._errors import RefusalError
from ._output import Solution, value_table

_NAMES_SHOWN = 3


class Progress:
    """Counts problems: in place on a terminal, and in a line every few seconds in a log."""

    def __init__(self, verb: str, total: int, *, shown: bool) -> None:
        self._verb, self._total, self._shown = verb, total, shown
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._last_time = time.monotonic()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown and self._on_terminal:
            write_stderr("\r\x1b[K")

    def update(self, done: int) -> None:
        due = time.monotonic() - self._last_time >= (0.1 if self._on_terminal else 5)
        if self._shown and (due or done == self._total):
            self._last_time = time.monotonic()
            line = f"{self._verb} {done}/{self._total} problems"
            write_stderr(line + ("\r" if self._on_terminal else "\n"))


def write_stdout(text: str) -> None:
    try:
        write(sys.stdout, text)
    except OSError as error:
        raise RefusalError(f"stdout: cannot be written: {error.strerror or error}") from error
    except UnicodeEncodeError as error:
        letters = error.object[error.start : error.end]
        raise RefusalError(f"stdout: cannot encode {letters!a} in {error.encoding}: use a UTF-8 locale") from error


def print_table(title: str, rows: Iterable[tuple[str, str]]) -> None:
    write_stdout(f"{title}\n" + "".join(f"  {label:<12} {text}\n" for label, text in rows if text))


def print_remarks(remarks: Iterable[tuple[str, Path]]) -> None:
    """A line for each text, with the first few files that it is about."""
    for text, group in groupby(sorted(remarks), key=lambda remark: remark[0]):
        names = [str(path) for _, path in group]
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        print_message(f"{text}: {', '.join(names[:_NAMES_SHOWN])}{more}")


def print_summary(solutions: Sequence[Solution], seconds: float, ranks: int, written: Sequence[Path]) -> None:
    solved = sum(solution.status == "ok" for solution in solutions)
    title = f"solved {solved} of {len(solutions)} problems in {seconds:.3g} s" + f" on {ranks} ranks" * (ranks > 1)
    values = value_table(solutions)
    values = values[np.isfinite(values)]
    rows = {
        "order": _span([solution.n for solution in solutions]),
        "pairs": _span([len(solution.values) for solution in solutions]),
        "type": _tally(solution.dtype for solution in solutions),
        "ran on": _tally(solution.place for solution in solutions),
        "eigenvalues": f"{values.min():.10g} to {values.max():.10g}" if values.size else "",
        "failed": _tally(solution.status for solution in solutions if solution.status != "ok"),
        "wrote": ", ".join(os.fsencode(path).decode(errors="backslashreplace") for path in written),
    }
    print_table(title, rows.items())


def _span(numbers: Sequence[int]) -> str:
    return f"{min(numbers)} to {max(numbers)}" if min(numbers) < max(numbers) else str(numbers[0])


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in sorted(Counter(names).items()))
