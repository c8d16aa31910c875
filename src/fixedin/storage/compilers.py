"""conda-forge's C and C++ compilers, fetched when a build first calls one."""

from __future__ import annotations

from pathlib import Path

from fixedin.digests import digest_of
from fixedin.monitor import Monitor
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.storage.cache import Cache

MOUNT = "/lab/compilers"
# GCC 14 refuses much older C.
_COMPILERS = ("gcc 12.*", "gxx 12.*", "binutils")
# The Python.h of 3.6 and 3.7 includes libxcrypt's header.
_PACKAGES = (*_COMPILERS, "libxcrypt", "make", "sed", "grep", "gawk", "pkg-config")


def compilers(cache: Cache, conda: Conda, monitor: Monitor) -> Path:
    def fetch(target: Path) -> None:
        specs = [f"sysroot_{host.conda_platform()} 2.28.*", *_PACKAGES]
        with monitor.task("fetching the compilers (about 170 MB)"), cache.temporary() as packages:
            conda.install(specs, target, MOUNT, packages)
            for locales in target.glob("*/sysroot/usr/lib64/locale/locale-archive*"):
                locales.unlink()

    return cache.entry(
        "tools", f"compilers-{digest_of(_PACKAGES, host.architecture())[:10]}", fetch
    )
