"""How much a wheel, a Python or the base takes to download and on disk, before it is fetched."""

from __future__ import annotations

from dataclasses import dataclass

from fixedin.locked import Locked

# No index says how large a wheel is unpacked. These were measured; see docs/performance.md.
_UNPACKED = {  # bytes on disk for each byte of a wheel, by the first word of its package's name
    "nvidia": 1.6,
    "torch": 2.1,
    "opencv": 2.9,
    "onnxruntime": 2.9,
    "tensorflow": 4.2,
}
_USUALLY_UNPACKED = 3.4


@dataclass(frozen=True)
class Needs:
    download_bytes: int = 0
    disk_bytes: int = 0
    unsized: tuple[str, ...] = ()  # packages whose index gives no size

    def __add__(self, other: Needs) -> Needs:
        return Needs(
            self.download_bytes + other.download_bytes,
            self.disk_bytes + other.disk_bytes,
            tuple(sorted({*self.unsized, *other.unsized})),
        )


BASE = Needs(66_000_000, 75_000_000)
CONDA = Needs(80_000_000, 100_000_000)  # its list of packages, and the libraries of any Python
PYTHON = Needs(30_000_000, 130_000_000)
ENVIRONMENT = Needs(0, 10_000_000)  # its folders, which environments do not share


def of_wheel(wheel: Locked) -> Needs:
    if not wheel.size:
        return Needs(unsized=(wheel.name,))
    ratio = _UNPACKED.get(wheel.name.partition("-")[0], _USUALLY_UNPACKED)
    if wheel.version.endswith("+cpu"):  # it lacks the GPU code, which hardly compresses
        ratio = _USUALLY_UNPACKED
    return Needs(wheel.size, int(wheel.size * ratio))
