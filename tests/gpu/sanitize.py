#!/usr/bin/env python3
"""Runs small problems that launch every kernel under compute-sanitizer, and names the kernels that never ran.

Build the program first: scripts/build -DBATCHEIG_BUILD_TESTS=ON every_kernel_test
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"]

# The library reads BATCHEIG_TWO_STAGE once, so each value needs a process. These are the tests to run with each.
TESTS_BY_TWO_STAGE = {"0": "*", "1": "*.NarrowPanels/*:*.PanelsOnTheWholeGpu/*"}


def kernels_of(program: Path) -> dict[int, str]:
    """The address and name of each kernel instantiation in the program."""
    sources = "".join(path.read_text() for path in (ROOT / "kernels").rglob("*.cu*"))
    names = re.findall(r"^BATCHEIG_KERNEL\(.*\)\s+void (\w+)\(", sources, re.MULTILINE)
    symbols = subprocess.run(["nm", "--demangle", program], check=True, capture_output=True, text=True).stdout
    symbols = re.sub(r"batcheig::|kernels::|tiny::|\(anonymous namespace\)::", "", symbols)
    arguments = r"<(?:[^()\n]|\(\w+\))*>"  # An enumerator reads (Step)2.
    kernel = rf"^(\w+) [tTW] (?:void )?({'|'.join(names)})({arguments})?\([^()\n]*\)$"
    found = re.findall(kernel, symbols, re.MULTILINE)
    if missing := set(names) - {name for _, name, _ in found}:
        sys.exit(f"{program} has no symbol for {', '.join(sorted(missing))}")
    return {int(address, 16): name + instance for address, name, instance in found}


def run(program: Path, tool: str, log: Path) -> bool:
    sanitizer = [] if tool == "none" else ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
    start = time.monotonic()
    passed = True
    for two_stage, tests in TESTS_BY_TWO_STAGE.items():
        environment = os.environ | {"BATCHEIG_TWO_STAGE": two_stage, "BATCHEIG_LAUNCH_LOG": str(log)}
        command = [*sanitizer, str(program), f"--gtest_filter={tests}", "--gtest_brief=1"]
        passed &= subprocess.run(command, env=environment, check=False).returncode == 0
    print(f"{tool}: {'passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s", flush=True)
    return passed


def report_coverage(kernels: dict[int, str], launched: set[int]) -> bool:
    """Whether every kernel was launched."""
    if not launched:
        print("No kernel was launched. Is there a usable GPU?")
        return False
    faults = [f"never launched: {kernels[address]}" for address in kernels.keys() - launched]
    faults += [f"launched, but not recognised as a kernel: {address:#x}" for address in launched - kernels.keys()]
    summary = f"{len(launched)} of {len(kernels)} kernels were launched."
    print(*sorted(faults), summary, sep="\n")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", nargs="?", type=Path, default=ROOT / "build/bin/every_kernel_test")
    parser.add_argument("--tool", action="append", choices=[*TOOLS, "none"], help="may be repeated; all by default")
    arguments = parser.parse_args()
    program, tools = arguments.program.resolve(), arguments.tool or TOOLS
    if not program.exists():
        parser.error(f"{program} has not been built")
    if set(tools) != {"none"} and not shutil.which("compute-sanitizer"):
        parser.error("compute-sanitizer is not on the PATH; it comes with the CUDA toolkit")

    kernels = kernels_of(program)
    with tempfile.NamedTemporaryFile("r") as log:
        passed = [run(program, tool, Path(log.name)) for tool in tools]
        launched = {int(line, 16) for line in log}
    return 0 if report_coverage(kernels, launched) and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
