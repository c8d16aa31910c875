"""An export's requirements: with hashes for the lab's own platform, and without for any other."""

from __future__ import annotations

from collections.abc import Sequence

from packaging.version import Version

from fixedin.indexes import all_urls
from fixedin.locked import Lock
from fixedin.outside.uv import hashed_requirements
from fixedin.outside.uv_settings import without_credentials

# torch and others require these only on Linux, and no other system has their wheels.
_CUDA_PREFIXES = ("nvidia-", "cuda-")
_TRITON = ("triton", "pytorch-triton")
_WEB = ("http://", "https://")


def architecture_of(lock: Lock) -> str:
    return lock.platform.partition("-")[0]


def shareable_indexes(index: str | None) -> tuple[str, ...]:
    """Returns the addresses that someone else can use: no credentials, and no local folder."""
    urls = all_urls(index)
    return tuple(without_credentials(url) for url in urls if url.startswith(_WEB))


def index_notes(index: str | None) -> list[str]:
    """Says what `shareable_indexes` leaves out."""
    notes = []
    for url in (index or "").split():
        shared = without_credentials(url)
        if not url.startswith(_WEB):
            notes.append(f"The index {url} is a local folder, so the export does not name it.")
        elif shared != url:
            notes.append(f"The export names the index {shared} without your credentials.")
    return notes


def for_one_platform(lock: Lock, indexes: Sequence[str]) -> str:
    return _index_options(indexes) + hashed_requirements(lock)


def for_any_platform(lock: Lock, indexes: Sequence[str]) -> str:
    pins = portable_pins(lock, "===")  # `==1.1` would take 1.1+fix1, and no hash forbids it
    return _index_options(indexes) + "".join(f"{pin}\n" for pin in pins)


def portable_pins(lock: Lock, operator: str) -> list[str]:
    """Returns the lock's versions, with markers on those that only its platform has."""
    machine = architecture_of(lock)
    here = f"sys_platform == 'linux' and platform_machine == '{machine}'"
    elsewhere = f"sys_platform != 'linux' or platform_machine != '{machine}'"
    pins = []
    for package in lock.packages:
        pin = f"{package.name}{operator}{package.version}"
        version = Version(package.version)
        if package.name.startswith(_CUDA_PREFIXES) or package.name in _TRITON:
            pins.append(f"{pin} ; {here}")
        elif package.name.startswith("torch") and version.local:
            # A Mac has 2.2.2, and no 2.2.2+cpu.
            pins += [f"{pin} ; {here}", f"{package.name}=={version.public} ; {elsewhere}"]
        else:
            pins.append(pin)
    return pins


def _index_options(indexes: Sequence[str]) -> str:
    return "".join(f"--extra-index-url {url}\n" for url in indexes)
