"""The package takes a name's code from its position, so its lists must follow the library's."""

from __future__ import annotations

import ctypes
from enum import Enum

import pytest

from batcheig import Backend, Stage, Status
from batcheig._library import lib


@pytest.mark.parametrize("names", [Status, Stage, Backend])
def test_names_follow_the_library(names: type[Enum]) -> None:
    name_of = lib[f"batcheig_{names.__name__.lower()}_name"]
    name_of.restype = ctypes.c_char_p
    assert [name_of(code).decode() for code in range(len(names) + 1)] == [*names, "unknown"]


def test_names_print_as_themselves() -> None:
    assert f"{Status.NOT_FINITE} {Backend.CUDA!s} {[Stage.POTRF]}" == "not_finite cuda ['potrf']"
