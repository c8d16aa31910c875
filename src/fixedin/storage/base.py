"""The default base: a small root file system, assembled from conda-forge."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

from fixedin.digests import digest_of
from fixedin.errors import LabError
from fixedin.monitor import Monitor, Once
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.outside.processes import call
from fixedin.storage.cache import Cache

UID = 1000
HOME = "/tmp/home"
HOSTNAME = "lab"
HOSTS = f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n"
_LAYOUT = 2  # raise it with any change to what is assembled
# With glibc, they hold every library that a manylinux wheel may expect.
_PACKAGES = (
    *("libstdcxx", "libgcc", "libgomp", "libzlib", "libglib", "libgl"),
    *("xorg-libsm", "xorg-libxext", "xorg-libxrender", "libexpat", "libnsl", "bash", "coreutils"),
)
_NOT_NEEDED = shutil.ignore_patterns(
    "*.a", "*.o", "locale-archive*", "cmake", "pkgconfig", "girepository-1.0", "audit", "terminfo"
)
_MOUNT_POINTS = (
    *("case", "dev", "lab", "opt/driver", "opt/env", "opt/python", "proc", "tmp", "work"),
    "usr/lib/wsl",
)


def passwd(uid: int, gid: int) -> str:
    """The step's user comes first, so that it keeps its name and home where its uid is 0."""
    return f"lab:x:{uid}:{gid}:lab:{HOME}:/bin/sh\nroot:x:0:0:root:/root:/bin/sh\n"


@dataclass(frozen=True)
class Base:
    root: Path
    digest: str


class Bases:
    def __init__(self, cache: Cache, conda: Conda, monitor: Monitor) -> None:
        self._cache = cache
        self._conda = conda
        self._monitor = monitor
        self._default: Once[Base] = Once()

    def default(self) -> Base:
        def find() -> Base:
            folder = self._cache.entry("bases", _name(), self._build)
            return Base(folder / "root", (folder / "digest").read_text())

        return self._default.get(None, find)

    def is_assembled(self) -> bool:
        return self._cache.has("bases", _name())

    def _build(self, target: Path) -> None:
        root = target / "root"
        with self._monitor.task("assembling the base (66 MB)"), self._cache.temporary() as folder:
            specs = [f"sysroot_{host.conda_platform()} 2.34.*", *_PACKAGES]
            # Its own package folder, dropped afterwards: the sysroot unpacks 430 MB of locales.
            builds = self._conda.install(specs, folder / "prefix", "/usr", folder / "packages")
            _assemble(folder / "prefix", root)
            if host.can_run_the_bases_programs():  # ctypes.util.find_library reads this cache
                ldconfig = [str(root / "usr/sbin/ldconfig"), "-X", "-r", str(root)]
                if (done := call(ldconfig, self._monitor, timeout=120)).status:
                    raise LabError(f"ldconfig failed on the base: {done.stderr.strip()}")
        (target / "digest").write_text(digest_of(_LAYOUT, builds))


def _name() -> str:
    return digest_of(_LAYOUT, _PACKAGES, host.architecture())


def _assemble(prefix: Path, root: Path) -> None:
    sysroot = next(prefix.glob("*-conda-linux-gnu/sysroot"))
    parts = [
        (sysroot / "lib64", "usr/lib"),
        (sysroot / "usr/lib64/gconv", "usr/lib/gconv"),
        (sysroot / "usr/lib64/locale", "usr/lib/locale"),
        (sysroot / "usr/bin", "usr/bin"),
        (sysroot / "sbin", "usr/sbin"),
        (prefix / "lib", "usr/lib"),
        (prefix / "bin", "usr/bin"),
        (prefix / "share/zoneinfo", "usr/share/zoneinfo"),
        (prefix / "share/terminfo/78", "usr/share/terminfo/78"),  # xterm, for `shell`
    ]
    for source, inside in parts:
        shutil.copytree(source, root / inside, True, _NOT_NEEDED, dirs_exist_ok=True)
    links = {"bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib", "lib64": "usr/lib"}
    for link, destination in (links | {"usr/lib64": "lib", "usr/bin/sh": "bash"}).items():
        (root / link).symlink_to(destination)
    # conda-forge's glibc leaves out libnsl. Wheels link to it by habit, so its successor will do.
    (root / "usr/lib/libnsl.so.1").symlink_to("libnsl.so.3")
    for folder in ("etc/ld.so.conf.d", "sys", "var", *_MOUNT_POINTS):
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "var/tmp").symlink_to("../tmp")
    files = {
        "passwd": passwd(UID, UID),
        "group": f"root:x:0:\nlab:x:{UID}:\n",
        "hosts": HOSTS,
        "hostname": f"{HOSTNAME}\n",
        "resolv.conf": "",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
        # NVIDIA's CDI hook names the driver's folder in a file there.
        "ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n/usr/lib\n",
    }
    for name, text in files.items():
        (root / "etc" / name).write_text(text)
