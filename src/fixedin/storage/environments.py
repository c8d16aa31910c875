"""Environments: a lock's wheels, laid out as a real venv for the paths that containers see."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of
from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor, Once
from fixedin.outside.torch_index import TorchIndex
from fixedin.outside.uv import Uv
from fixedin.storage import pythons
from fixedin.storage.cache import Cache
from fixedin.storage.programs import Programs
from fixedin.text import megabytes

WheelOf = Callable[[Locked, Lock, EnvSpec], Path]  # for a package that is built

MOUNT = "/opt/env"
LARGE_BYTES = 300_000_000  # of wheels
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
        uv: Uv,
        torch_index: TorchIndex,
        wheel_of: WheelOf,
        programs: Programs,
        monitor: Monitor,
    ) -> None:
        self._programs = programs
        self._wheel_of = wheel_of
        self._cache = cache
        self._uv = uv
        self._torch_index = torch_index
        self._monitor = monitor
        self._folders: Once[Path] = Once()

    def folder(self, lock: Lock, spec: EnvSpec) -> Path:
        """A failed install is not tried again for every cell that needs it."""
        build = partial(self._build, lock, spec)
        return self._folders.get(
            (lock.digest, spec.index), lambda: self._cache.entry("environments", lock.digest, build)
        )

    def is_installed(self, lock: Lock) -> bool:
        return self._cache.has("environments", lock.digest)

    def to_download(self, lock: Lock) -> list[Locked]:
        return [wheel for wheel in lock.from_index if not self._mark(wheel).exists()]

    def downloaded(self, package: str) -> set[str]:
        return {mark.name for mark in self._release_marks(package).glob("*")}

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

    def _build(self, lock: Lock, spec: EnvSpec, target: Path) -> None:
        site = target / "lib" / f"python{lock.minor}" / "site-packages"
        site.mkdir(parents=True)
        built = [self._wheel_of(package, lock, spec) for package in lock.packages if package.built]
        if lock.from_index:
            self._install(replace(lock, packages=lock.from_index), spec, site)
        if built:
            self._uv.install_files(built, lock, site)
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
            self._programs.add_to(target, lock.conda)

    def _install(self, lock: Lock, spec: EnvSpec, site: Path) -> None:
        """Large ones go one at a time: side by side they swamp the disk, and none ends sooner."""
        is_large = _size(self.to_download(lock)) > LARGE_BYTES
        with self._cache.mutex("large-install") if is_large else nullcontext():
            waiting = {wheel.name: wheel for wheel in self.to_download(lock)}
            total = _size(waiting.values())
            asked = set(map(names.name_of, spec.requires))
            listed = (
                f"{wheel.name} {wheel.version}" for wheel in lock.packages if wheel.name in asked
            )
            amount = f" ({megabytes(total)} to download)" if total >= 1e6 else ""
            with self._monitor.task(f"installing {', '.join(listed)}{amount}") as news:

                def downloaded(name: str) -> None:
                    waiting.pop(name, None)
                    done = total - _size(waiting.values())
                    news(f"got {name}; {megabytes(done)} of {megabytes(total)}")

                links = self._torch_index.pages() if lock.cpu_torch else ()
                self._uv.install(lock, spec.index, links, site, downloaded)
        for wheel in lock.packages:
            self._release_marks(wheel.name).mkdir(parents=True, exist_ok=True)
            (self._release_marks(wheel.name) / wheel.version).touch()
            self._mark(wheel).touch()

    def _release_marks(self, package: str) -> Path:
        return self._uv.cache / "fixedin-wheels" / "releases" / package

    def _mark(self, wheel: Locked) -> Path:
        """Says that uv has the wheel. It lies in uv's cache, so that cleaning removes both."""
        return (
            self._uv.cache / "fixedin-wheels" / digest_of(wheel.name, wheel.version, wheel.sha256)
        )


def site_of(environment: Path) -> Path:
    return next(environment.glob("lib/*/site-packages"))


def _size(wheels: Iterable[Locked]) -> int:
    return sum(wheel.size for wheel in wheels)


def _install_script(source: Path, target: Path) -> None:
    """Copies, since a write through a hard link would reach uv's cache."""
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
