import numpy as np
import scipy.linalg  # noqa: F401

import batcheig  # noqa: F401

nk, n, bands = 4, 10, 3
x = np.random.default_rng(0).standard_normal((nk, n, n))
h, s = x + x.swapaxes(1, 2), x @ x.swapaxes(1, 2) + np.eye(n)
e, psi = np.empty((nk, bands)), np.empty((nk, n, bands))
