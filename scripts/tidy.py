"""Runs clang-tidy once on each C++ source that the given build folders compile.

Usage: tidy.py BUILD_FOLDER...

clang-tidy cannot parse current CUDA headers, so it reads the kernels as the emulated build compiles them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def host_commands(build_folders: list[str]) -> list[dict[str, str]]:
    """The first command for each source that is not nvcc's."""
    commands: dict[str, dict[str, str]] = {}
    for folder in build_folders:
        for entry in json.loads(Path(folder, "compile_commands.json").read_text()):
            if "nvcc" not in entry["command"] and entry["file"].endswith((".cpp", ".cxx", ".cu")):
                # Each folder has its own copy of a unity source.
                commands.setdefault(entry["file"].removeprefix(f"{Path(folder).resolve()}/"), entry)
    return list(commands.values())


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(host_commands(sys.argv[1:])))
        command = ["run-clang-tidy", "-quiet", "-p", folder, "-j", str(len(os.sched_getaffinity(0)))]
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
