"""The command's stdout and stderr, either of which may be closed, full or a broken pipe.

This is outside `cli`, which cannot be imported without the library.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO


def reserve_descriptors() -> None:
    """An output file would take the number of a closed stream, and receive what C libraries print to that."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)


def write(stream: TextIO | None, text: str) -> None:
    """Writes and flushes. A stream that fails is discarded, or Python's flush at exit would fail on it again."""
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        raise


def write_stderr(text: str) -> None:
    """No message is worth the results, so a failure is ignored."""
    with suppress(OSError):
        write(sys.stderr, text)


def print_message(message: str) -> None:
    write_stderr(f"batcheig: {' '.join(message.splitlines())}\n")


def exit_if_command(error: ImportError) -> None:
    """Python imports the package before the command's `main`, which therefore cannot catch this error."""
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # The module's name has not replaced it yet.
        program = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[-len(sys.argv) - 1]
    if Path(program).name in ("batcheig", "-mbatcheig"):
        print_message(str(error))
        sys.exit(2)
