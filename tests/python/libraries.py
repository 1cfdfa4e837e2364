"""The array libraries that the tests can run on. One that is not installed, or has no GPU, skips its tests."""

from __future__ import annotations

import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
import pytest

import batcheig
import emulated_cupy
from problems import Array

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

NAMES = ["emulated-cupy", "cupy", "torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"]
DIAGONAL = np.tile(np.diag([1.0, 2.0, 3.0]), (2, 1, 1))
SPIN_CYCLES = 200_000_000
"""A tenth of a second on a GPU: a solve that does not wait for its stream ends long before."""


@dataclass
class Library:
    module: Any
    put: Callable[[Array], Any]
    get: Callable[[Any], Array]
    backend: Any
    """Where its arrays are solved."""

    def fetch(self, arrays: Any, like: Any) -> list[Array]:
        """The arrays as NumPy's, once it is sure that they are of the type and on the device of `like`."""
        for array in arrays if isinstance(arrays, list) else [arrays]:
            assert type(array) is type(like)
            assert getattr(array.device, "id", array.device) == getattr(like.device, "id", like.device)
        return [self.get(array) for array in arrays] if isinstance(arrays, list) else list(self.get(arrays))


def open_library(name: str, monkeypatch: pytest.MonkeyPatch) -> Library:
    if name == "emulated-cupy":
        if not emulated_cupy.AVAILABLE:
            pytest.skip("no emulated GPU")
        monkeypatch.setitem(sys.modules, "cupy", emulated_cupy)
        monkeypatch.setattr(emulated_cupy, "streams", {})
        return Library(emulated_cupy, emulated_cupy.asarray, emulated_cupy.ndarray.get, "cuda")

    package, _, device = name.partition("-")
    if device != "cpu" and (batcheig.gpu_count() == 0 or emulated_cupy.AVAILABLE):
        pytest.skip("no GPU")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = pytest.importorskip(package)
    if package == "cupy":
        return Library(module, module.asarray, module.asnumpy, "cuda")
    if package == "torch":
        return Library(module, lambda x: module.tensor(x, device=device), lambda x: x.cpu().numpy(), device)
    module.config.update("jax_enable_x64", True)
    return Library(module, lambda x: module.device_put(x, module.devices(device)[0]), np.asarray, device)


def spin_kernel(cupy: Any) -> Any:
    source = 'extern "C" __global__ void spin(long long n) { long long t = clock64(); while (clock64() - t < n) {} }'
    return cupy.RawKernel(source, "spin")
