"""Plots batcheig's speed-up against n, from the output of `batcheig-bench --tsv sweep`."""

import argparse
import csv
import math
import re
import sys
from collections import defaultdict
from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

Curves = dict[int, dict[int, float]]  # The speed-up by number of problems, and then by n.

# Mid tones on a transparent background, which read on white pages and on dark ones.
INK = "#7d8590"
COLOURS = ("#2f81f7", "#d9730d", "#1f9e6e", "#a371f7")
MARKERS = "osD^v"

SHAPE_OF_ONE_SIZE = re.compile(r"z:(?P<n>\d+)-(?P=n):(?P<count>\d+):2")


def read_curves(table: Path) -> Curves:
    """Skips whatever is not a row of the sweep's kind, such as the remarks of a run with both streams in one file."""
    lines = [line for line in table.read_text(encoding="utf-8-sig").splitlines() if "\t" in line]
    curves: Curves = defaultdict(dict)
    for row in csv.DictReader(lines, delimiter="\t", restval="nan"):
        if shape := SHAPE_OF_ONE_SIZE.fullmatch(row.get("shape", "")):
            ratio = float(row.get("ratio", "nan"))
            if not math.isfinite(ratio):
                raise ValueError(f"{shape[0]} has no ratio: the sweep must run with its peer")
            curves[int(shape["count"])][int(shape["n"])] = ratio
    if not curves:
        raise ValueError(f"{table} has no rows of `batcheig-bench --tsv sweep`")
    return curves


def draw(curves: Curves, title: str) -> Figure:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color=INK, linestyle="--", linewidth=1.2)
    for count, colour, marker in zip(sorted(curves), cycle(COLOURS), cycle(MARKERS)):
        sizes = sorted(curves[count])
        label = "1 problem" if count == 1 else f"{count} problems"
        axes.plot(sizes, [curves[count][n] for n in sizes], color=colour, marker=marker, markersize=4, label=label)

    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_ylim(bottom=0)
    axes.set_xlabel("n", color=INK)
    axes.set_ylabel("speed-up", color=INK)
    axes.set_title(title, color=INK)
    axes.tick_params(colors=INK, length=0, pad=6)
    axes.grid(color=INK, alpha=0.25, linewidth=0.6)
    axes.set_frame_on(False)
    figure.legend(loc="outside lower center", ncols=len(curves), frameon=False, labelcolor=INK)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="what the benchmark printed")
    parser.add_argument("picture", type=Path, help="the .svg or .png to write")
    parser.add_argument("--title", default="Speed-up over the best of cuSOLVER: complex128, lowest half of the pairs")
    arguments = parser.parse_args()

    # Text stays text, which keeps the file small. With a fixed salt and no date, the same table gives the same file.
    try:
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "batcheig"}):
            figure = draw(read_curves(arguments.table), arguments.title)
            figure.savefig(arguments.picture, transparent=True, metadata={"Date": None})
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
