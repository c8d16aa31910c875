import tempfile
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

with tempfile.TemporaryDirectory() as folder:
    path = str(Path(folder) / "table.safetensors")
    save_file({"table": np.arange(12, dtype=np.float32).reshape(4, 3)}, path)
    with safe_open(path, framework="np") as stored:
        print(stored.get_slice("table")[2, :])
