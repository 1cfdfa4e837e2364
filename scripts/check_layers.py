"""Checks that each folder of the library includes only itself, the layers below it, and the libraries that it may."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = {
    "include/batcheig": 0,
    "src/core": 1,
    "kernels": 1,
    "src/cpu": 2,
    "src/dispatch": 2,
    "src/cuda": 3,
    "src/api": 4,
    "src/mpi": 5,
    "bindings": 5,
}

# Outside headers, and the only folders that may include them.
CONFINED = {
    r"(cuda|cublas|cusolver|cooperative_groups|nvtx).*": {"kernels", "src/cuda", "src/mpi", "bindings"},
    r"mpi\.h": {"include/batcheig", "src/mpi", "bindings"},
    r"nccl\.h": {"src/mpi"},
    r"(cblas|lapack|omp)\w*\.h": {"src/cpu"},
    r"thread|mutex|condition_variable|future": set(LAYERS) - {"include/batcheig", "src/core"},
}

SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
ROOT = Path(__file__).resolve().parent.parent


def folder_of(file: Path) -> str | None:
    return next((folder for folder in LAYERS if file.is_relative_to(ROOT / folder)), None)


def may_include(source: Path, folder: str, header: str) -> bool:
    for base in (source.parent, ROOT / "include", ROOT / "src", ROOT):
        if (base / header).is_file():
            other = folder_of((base / header).resolve())
            return other is not None and (other == folder or LAYERS[other] < LAYERS[folder])
    return all(folder in folders for pattern, folders in CONFINED.items() if re.fullmatch(pattern, header))


def violations(source: Path) -> Iterator[str]:
    name, folder = source.relative_to(ROOT), folder_of(source)
    if folder is None:
        yield f"{name}: is in no layer"
        return
    for number, line in enumerate(source.read_text().splitlines(), start=1):
        if (match := INCLUDE.match(line)) and not may_include(source, folder, match[1]):
            yield f"{name}:{number}: {folder} may not include {match[1]}"


def main() -> int:
    tops = {folder.partition("/")[0] for folder in LAYERS}
    sources = sorted(file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in SOURCE_SUFFIXES)
    found = [violation for source in sources for violation in violations(source)]
    print("\n".join(found) or f"{len(sources)} files keep to their layers")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
