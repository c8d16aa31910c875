"""uv: resolving and installing Linux wheels, with the user's own index settings."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import tomli_w
from uv import find_uv_bin

from fixedin import names
from fixedin.errors import LabError, NoWheel, Unavailable
from fixedin.indexes import shared_urls, urls_by_package
from fixedin.locked import Lock, Locked
from fixedin.monitor import Monitor, Once
from fixedin.outside import uv_settings
from fixedin.outside.processes import Finished, call, check_disk
from fixedin.text import one_line

_PROGRAM = find_uv_bin()  # at import: it first sets up sysconfig, which threads must not race to
# uv says "no solution" also when it could not ask.
_COULD_NOT_ASK = re.compile(
    r"network was disabled|not found in the cache|could not be queried|40[13] [A-Z]|Failed to fetch"
)
_LACKS_A_DATE = re.compile(r"([\w.]+)-\S+\.whl`? is missing an upload date")
_LACKS_WHEELS = re.compile(
    r"(?:Wheels are required for `|(?=[\w.-]+(?:[\[=<>!~]\S*)? ha(?:s|ve) no (?:usable )?wheels)"
    r"(?<!\S))([\w.-]+)"
)


@dataclass(frozen=True)
class Query:
    requires: tuple[str, ...]
    python: str  # in full: 3.6.15
    platform: str
    index: str | None = None
    day: datetime | None = None
    preferences: Mapping[str, str] = field(default_factory=dict)
    overrides: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()  # from the day
    links: tuple[str, ...] = ()  # pages of wheels, beside the indexes
    misdated: tuple[str, ...] = ()  # packages whose upload times there are not their release days
    undated: tuple[str, ...] = ()  # packages whose upload times, in any index, cannot be right


@dataclass(frozen=True)
class Resolution:
    packages: tuple[Locked, ...]
    undated: frozenset[str]  # those that the day could not be applied to


@dataclass(frozen=True)
class IndexSettings:
    urls: tuple[str, ...]  # in the order that uv asks them
    find_links: tuple[str, ...]  # folders, and the addresses of pages
    from_files: uv_settings.Settings
    stored_login: Callable[[str], str | None]
    is_pytorch_index: Callable[[str], bool]

    @property
    def has_other_sources(self) -> bool:
        return bool(self.find_links)


class Uv:
    def __init__(self, cache: Path, scratch: Callable[[], Path], monitor: Monitor) -> None:
        self.cache = cache
        self._scratch = scratch
        self._monitor = monitor
        self._settings: Once[uv_settings.Settings] = Once()
        self._settings_file: Once[Path] = Once()
        self._torch_cpu_index: Once[str] = Once()

    @property
    def settings(self) -> uv_settings.Settings:
        return self._settings.get(None, uv_settings.from_files)

    @property
    def _is_offline(self) -> bool:
        variable = os.environ.get("UV_OFFLINE", "").lower()
        return variable not in ("", "0", "false", "no", "off") or bool(self.settings.get("offline"))

    def index_settings(self) -> IndexSettings:
        """Asks uv itself, so that its variables and configuration files all count."""
        done = self._pip("compile", os.devnull, "--emit-index-url", "--emit-find-links")
        if done.status:
            raise LabError(f"uv cannot read its settings: {_message(done)}")
        extra = re.findall(r"(?m)^--extra-index-url (\S+)", done.stdout)
        default = re.findall(r"(?m)^--index-url (\S+)", done.stdout)
        links = re.findall(r"(?m)^--find-links (.+)", done.stdout)
        return IndexSettings(
            urls=(*extra, *default),
            find_links=tuple(map(uv_settings.path_if_local, links)),
            from_files=self.settings,
            stored_login=self.stored_login,
            is_pytorch_index=self.is_pytorch_index,
        )

    def stored_login(self, url: str) -> str | None:
        """Returns the Authorization header that `uv auth login` stored for this address."""
        with tempfile.TemporaryFile() as request:
            request.write(json.dumps({"uri": url}).encode())
            request.seek(0)
            done = self._call(["auth", "helper", "--protocol=bazel", "get"], stdin=request)
        if done.status:
            return None  # the index's own refusal is then reported
        values: list[str] = json.loads(done.stdout)["headers"].get("Authorization", [])
        return values[0] if values else None

    def is_pytorch_index(self, url: str) -> bool:
        """uv knows PyTorch's indexes by their domain."""
        try:
            known = urlsplit(self.torch_cpu_index()).hostname or ""
        except LabError:
            return False  # as with `no-index`, where uv asks no index at all
        host = urlsplit(url).hostname or ""
        return host.split(".")[-2:] == known.split(".")[-2:]

    def resolve(self, query: Query) -> Resolution:
        """The wheels that satisfy the query. Raises Unavailable, with uv's reason, if none do."""
        undated = {*query.misdated, *query.undated}
        while True:
            done, pylock = self._compile(query, undated | set(query.exempt))
            # A package whose index gives no upload times is exempt from the day.
            wheels = _LACKS_A_DATE.findall(done.stderr)
            more = {names.canonical(name) for name in wheels} - undated
            if not more:
                break
            undated |= more
        if done.status == 0:
            packages = _locked(pylock)
            return Resolution(packages, frozenset(undated & {item.name for item in packages}))
        if "No solution found" in done.stderr and not _COULD_NOT_ASK.search(done.stderr):
            reason = _message(done).partition("dependencies: ")[2] or _message(done)
            lacking = [names.canonical(name) for name in _LACKS_WHEELS.findall(done.stderr)]
            raise NoWheel(reason, tuple(lacking)) if lacking else Unavailable(reason)
        raise LabError(f"uv could not resolve {' '.join(query.requires)}: {_message(done)}")

    def install(
        self,
        lock: Lock,
        index: str | None,
        links: Sequence[str],
        target: Path,
        downloads: Path,
        downloaded: Callable[[str], None],
    ) -> None:
        """`downloads` serves as uv's cache. `downloaded` gets each large wheel's name."""

        def on_line(line: str) -> None:
            if line.startswith("Downloaded"):
                downloaded(line.split()[1])

        own = urls_by_package(index)
        by_index: dict[str | None, list[Locked]] = {}
        for package in lock.packages:
            by_index.setdefault(own.get(package.name, index), []).append(package)
        for urls, packages in by_index.items():
            some = replace(lock, packages=tuple(packages))
            with tempfile.TemporaryDirectory(dir=self._scratch()) as folder:
                listing = Path(folder, "requirements.txt")
                listing.write_text(hashed_requirements(some, "==="))  # `==1.1` would take 1.1+fix1
                arguments = [
                    *("install", "--requirements", str(listing), *self._into(target, downloads)),
                    *_target(lock.python, lock.platform, urls, links),
                ]
                done = self._pip(*arguments, on_line=on_line, timeout=4 * 3600)
            if done.status:
                raise LabError(f"uv could not install the locked wheels: {_message(done)}")

    def install_file(self, wheel: Path, lock: Lock, target: Path, downloads: Path) -> None:
        arguments = [
            *("install", str(wheel), "--offline", *self._into(target, downloads)),
            *_target(lock.python, lock.platform, None, ()),
        ]
        if (done := self._pip(*arguments)).status:
            raise Unavailable(f"{wheel.name} cannot be installed: {_message(done)}")

    def _into(self, target: Path, downloads: Path) -> list[str]:
        """Returns an install's options. What uv knows of this Python spares it starting that."""
        for known in self.cache.glob("interpreter-*"):
            with suppress(OSError):
                shutil.copytree(known, downloads / known.name)
        places = ["--target", str(target), "--cache-dir", str(downloads)]
        return [*places, "--no-deps", "--link-mode", "hardlink", "--no-compile-bytecode"]

    def torch_cpu_index(self) -> str:
        return self._torch_cpu_index.get(None, self._ask_for_torch_cpu_index)

    def _ask_for_torch_cpu_index(self) -> str:
        """uv knows the address, and tells it only in its log of a request, here an offline one."""
        with tempfile.TemporaryDirectory(dir=self._scratch()) as folder:
            listing = Path(folder, "requirements.in")
            listing.write_text("torch\n")
            options = ("--torch-backend", "cpu", "--offline", "--no-cache", "--verbose")
            done = self._pip("compile", str(listing), *options)
        if match := re.search(r"(https://\S+/cpu)/torch/", done.stderr):
            return match[1]
        raise LabError("uv does not name PyTorch's CPU index. Set FIXEDIN_TORCH_CPU_INDEX to it.")

    def clean(self) -> None:
        """Empties uv's cache. uv itself waits for any install that is using it."""
        if (done := self._call(["cache", "clean"])).status:
            raise LabError(f"uv could not clean its cache: {_message(done)}")

    def _compile(self, query: Query, undated: set[str]) -> tuple[Finished, str]:
        with tempfile.TemporaryDirectory(dir=self._scratch()) as folder:

            def listed(name: str, lines: Sequence[str]) -> str:
                Path(folder, name).write_text("".join(f"{line}\n" for line in lines))
                return str(Path(folder, name))

            # uv keeps what its output file already holds wherever it can.
            output = Path(listed("pylock.toml", _as_pylock(query.preferences)))
            if urls_by_package(query.index):
                asked = [listed("pyproject.toml", [_as_a_project(query)])]
            else:
                asked = [listed("requires.in", query.requires), "--no-sources"]
            arguments = [
                *("compile", *asked, "--output-file", str(output), "--resolution", "highest"),
                *_target(query.python, query.platform, query.index, query.links),
            ]
            # These options split their values at spaces, so they get URLs.
            lists = {
                "overrides": query.overrides,
                "constraints": query.constraints,
                "excludes": query.excludes,
            }
            for option, lines in lists.items():
                if lines:
                    arguments += [f"--{option}", Path(listed(f"{option}.txt", lines)).as_uri()]
            if query.day:
                arguments += ["--exclude-newer", query.day.isoformat()]
                arguments += [f"--exclude-newer-package={name}=false" for name in sorted(undated)]
            elif not self._is_offline:
                arguments.append("--refresh")  # uv would trust a page for ten minutes
            return self._pip(*arguments), output.read_text()

    def _pip(
        self, *arguments: str, on_line: Callable[[str], None] | None = None, timeout: float = 3600
    ) -> Finished:
        return self._call(["pip", *arguments, "--python", sys.executable], on_line, timeout)

    def _call(
        self,
        arguments: list[str],
        on_line: Callable[[str], None] | None = None,
        timeout: float = 3600,
        stdin: IO[bytes] | None = None,
    ) -> Finished:
        env = uv_settings.variables()
        env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_CACHE_DIR": str(self.cache), "UV_NO_WRAP": "1"}
        command = [_PROGRAM, *arguments, "--color", "never"]
        command += ["--config-file", str(self._settings_file.get(None, self._write_settings))]
        done = call(command, self._monitor, env=env, on_line=on_line, timeout=timeout, stdin=stdin)
        check_disk(done)
        return done

    def _write_settings(self) -> Path:
        path = self._scratch() / "uv.toml"  # only this user can enter that folder
        path.write_text(tomli_w.dumps(self.settings))
        return path


