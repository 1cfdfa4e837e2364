"""`batcheig run`."""

from __future__ import annotations

import argparse
import os
import signal
from pathlib import Path

from .._library import LIBRARY_PATH
from .._streams import print_message
from ._errors import RefusalError

_CANNOT_EXECUTE, _NOT_FOUND = 126, 127  # As in the shell.


def run_program(options: argparse.Namespace) -> int:
    """Becomes the program, which so gets this process's streams and signals. Returns only if it cannot start."""
    command = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not command or not command[0]:
        raise RefusalError("run needs a program, as in: batcheig run python bands.py")
    environment = dict(os.environ)
    _preload(environment, _drop_in())

    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print_message(f"cannot run {command[0]}: {error.strerror}")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_EXECUTE


def _drop_in() -> Path:
    path = Path(LIBRARY_PATH).absolute().with_name("libbatcheig_lapack.so")
    if not path.is_file():
        raise RefusalError(f"{path} is missing: the LAPACK drop-in must lie beside the library")
    return path


def _preload(environment: dict[str, str], library: Path) -> None:
    def put_first(variable: str, entry: str) -> None:
        environment[variable] = ":".join(filter(None, [entry, environment.get(variable)]))

    # The dynamic linker splits LD_PRELOAD at colons and spaces, but LD_LIBRARY_PATH at colons and semicolons.
    if not set(str(library)) & set(": "):
        put_first("LD_PRELOAD", str(library))
    elif not set(str(library)) & set(":;"):
        put_first("LD_PRELOAD", library.name)
        put_first("LD_LIBRARY_PATH", str(library.parent))
    else:
        raise RefusalError(f"{library} cannot be preloaded, because of the colon or semicolon in its path")
