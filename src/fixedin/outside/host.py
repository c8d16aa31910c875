"""Facts about this machine."""

from __future__ import annotations

import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fixedin.errors import LabError
from fixedin.outside import nvidia

_ARCHITECTURES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}
_engines_machine: list[str] = []  # where containers run on another machine


def architecture() -> str:
    """Of the containers."""
    return _architecture_of(_engines_machine[-1] if _engines_machine else platform.machine())


def _architecture_of(machine: str) -> str:
    if machine.lower() not in _ARCHITECTURES:
        raise LabError(f"fixedin runs on x86-64 and arm64, and this machine is {machine}.")
    return _ARCHITECTURES[machine.lower()]


def can_run_the_bases_programs() -> bool:
    return sys.platform == "linux" and architecture() == _architecture_of(platform.machine())


@contextmanager
def containers_on(machine: str) -> Iterator[None]:
    """Meanwhile, wheels, Pythons and the base are those for that kind of machine."""
    _engines_machine.append(machine)
    try:
        yield
    finally:
        _engines_machine.pop()


def conda_platform() -> str:
    return "linux-64" if architecture() == "x86_64" else "linux-aarch64"


def wheel_platform(foreign_base: bool) -> str:
    """The lab's base has glibc 2.34. Of a user's own, 2.28 is asked."""
    return f"{architecture()}-manylinux_2_{28 if foreign_base else 34}"


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def memory_mb() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


def gpu() -> str | None:
    """The NVIDIA GPUs and their driver, in words, or None."""
    driver = nvidia.driver()
    return driver.description if driver else None


def description(with_gpu: bool = False) -> str:
    """Where a verdict was observed."""
    return f"linux-{architecture()}" + (f", {gpu()}" if with_gpu and gpu() else "")


def available_memory_mb() -> int:
    try:
        match = re.search(r"MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text())
    except OSError:
        match = None
    return int(match[1]) >> 10 if match else memory_mb()
