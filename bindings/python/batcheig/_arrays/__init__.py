"""`eigh`, `eigvalsh`, `density_matrix` and `bands`, for NumPy, CuPy, PyTorch and JAX.

The mathematics is written once, against `framework.Framework`. A module `on_<library>` implements that for each
library, and is imported when the first of its arrays arrives.
"""

from .interface import Density, bands, density_matrix, eigh, eigvalsh

__all__ = ["Density", "bands", "density_matrix", "eigh", "eigvalsh"]
