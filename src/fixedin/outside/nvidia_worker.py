"""Starts NVIDIA's driver, and prints what it says as JSON. A crash in it must not end the lab."""

import ctypes
import json
from pathlib import Path

# Where WSL 2 and some hosted machines keep the driver, out of the loader's sight.
_OTHER_FOLDERS = ("/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib")
_NAME_BYTES = 256


def _load(name: str) -> ctypes.CDLL | None:
    for path in (name, *(f"{folder}/{name}" for folder in _OTHER_FOLDERS)):
        try:
            return ctypes.CDLL(path)
        except OSError:
            continue
    return None


def _models(cuda: ctypes.CDLL) -> list[str]:
    count = ctypes.c_int()
    cuda.cuDeviceGetCount(ctypes.byref(count))
    models = []
    for number in range(count.value):
        device, name = ctypes.c_int(), ctypes.create_string_buffer(_NAME_BYTES)
        cuda.cuDeviceGet(ctypes.byref(device), number)
        cuda.cuDeviceGetName(name, _NAME_BYTES, device)
        models.append(name.value.decode())
    return models


def _version() -> str:
    manager = _load("libnvidia-ml.so.1")
    version = ctypes.create_string_buffer(_NAME_BYTES)
    if manager and manager.nvmlInit_v2() == 0:
        manager.nvmlSystemGetDriverVersion(version, _NAME_BYTES)
    return version.value.decode() or "unknown"


def _folders() -> list[str]:
    """Of the copies that the loader really took. A machine may have several."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = [Path(line[line.index("/") :]) for line in lines if "/libcuda.so" in line]
    return list(dict.fromkeys(str(path.parent) for path in paths))


def main() -> None:
    cuda = _load("libcuda.so.1")
    # After a boot, this loads the kernel's modules and makes the devices. A container cannot.
    if cuda and cuda.cuInit(0) == 0:
        print(json.dumps({"models": _models(cuda), "version": _version(), "folders": _folders()}))


if __name__ == "__main__":
    main()
