import numpy as np

x = np.random.default_rng(0).standard_normal((4, 10, 10))
my_a, my_b, bands = x + x.swapaxes(1, 2), x @ x.swapaxes(1, 2) + np.eye(10), 3
