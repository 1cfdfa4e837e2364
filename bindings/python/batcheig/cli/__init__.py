"""The `batcheig` command. Only `main` is public."""

from __future__ import annotations

import argparse
import io
import math
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from .._library import version
from .._streams import print_message, reserve_descriptors, write_stderr
from ._console import write_stdout
from ._errors import REFUSED, RefusalError
from ._info import print_info
from ._run import run_program
from ._solve import solve_folder

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line, by default that of the process, and returns its exit status."""
    reserve_descriptors()
    # A batch system or a closed terminal would leave the temporary files behind. What nohup ignores stays ignored.
    fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        options = _parse(arguments)
        return int(options.command(options))
    except RefusalError as error:
        for message in error.args:
            print_message(message)
        return REFUSED
    except (OSError, MemoryError) as error:
        print_message(str(error) or "out of memory")
        return REFUSED
    except KeyboardInterrupt:
        print_message("interrupted")
        return 128 + signal.SIGINT
    finally:
        write_stderr("")  # Flushes what argparse or a warning has failed to write.
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """argparse would ignore a failure to write its help."""
    text = io.StringIO()
    try:
        with redirect_stdout(text):
            return _parser().parse_args(arguments)
    except SystemExit:
        write_stdout(text.getvalue())
        raise


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="batcheig", description="Batches of Hermitian eigenproblems A x = lambda B x.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"batcheig {version()}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("info", help="list the devices and the build").set_defaults(command=lambda _: print_info())

    run = commands.add_parser(
        "run",
        help="start a program with the LAPACK drop-in preloaded",
        description="Starts a program, and gives batcheig those of its eigenproblems that it solves faster.",
        usage="%(prog)s [-h] PROGRAM [ARGS ...]",
        epilog="With BATCHEIG_REPORT=1 it lists those calls at exit. The exit status is the program's.",
        allow_abbrev=False,
    )
    run.set_defaults(command=run_program)
    run.add_argument("program", nargs=argparse.REMAINDER, metavar="PROGRAM", help="the program, and its arguments")

    solve = commands.add_parser(
        "solve",
        help="solve the problems in a folder",
        description="Solves each NAME.A.npy of a folder with its NAME.B.npy. Either may be .mtx, and end in .gz.",
        epilog="Exit status: 0 if all are solved, 1 if a problem failed, 2 if a file or an option was refused.",
        allow_abbrev=False,
    )
    solve.set_defaults(command=solve_folder)
    add = solve.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--lowest", type=_positive_integer, metavar="M", help="the M lowest pairs of each problem, instead of all")
    add("-o", "--output", type=Path, metavar="OUT.npz", help="where the eigenvalues and eigenvectors go")
    add("--plot", nargs="?", const="", metavar="FILE", help="draw the bands; by default as OUT.png, or else bands.png")
    add("--eigenvalues-only", action="store_true", help="skip the eigenvectors")
    add("--triangle", choices=("lower", "upper"), help="read only this triangle; the other may hold anything")
    add("--cutoff", type=_fraction, metavar="X", help="drop the directions in which B is nearly singular")
    add("--backend", choices=("auto", "cpu", "cuda"), default="auto", help="where to solve (default: auto)")
    add("-q", "--quiet", action="store_true", help="show neither progress nor the summary")
    return parser


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _fraction(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and 1")
    return number
