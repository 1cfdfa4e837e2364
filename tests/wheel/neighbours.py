"""Imports the modules that its arguments name, in that order, uses them all, and prints what they think of threads."""

import importlib
import json
import os
import sys
from pathlib import Path

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}

import numpy as np  # noqa: E402
import scipy.linalg  # noqa: E402
import threadpoolctl  # noqa: E402

batcheig, torch = modules.get("batcheig"), modules.get("torch")

rng = np.random.default_rng(0)
x, y = rng.normal(size=(2, 4, 150, 150)) + 1j * rng.normal(size=(2, 4, 150, 150))
a, b = x + x.conj().swapaxes(1, 2), y @ y.conj().swapaxes(1, 2) + 150 * np.eye(150)

# Twice, so that each library also runs after the others have started their threads.
for _ in range(2):
    expected = np.array([scipy.linalg.eigh(*pair, eigvals_only=True) for pair in zip(a, b)])
    if torch:
        assert np.allclose(torch.linalg.eigvalsh(torch.from_numpy(a)).numpy(), np.linalg.eigvalsh(a))
    if batcheig:
        w, v = batcheig.eigh(a, b)
        assert np.allclose(w, expected)
        assert np.allclose(a @ v, b @ v * w[:, None])
    if batcheig and torch:
        tensor = torch.from_numpy(a).requires_grad_()
        batcheig.eigvalsh(tensor).sum().backward()
        assert np.allclose(tensor.grad.numpy(), np.eye(150))

theirs = {
    Path(pool["filepath"]).name: pool["num_threads"]
    for pool in threadpoolctl.threadpool_info()
    if "batcheig.libs" not in pool["filepath"]
}
theirs["torch"] = torch and torch.get_num_threads()
theirs["cores of the first thread"] = sorted(os.sched_getaffinity(0))
ours = [int(task.name) for task in Path("/proc/self/task").iterdir() if (task / "comm").read_text() == "batcheig\n"]
print(
    json.dumps({"theirs": theirs, "our cores": sorted({core for task in ours for core in os.sched_getaffinity(task)})})
)
