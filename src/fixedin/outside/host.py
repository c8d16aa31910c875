"""Facts about this machine."""

from __future__ import annotations

import os
import platform
import re
from functools import cache
from pathlib import Path

from fixedin.errors import LabError

_ARCHITECTURES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def architecture() -> str:
    machine = platform.machine().lower()
    if machine not in _ARCHITECTURES:
        raise LabError(f"The lab runs on x86-64 and arm64, and this machine is {machine}.")
    return _ARCHITECTURES[machine]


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


@cache
def gpu(driver: Path = Path("/proc/driver/nvidia")) -> str | None:
    """The NVIDIA GPUs and their driver, in words, or None."""
    try:
        cards = [path.read_text() for path in sorted(driver.glob("gpus/*/information"))]
        version = re.search(r"\b\d{3}\.[\d.]+", (driver / "version").read_text())
    except OSError:
        return None
    models = [match[1].strip() for card in cards if (match := re.search(r"Model:(.*)", card))]
    if not models:
        return None
    return f"{', '.join(dict.fromkeys(models))}, driver {version[0] if version else 'unknown'}"


def description(with_gpu: bool = False) -> str:
    """Where a verdict was observed."""
    return f"linux-{architecture()}" + (f", {gpu()}" if with_gpu and gpu() else "")


def available_memory_mb() -> int:
    try:
        match = re.search(r"MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text())
    except OSError:
        match = None
    return int(match[1]) >> 10 if match else memory_mb()
