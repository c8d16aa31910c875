import tempfile
from pathlib import Path

import h5py
import numpy as np

with tempfile.TemporaryDirectory() as folder:
    path = str(Path(folder) / "counts.h5")
    with h5py.File(path, "w") as store:
        store["counts"] = np.array([1, 2, 3], dtype=">i4")
    with h5py.File(path, "r") as store:
        print("read back:", store["counts"][()].tolist())  # ought to be [1, 2, 3]
