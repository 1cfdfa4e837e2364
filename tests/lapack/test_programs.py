"""Other people's programs, unmodified, with the drop-in preloaded."""

from __future__ import annotations

import re
import sysconfig
from pathlib import Path

import pytest
from preload import calls, preloaded, solved

HERE = Path(__file__).parent
LAPACK_TESTS = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "lapack")


def xeigtst(letter: str, input_name: str, **settings: str) -> tuple[str, str]:
    return preloaded(LAPACK_TESTS / f"xeigtst{letter}", text=(LAPACK_TESTS / input_name).read_text(), **settings)


@pytest.mark.parametrize("letter", "sdcz")
def test_lapacks_tests_of_the_generalized_problem_pass(letter: str) -> None:
    output, errors = xeigtst(letter, f"{letter}sg.in")
    assert output.count(f"All tests for {letter.upper()}SG passed the threshold") == 3, output
    assert solved(errors) > 5000


@pytest.mark.parametrize("letter", "sdcz")
def test_lapacks_tests_of_the_standard_problem_pass(letter: str) -> None:
    output, errors = xeigtst(letter, "sep.in")
    assert len(re.findall(rf"All tests for {letter.upper()}ST drivers +passed the threshold", output)) == 5, output
    assert "passed the tests of the error exits" in output
    assert "fail" not in output
    stem = letter + ("sy" if letter in "sd" else "he")
    assert all(calls(errors, "served")[stem + family] > 500 for family in ("ev", "evd", "evr", "evx")), errors


def test_quantum_espresso_reaches_the_energy_of_stock_lapack(tmp_path: Path) -> None:
    output, errors = preloaded("pw.x", "-in", HERE / "silicon.in", folder=tmp_path)
    (energy,) = re.findall(r"^! +total energy += +(\S+) Ry", output, re.MULTILINE)
    assert float(energy) == pytest.approx(-15.85073181, abs=1e-7)
    served = calls(errors, "served")
    assert served["zhegv"] + served["zhegvx"] == pytest.approx(766, rel=0.05)
