"""Checks that each folder and subfolder includes only itself, those below it, and the libraries that it may."""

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

# The parts of a layer, from the bottom up. "." is whatever the others leave.
PARTS = {
    "src/cpu": ["arena.hpp", "threading", "linalg", "tiny", "tridiagonal", "."],
    "src/cuda": ["devices.hpp", "scalar.hpp", "runtime", "memory", "solver", "."],
    "src/api": [".", "c"],
    "src/mpi": ["balance", "transfer", "api", "."],
}

# Outside headers, and the only folders that may include them.
CONFINED = {
    r"(cuda|cublas|cusolver|cooperative_groups|nvtx).*": {
        "kernels",
        "src/cuda/runtime",
        "src/mpi/transfer/cuda",
        "bindings",
    },
    r"mpi\.h": {"include/batcheig", "src/mpi/api", "src/mpi/transfer", "bindings"},
    r"nccl\.h": {"src/mpi/transfer/cuda"},
    r"(cblas|lapack)\w*\.h": {"src/cpu/linalg"},
    r"omp\w*\.h": {"src/cpu/threading"},
    r"mutex": set(LAYERS) - {"include/batcheig"},
    r"thread|condition_variable|future": set(LAYERS) - {"include/batcheig", "src/core"},
}

SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
ROOT = Path(__file__).resolve().parent.parent


def is_in(file: Path, folder: str) -> bool:
    return file.is_relative_to(ROOT / folder)


def layer_of(file: Path) -> str | None:
    return next((layer for layer in LAYERS if is_in(file, layer)), None)


def height_in(layer: str, file: Path) -> int:
    parts = PARTS.get(layer, ["."])
    first = file.relative_to(ROOT / layer).parts[0]
    return parts.index(first if first in parts else ".")


def may_include(source: Path, layer: str, header: str) -> bool:
    for base in (source.parent, ROOT / "include", ROOT / "src", ROOT):
        if (target := (base / header).resolve()).is_file():
            other = layer_of(target)
            if other == layer:
                return height_in(layer, target) <= height_in(layer, source)
            return other is not None and LAYERS[other] < LAYERS[layer]
    limits = (folders for pattern, folders in CONFINED.items() if re.fullmatch(pattern, header))
    return all(any(is_in(source, folder) for folder in folders) for folders in limits)


def violations(source: Path) -> Iterator[str]:
    name, layer = source.relative_to(ROOT), layer_of(source)
    if layer is None:
        yield f"{name}: is in no layer"
        return
    for number, line in enumerate(source.read_text().splitlines(), start=1):
        match = INCLUDE.match(line)
        if match and not may_include(source, layer, match[1]):
            yield f"{name}:{number}: {name.parent} may not include {match[1]}"


def main() -> int:
    tops = {folder.partition("/")[0] for folder in LAYERS}
    sources = sorted(file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in SOURCE_SUFFIXES)
    found = [violation for source in sources for violation in violations(source)]
    print("\n".join(found) or f"{len(sources)} files keep to their layers")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
