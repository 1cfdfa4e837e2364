import subprocess
import sys
from pathlib import Path

import numpy

Path("silicon").mkdir()
numpy.save("silicon/k0.A.npy", numpy.diag([1.0, 2.0]))
subprocess.run([sys.executable, "-m", "batcheig", "solve", "silicon", "--quiet", "-o", "bands.npz"], check=True)
