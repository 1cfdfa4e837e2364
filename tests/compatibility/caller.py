import numpy as np

import batcheig

a, b, indefinite = np.array([[[2.0, -1], [-1, 2]], [[4, 1], [1, 4]], [[1, 2], [2, 1]]])

r = batcheig.solve_batch(np.stack([a, a]), np.stack([b, b]), subset_by_index=(0, 0), lower=False, backend="auto")
assert np.allclose(r.values, [[0.2], [0.2]])
assert np.allclose(r.vectors[1] ** 2, 0.1)

r = batcheig.solve_batch([a, a], [b, indefinite], subset_by_value=(0.5, 1.5), eigvals_only=True, on_error="report")
assert r.status[0] == "ok"
assert r.status[1] == "not_positive_definite"
assert np.allclose(r.values[0], [1])

with batcheig.Solver(backend="cpu") as solver:
    r = solver.submit([a], [b]).result()
    assert r.backend[0] == "cpu"
    assert np.allclose(r.values[0], [0.2, 1])
    try:
        solver.solve_batch([a], [indefinite])
    except np.linalg.LinAlgError:
        pass
    else:
        raise AssertionError("an indefinite B must raise")
