"""FetchContent and pip, without CUDA.

Each builds in a folder right under its sources, with the flags of scripts/test, so that ccache has the objects already.
"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

import pytest
from outsider import CALLERS, ROOT, assert_solves_with_batcheig, configure_consumer, run

OPTIONS = {"BATCHEIG_CUDA": "OFF", "BATCHEIG_WARNINGS_AS_ERRORS": "ON"}
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
PIP_BUILD_OPTIONS = ["-Cbuild-dir=build", *(f"-Ccmake.define.{name}={value}" for name, value in OPTIONS.items())]


@pytest.fixture
def checkout(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A repository that holds the working tree as it is now."""
    copy = tmp_path / "checkout"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name)
    run("git", "init", folder=copy)
    run("git", "add", ".", folder=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All of it", folder=copy)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    monkeypatch.setenv("CXX", os.environ.get("CXX", "c++"))  # pip's build would call the same compiler g++.
    return copy


def test_fetch_content_gives_every_target(checkout: Path) -> None:
    build = checkout / "build"
    settings = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CXX_COMPILER_LAUNCHER": "ccache", **OPTIONS}
    for languages in ("C;Fortran", "C;CXX;Fortran"):
        run(*configure_consumer(build, CHECKOUT=checkout, LANGUAGES=languages, **settings))
    run("cmake", "--build", build)
    for source in [*CALLERS.glob("*.c"), *CALLERS.glob("*.cpp"), *CALLERS.glob("*.f90")]:
        assert_solves_with_batcheig(build / f"{source.name}.out")
    assert not list(build.rglob("batcheig-bench"))


def assert_package_works(site: Path) -> None:
    def python(*arguments: str | Path, **settings: str) -> str:
        return run(sys.executable, *arguments, folder=site.parent, PYTHONPATH=str(site), **settings)

    assert str(site) in python("-c", "import batcheig; print(batcheig.__file__)")
    for caller in CALLERS.glob("*caller.py"):
        python(shutil.copy(caller, site.parent))
    assert str(site) in python(site / "bin/batcheig", "info")
    program = "import numpy; numpy.linalg.eigh([[2.0]])"
    preloaded = ["-m", "batcheig", "run", sys.executable, "-c", program]
    assert "solved 1 problems" in python(*preloaded, BATCHEIG_BACKEND="cpu", BATCHEIG_REPORT="1")
    assert str(site / "batcheig/libbatcheig.so") in run("ldd", site / "batcheig/libbatcheig_mpi.so")


def test_a_wheel_works_once_the_sources_are_gone(checkout: Path, tmp_path: Path) -> None:
    run(*PIP, "wheel", "--no-deps", *PIP_BUILD_OPTIONS, "--wheel-dir", tmp_path, checkout)
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("batcheig-*-py3-none-linux_*.whl")
    run(*PIP, "install", "--no-deps", "--target", tmp_path / "site", wheel)
    assert_package_works(tmp_path / "site")


def test_pip_installs_from_a_git_url(checkout: Path, tmp_path: Path) -> None:
    run(*PIP, "install", "--no-deps", *PIP_BUILD_OPTIONS, "--target", tmp_path / "site", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_package_works(tmp_path / "site")
