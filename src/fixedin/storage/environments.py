"""Environments: a lock's wheels, laid out as a real venv for the paths that containers see."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.errors import LabError, Unavailable
from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor
from fixedin.storage import pythons
from fixedin.storage.cache import Cache, link_tree
from fixedin.storage.estimates import of_wheel
from fixedin.storage.measuring import note_parts
from fixedin.storage.programs import Programs
from fixedin.storage.room import Room
from fixedin.storage.unpacked import LARGE_BYTES, UnpackedWheels, size_of
from fixedin.text import megabytes

WheelOf = Callable[[Locked, Lock, EnvSpec], Path]  # for a package that is built

MOUNT = "/opt/env"
_CHANGELOG_LABELS = r"change|release.?notes|history|what.*new|^news$|^releases$"
# Notes which files a step imported, so that only those get bytecode. Inert without the variable.
_IMPORT_LOG_HOOK = (
    "import os, sys; os.environ.get('FIXEDIN_IMPORTS') and __import__('atexit').register("
    "__import__('_fixedin_imports').write, os.environ['FIXEDIN_IMPORTS'], os.getpid())\n"
)
_IMPORT_LOG = '''"""Lists the source files that this process imported."""
import os
import sys


def write(path, pid):
    try:
        if os.getpid() == pid:
            modules = [m for m in list(sys.modules.values()) if type(m) is type(sys)]
            files = [str(vars(module).get("__file__")) for module in modules]
            with open(path, "a") as log:
                log.write("".join(file + "\\n" for file in files if file.endswith(".py")))
    except Exception:
        pass
'''


class Environments:
    def __init__(
        self,
        cache: Cache,
        room: Room,
        wheels: UnpackedWheels,
        wheel_of: WheelOf,
        programs: Programs,
        monitor: Monitor,
    ) -> None:
        self.wheels = wheels
        self._cache = cache
        self._room = room
        self._wheel_of = wheel_of
        self._programs = programs
        self._monitor = monitor
        self._failures: dict[tuple[str, str | None], LabError | Unavailable] = {}

    def folder(self, lock: Lock, spec: EnvSpec) -> Path:
        """Installs the lock, which stays while the command runs."""
        return self._cache.entry("environments", lock.digest, partial(self._try, lock, spec))

    def held(self, lock: Lock, spec: EnvSpec) -> AbstractContextManager[Path]:
        """Installs the lock, which stays until the block ends."""
        return self._cache.held_entry("environments", lock.digest, partial(self._try, lock, spec))

    def is_installed(self, lock: Lock) -> bool:
        return self._cache.has("environments", lock.digest)

    def changelog(self, lock: Lock, package: str) -> str | None:
        """The address that an installed package gives for its changelog, if any."""
        from packaging.metadata import parse_email

        folder = self._cache.root / "environments" / lock.digest
        for metadata in folder.glob("lib/*/site-packages/*.dist-info/METADATA"):
            if names.canonical(metadata.parent.name.partition("-")[0]) == package:
                links = parse_email(metadata.read_bytes())[0].get("project_urls", {})
                for label, url in links.items():
                    if re.search(_CHANGELOG_LABELS, label, re.I) and re.match("https?://", url):
                        return url
        return None

    def _try(self, lock: Lock, spec: EnvSpec, target: Path) -> None:
        """A failed install is not tried again for every cell that needs it."""
        key = lock.digest, spec.index
        if key in self._failures:
            raise self._failures[key]
        try:
            self._build(lock, spec, target)
        except (LabError, Unavailable) as failure:
            self._failures[key] = failure
            raise

    def _build(self, lock: Lock, spec: EnvSpec, target: Path) -> None:
        site = target / "lib" / f"python{lock.minor}" / "site-packages"
        site.mkdir(parents=True)
        built = [self._wheel_of(package, lock, spec) for package in lock.packages if package.built]
        parts = list(self.wheels.paths(lock, spec.index).values())
        with self._cache.holding(list(parts)):
            if parts:
                self._download(lock, spec)
            parts += [self.wheels.of_file(wheel, lock) for wheel in built]
            for part in parts:
                link_tree(part, site)
        (site / ".lock").unlink(missing_ok=True)
        for origin in site.glob("*.dist-info/direct_url.json"):  # it holds a path of the host
            origin.unlink()
        (site / "_fixedin_imports.py").write_text(_IMPORT_LOG)
        (site / "_fixedin_imports.pth").write_text(_IMPORT_LOG_HOOK)
        (target / "pyvenv.cfg").write_text(
            f"home = {pythons.MOUNT}/bin\n"
            "include-system-site-packages = false\n"
            f"version = {lock.python}\n"
        )
        (target / "bin").mkdir()
        for name in ("python", "python3", f"python{lock.minor}"):
            (target / "bin" / name).symlink_to(f"{pythons.MOUNT}/bin/python{lock.minor}")
        for script in (site / "bin").glob("*"):
            if script.is_file() and not (target / "bin" / script.name).is_symlink():
                _install_script(script, target / "bin" / script.name)
        if lock.conda:
            parts.append(self._programs.add_to(target, lock.conda))
        note_parts(target, parts)

    def _download(self, lock: Lock, spec: EnvSpec) -> None:
        lacking = self.wheels.to_download(lock, spec.index)
        asked = set(map(names.name_of, spec.requires))
        listed = [f"{one.name} {one.version}" for one in lock.from_index if one.name in asked]
        amount = f" ({megabytes(size_of(lacking))} to download)" if size_of(lacking) >= 1e6 else ""
        on_disk = sum(of_wheel(wheel).disk_bytes for wheel in lacking)
        text = f"installing {', '.join(listed)}{amount}"
        is_long = size_of(lacking) > LARGE_BYTES
        with self._room.made_for(on_disk), self._monitor.task(text, announce=is_long) as news:
            self.wheels.download(lock, spec, news)


def site_of(environment: Path) -> Path:
    return next(environment.glob("lib/*/site-packages"))


def _install_script(source: Path, target: Path) -> None:
    """Copies, since a write through a hard link would reach the unpacked wheel."""
    with source.open("rb") as file:
        start = file.read(4096)
    # uv writes one line, or three where the path of its Python is long or has spaces.
    shebang = re.match(rb"#!/bin/sh\n'''exec'.*\n' '''\n|#!.*python.*\n", start)
    if shebang:
        rest = source.read_bytes()[shebang.end() :]
        target.write_bytes(f"#!{MOUNT}/bin/python\n".encode() + rest)
        target.chmod(0o755)
        source.unlink()
    else:
        shutil.move(source, target)
