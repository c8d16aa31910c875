"""Wheels as uv installed them, one entry each. Environments link their files.

uv's own cache cannot drop one release of a package, so it keeps no wheel after an install.
"""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of
from fixedin.locked import Lock, Locked
from fixedin.model import EnvSpec
from fixedin.monitor import Monitor
from fixedin.outside.torch_index import TorchIndex
from fixedin.outside.uv import Uv
from fixedin.storage.cache import Cache
from fixedin.storage.files import file_sha256
from fixedin.text import megabytes

KIND = "unpacked"
LARGE_BYTES = 300_000_000  # of wheels

Install = Callable[[Sequence[Locked], Path], None]


class UnpackedWheels:
    def __init__(self, cache: Cache, uv: Uv, torch_index: TorchIndex, monitor: Monitor) -> None:
        self._cache = cache
        self._uv = uv
        self._torch_index = torch_index
        self._monitor = monitor

    def path(self, wheel: Locked, python: str, platform: str, index: str | None) -> Path:
        """Of several files, or of files with no hash, uv's choice depends on what was asked."""
        asked = [] if len(wheel.sha256) == 1 else [names.minor_of(python), index]
        digest = digest_of(wheel.sha256, platform, asked)[:16]
        return self._cache.root / KIND / f"{wheel.name}--{wheel.version}--{digest}"

    def paths(self, lock: Lock, index: str | None) -> dict[Locked, Path]:
        return {one: self.path(one, lock.python, lock.platform, index) for one in lock.from_index}

    def to_download(self, lock: Lock, index: str | None) -> list[Locked]:
        return [wheel for wheel, path in self.paths(lock, index).items() if not path.is_dir()]

    def releases_of(self, package: str) -> set[str]:
        return {path.name.split("--")[1] for path in self._cache.root.glob(f"{KIND}/{package}--*")}

    def download(self, lock: Lock, spec: EnvSpec, news: Callable[[str], None]) -> None:
        """Fetches the lock's wheels that the cache lacks. The caller holds their entries."""
        paths = self.paths(lock, spec.index)
        lacking = self.to_download(lock, spec.index)
        with ExitStack() as mutexes:
            for name in sorted(paths[wheel].name for wheel in lacking):
                mutexes.enter_context(self._cache.mutex(f"download-{name}"))
            lacking = [wheel for wheel in lacking if not paths[wheel].is_dir()]
            if not lacking:
                return
            # Large ones go one at a time: side by side they swamp the disk, and none ends sooner.
            is_large = size_of(lacking) > LARGE_BYTES
            turn = self._cache.mutex("large-install") if is_large else nullcontext()
            with turn, self._cache.temporary() as folder:
                install = partial(self._install, lock, spec, folder / "uv", _counter(lacking, news))
                for wheel, move_to in _installed_apart(lacking, install, folder / "site").items():
                    self._cache.build(paths[wheel], move_to)

    def of_file(self, wheel: Path, lock: Lock) -> Path:
        """Returns the entry of a wheel that was built or given. It stays while the command runs."""

        def install(target: Path) -> None:
            with self._cache.temporary() as downloads:
                self._uv.install_file(wheel, lock, target, downloads)

        return self._cache.entry(KIND, f"built-{file_sha256(wheel)[:32]}", install)

    def _install(
        self,
        lock: Lock,
        spec: EnvSpec,
        downloads: Path,
        downloaded: Callable[[str], None],
        wheels: Sequence[Locked],
        target: Path,
    ) -> None:
        links = self._torch_index.pages() if lock.cpu_torch else ()
        some = replace(lock, packages=tuple(wheels))
        self._uv.install(some, spec.index, links, target, downloads, downloaded)


def size_of(wheels: Sequence[Locked]) -> int:
    return sum(wheel.size for wheel in wheels)


def _counter(wheels: Sequence[Locked], news: Callable[[str], None]) -> Callable[[str], None]:
    waiting = {wheel.name: wheel.size for wheel in wheels}
    total = size_of(wheels)

    def downloaded(name: str) -> None:
        waiting.pop(name, None)
        news(f"got {name}; {megabytes(total - sum(waiting.values()))} of {megabytes(total)}")

    return downloaded


def _installed_apart(
    wheels: Sequence[Locked], install: Install, site: Path
) -> dict[Locked, Callable[[Path], None]]:
    """Returns for each wheel a function that fills a folder with its files, and no other's.

    All are fetched in one go. Those that share a folder with another are then installed again.
    """
    if len(wheels) == 1:
        return {wheels[0]: partial(install, wheels)}
    install(wheels, site)
    tops = _tops_by_package(site)
    owners = Counter(top for own in tops.values() for top in own)
    paths = [path for path in (*site.glob("*"), *site.glob("bin/*")) if not _has_no_effect(path)]
    present = {_top_of(path.relative_to(site)) for path in paths}
    is_all_listed = present - {".lock", "bin"} == set(owners)
    fillers: dict[Locked, Callable[[Path], None]] = {}
    for wheel in wheels:
        own = tops.get(wheel.name)
        if own and is_all_listed and all(owners[top] == 1 for top in own):
            fillers[wheel] = partial(_move, site, own)
        else:
            fillers[wheel] = partial(install, [wheel])
    return fillers


def _has_no_effect(path: Path) -> bool:
    """Many wheels have an empty NAME.libs. Other empty folders can be imported."""
    return "." in path.name and path.is_dir() and not any(path.iterdir())


def _tops_by_package(site: Path) -> dict[str, set[str]]:
    tops = {}
    for record in site.glob("*.dist-info/RECORD"):
        with record.open(newline="", errors="replace") as file:
            paths = {"/".join(row[0].split("/")[:2]) for row in csv.reader(file) if row}
        package = names.canonical(record.parent.name.partition("-")[0])
        tops[package] = {_top_of(Path(path)) for path in paths}
    return tops


def _top_of(path: Path) -> str:
    """Many wheels have scripts in `bin`, so there each file counts by itself."""
    return "/".join(path.parts[: 2 if path.parts[:1] == ("bin",) else 1])


def _move(site: Path, tops: set[str], target: Path) -> None:
    for top in tops:
        (target / top).parent.mkdir(exist_ok=True)
        (site / top).rename(target / top)