def hashed_requirements(lock: Lock, operator: str = "==") -> str:
    lines = []
    for package in lock.packages:
        hashes = [f"--hash=sha256:{sha256}" for sha256 in package.sha256]
        lines.append(" \\\n    ".join([f"{package.name}{operator}{package.version}", *hashes]))
    return "".join(f"{line}\n" for line in lines)


def _target(python: str, platform: str, index: str | None, links: Sequence[str]) -> list[str]:
    arguments = ["--python-version", python, "--python-platform", platform]
    for url in shared_urls(index):
        arguments += ["--index", url]
    for url in links:
        arguments += ["--find-links", url]
    return [*arguments, "--only-binary", ":all:"]


def _as_a_project(query: Query) -> str:
    """Only a project can tell uv to take a package from one index, and nothing else from it."""
    urls = urls_by_package(query.index)
    indexes = [{"name": f"of-{name}", "url": url, "explicit": True} for name, url in urls.items()]
    sources = {name: {"index": f"of-{name}"} for name in urls}
    project = {"name": "fixedin-query", "version": "0", "dependencies": list(query.requires)}
    return tomli_w.dumps(
        {"project": project, "tool": {"uv": {"index": indexes, "sources": sources}}}
    )


def _as_pylock(preferences: Mapping[str, str]) -> list[str]:
    lines = ['lock-version = "1.0"', 'created-by = "fixedin"']
    for name, version in preferences.items():
        lines += ["[[packages]]", f'name = "{name}"', f'version = "{version}"']
    return lines if preferences else [*lines, "packages = []"]


def _locked(pylock: str) -> tuple[Locked, ...]:
    packages = []
    for package in tomllib.loads(pylock).get("packages", []):
        wheels = package.get("wheels", [])
        if not wheels or "version" not in package:
            raise Unavailable(f"{package['name']} does not come as a wheel from an index")
        hashes = {wheel.get("hashes", {}).get("sha256") for wheel in wheels}
        packages.append(
            Locked(
                name=package["name"],
                version=package["version"],
                sha256=() if None in hashes else tuple(sorted(hashes)),
                size=max(wheel.get("size", 0) for wheel in wheels),
            )
        )
    return tuple(sorted(packages, key=lambda package: package.name))


def _message(done: Finished) -> str:
    text = done.stderr[max(0, done.stderr.find("error:")) :].removeprefix("error:")
    if "No solution" in text and not _COULD_NOT_ASK.search(text):
        text = text.partition("\nhint:")[0]
    return one_line(text.replace("\n  cause:", ":"), 600)
