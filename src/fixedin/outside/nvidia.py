"""NVIDIA's driver on this machine: its GPUs, its libraries and its devices."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_LIBRARIES = ("libcuda.so*", "libnvcuvid.so*", "libnvidia-*.so*", "libdxcore.so")
_START_SECONDS = 120


@dataclass(frozen=True)
class Driver:
    models: tuple[str, ...]  # of the GPUs that CUDA_VISIBLE_DEVICES leaves
    version: str
    folders: tuple[Path, ...]  # of its libraries

    @property
    def description(self) -> str:
        return f"{', '.join(dict.fromkeys(self.models))}, driver {self.version}"

    @property
    def libraries(self) -> dict[str, Path]:
        """By name. CUDA's own libraries are not among them: those come from wheels."""
        found: dict[str, Path] = {}
        for folder in self.folders:
            for pattern in _LIBRARIES:
                for path in filter(Path.is_file, sorted(folder.glob(pattern))):
                    found.setdefault(path.name, path)
        return found


@cache
def driver() -> Driver | None:
    """None where there is no driver, it does not start, or it shows no GPU."""
    command = [sys.executable, "-IS", str(Path(__file__).with_name("nvidia_worker.py"))]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_START_SECONDS, check=True)
        said = json.loads(done.stdout)
    except (subprocess.SubprocessError, ValueError):
        return None
    if not said["models"]:
        return None
    return Driver(tuple(said["models"]), said["version"], tuple(map(Path, said["folders"])))


def devices() -> list[Path]:
    """WSL 2 has only /dev/dxg."""
    return sorted([*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg")])
