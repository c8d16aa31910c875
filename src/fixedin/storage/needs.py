"""What a set of environments would download and take on disk, less what the cache has."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from fixedin.locked import Lock, Locked
from fixedin.storage.base import Bases
from fixedin.storage.environments import Environments
from fixedin.storage.pythons import Pythons

# No index says how large a wheel is unpacked. These were measured; see docs/performance.md.
_UNPACKED = {  # bytes on disk for each byte of a wheel, by the first word of its package's name
    "nvidia": 1.6,
    "torch": 2.1,
    "opencv": 2.9,
    "onnxruntime": 2.9,
    "tensorflow": 4.2,
}
_USUALLY_UNPACKED = 3.4
_ENVIRONMENT_BYTES = 10_000_000  # folders and bytecode, which environments do not share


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


_BASE = Needs(66_000_000, 75_000_000)
_CONDA = Needs(80_000_000, 100_000_000)  # its list of packages, and the libraries of any Python
_PYTHON = Needs(30_000_000, 130_000_000)


def needs_of(
    locks: Collection[Lock], environments: Environments, pythons: Pythons, bases: Bases
) -> Needs:
    total = Needs()
    if locks and not bases.is_assembled():
        total += _BASE + _CONDA
    for version in {lock.python for lock in locks}:
        if not pythons.is_installed(version):
            total += _PYTHON
    wheels: set[Locked] = set()
    for lock in locks:
        if not environments.is_installed(lock):
            wheels.update(environments.to_download(lock))
            total += Needs(0, _ENVIRONMENT_BYTES)
    return sum(map(_of_wheel, wheels), total)


def _of_wheel(wheel: Locked) -> Needs:
    if not wheel.size:
        return Needs(unsized=(wheel.name,))
    ratio = _UNPACKED.get(wheel.name.partition("-")[0], _USUALLY_UNPACKED)
    if wheel.version.endswith("+cpu"):  # it lacks the GPU code, which hardly compresses
        ratio = _USUALLY_UNPACKED
    return Needs(wheel.size, int(wheel.size * ratio))
