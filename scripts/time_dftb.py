"""Times whole runs of DFTB+ on one core, in turn without and with the drop-in.

    python scripts/time_dftb.py INPUT.hsd...

Each run takes place in a copy of its input's folder. The times are CPU seconds, and include starting `batcheig run`.
"""

import argparse
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    energy: float
    report: str


def run_dftb(source: Path, *launcher: str) -> Run:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "BATCHEIG_REPORT": "1"}
    with tempfile.TemporaryDirectory() as folder:
        for file in filter(Path.is_file, source.parent.iterdir()):
            shutil.copyfile(file, Path(folder, file.name))
        shutil.copyfile(source, Path(folder, "dftb_in.hsd"))
        start = seconds_of_children()
        command = [*launcher, "dftb+"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        seconds = seconds_of_children() - start
    energies = re.findall(r"^Total Energy: +(\S+) H", done.stdout, re.MULTILINE)
    if done.returncode != 0 or not energies:
        sys.exit(f"{done.stdout}{done.stderr}DFTB+ gave no energy for {source}")
    return Run(seconds, float(energies[-1]), done.stderr)


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(source: Path, repeats: int) -> None:
    pairs = [(run_dftb(source), run_dftb(source, sys.executable, "-m", "batcheig", "run")) for _ in range(repeats)]
    own, preloaded = (statistics.median(run.seconds for run in runs) for runs in zip(*pairs))
    ratios = [x.seconds / y.seconds for x, y in pairs]
    print(
        f"{source.name}: DFTB+ {own:.2f} s, with the drop-in {preloaded:.2f} s, "
        f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), medians of {repeats}\n"
        f"energy {pairs[0][0].energy:.10f} Hartree, within {max(abs(x.energy - y.energy) for x, y in pairs):.0e}\n"
        f"{pairs[-1][1].report}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Times DFTB+ on one core, without and with the drop-in.")
    parser.add_argument("inputs", type=Path, nargs="+", help="input files, each beside the files that it names")
    parser.add_argument("--repeats", type=int, default=5, help="pairs of runs for each input")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for source in arguments.inputs:
        compare(source, arguments.repeats)


if __name__ == "__main__":
    main()
