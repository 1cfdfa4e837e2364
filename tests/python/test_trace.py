"""The trace file, against the Trace Event format that Perfetto reads."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from batcheig import Solver
from problems import random_lists


def events_of(path: Path, phase: str) -> list[dict[str, Any]]:
    def refuse(constant: str) -> None:
        raise AssertionError(f"{constant} is not JSON")

    return [event for event in json.loads(path.read_text(), parse_constant=refuse) if event["ph"] == phase]


def test_a_trace_is_whole_at_any_time_and_has_every_problem_once(tmp_path: Path, rng: np.random.Generator) -> None:
    path = tmp_path / "trace.json"
    a, b = random_lists(rng, [4, 9, 6])
    with Solver(trace_file=path, time_stages=True) as solver:
        names = {event["pid"]: event["args"]["name"] for event in events_of(path, "M")}
        assert names[max(names)] == "CPU"
        for job in [solver.submit(a, b) for _ in range(12)]:
            job.result()
        slices = events_of(path, "X")
    assert slices == events_of(path, "X")
    assert sum(event["args"]["problems"] for event in slices) == 12 * 3
    assert all(event["pid"] in names and event["name"] == "solve" and event["dur"] > 0 for event in slices)

    # Perfetto drops the slices of a thread that overlap without nesting.
    slices.sort(key=lambda event: (event["tid"], event["ts"]))
    for first, second in zip(slices, slices[1:]):
        assert first["tid"] != second["tid"] or first["ts"] + first["dur"] <= second["ts"] + 0.002
