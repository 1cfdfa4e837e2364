import numpy as np

import batcheig  # noqa: F401

x = np.random.default_rng(0).standard_normal((4, 10, 10))
h, s = x + x.swapaxes(1, 2), x @ x.swapaxes(1, 2) + np.eye(10)
