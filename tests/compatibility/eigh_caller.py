"""The array interface, which release 0.2.0 added."""

import numpy as np

import batcheig

a, b, indefinite = np.array([[[2.0, -1], [-1, 2]], [[4, 1], [1, 4]], [[1, 2], [2, 1]]])

w, v = batcheig.eigh(np.stack([a, a]), b, subset_by_index=(0, 0), lower=False, type=1)
assert np.allclose(w, [[0.2], [0.2]])
assert np.allclose(v**2, np.full((2, 2, 1), 0.1))

w = batcheig.eigvalsh(a, np.stack([b, b, indefinite]), sizes=[2, 1, 2], on_error="nan")
assert np.allclose(w, [[0.2, 1], [0.5, 0], [np.nan, np.nan]], equal_nan=True)

d = batcheig.density_matrix(a, b, electrons=1, kt=0.0)
assert np.allclose(d.density, 0.1)
assert np.allclose(d.energy_density, 0.02)
assert np.allclose(d.values, [0.2, 1])
assert np.allclose(d.occupations, [1, 0])
assert 0.2 < d.mu < 1

d = batcheig.density_matrix(a[None], b[None], mu=0.2, kt=0.001, weights=[1.0])
assert np.allclose(d.occupations, [[0.5, 0]])

# A chain with H(k) = A cos(2 pi k) and S(k) = B.
h, s, cells = np.stack([0 * a, a / 2, a / 2]), np.stack([b, 0 * b, 0 * b]), [[0], [1], [-1]]
assert np.allclose(batcheig.bands(h, cells, [[0.0], [0.5]], s), [[0.2, 1], [-1, -0.2]])
w, v = batcheig.bands(h, cells, [[0.0]], s, subset_by_index=(0, 0), vectors=True)
assert np.allclose(abs(v) ** 2, 0.1)

assert isinstance(batcheig.gpu_diagnosis(), str)
