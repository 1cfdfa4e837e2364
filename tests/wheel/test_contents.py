"""What the wheel holds, and what it asks of the system."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

import pytest
from outsider import ROOT, run

GLIBC = r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-x86-64\.so\.2"


@pytest.fixture(scope="module")
def unpacked(wheel: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_only_library_of_others_is_a_renamed_libgomp(unpacked: Path) -> None:
    (library,) = (unpacked / "batcheig.libs").iterdir()
    assert re.fullmatch(r"libgomp-[0-9a-f]{8}\.so[.\d]*", library.name)
    assert f"soname: [{library.name}]" in run("readelf", "--dynamic", library)


@pytest.mark.parametrize(
    ("name", "besides_glibc", "exports"),
    [
        ("libbatcheig.so", r"libgcc_s\.so\.1|libgomp-.*", r"batcheig_|_Z(NK?|T[ISV]N)8batcheig"),
        ("libbatcheig_jax.so", r"libgcc_s\.so\.1", r"batcheig_jax_"),
        ("libbatcheig_lapack.so", r"", r"(scipy_)?([sd]sy|[cz]he)(ev|gv|gst)"),
    ],
    ids=["the solver", "the custom call", "the drop-in"],
)
def test_a_library_needs_and_exports_little(unpacked: Path, name: str, besides_glibc: str, exports: str) -> None:
    library = unpacked / "batcheig" / name
    dynamic = run("readelf", "--dynamic", library)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert [other for other in needed if not re.fullmatch(f"{GLIBC}|{besides_glibc}", other)] == []
    folders = [folder for path in re.findall(r"PATH\).*\[(.*)\]", dynamic) for folder in path.split(":")]
    assert folders == (["$ORIGIN", "$ORIGIN/../batcheig.libs"] if name == "libbatcheig.so" else [])

    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert symbols
    assert [symbol for symbol in symbols if not re.match(exports, symbol)] == []


def test_the_kernels_serve_every_gpu_from_8_0_on(unpacked: Path, tools: Path) -> None:
    def architectures(kind: str) -> set[int]:
        listing = run(tools / "bin/cuobjdump", f"--list-{kind}", unpacked / "batcheig/libbatcheig.so")
        return {int(number) for number in re.findall(r"\.sm_(\d+)\.", listing)}

    # Machine code also runs on the later GPUs of its major version, and PTX on all later ones.
    assert architectures("elf") >= {80, 90}
    assert 90 in architectures("ptx")


def test_the_licences_that_the_notice_names_are_there(unpacked: Path) -> None:
    (folder,) = unpacked.glob("*.dist-info/licenses")
    assert (folder / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    named = set(re.findall(r"[\w.-]+\.txt", (folder / "third-party/NOTICE").read_text()))
    assert named == {path.name for path in (folder / "third-party").glob("*.txt")}


@pytest.mark.parametrize(
    ("package", "name"),
    [("openblas", "OpenBLAS"), ("gxx_linux-64", "libgcc"), ("libgomp", "libgomp"), ("cuda-nvcc", "CUDA runtime")],
)
def test_the_notice_names_the_versions_that_are_built_with(package: str, name: str) -> None:
    (version,) = re.findall(rf"- {package}=([\d.]+)", (ROOT / "scripts/wheel-environment.yml").read_text())
    assert f"{name} {version}," in (ROOT / "third-party/NOTICE").read_text()
