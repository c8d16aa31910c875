"""Programs and libraries from conda-forge: those that a lock names, and a project's tools."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from fixedin.digests import digest_of
from fixedin.locked import CondaBuild
from fixedin.monitor import Monitor, Once
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.storage.cache import Cache, link_tree, write_whole
from fixedin.text import megabytes

FOLDER = "conda"  # in an environment
TOOLS_FOLDER = "tools"  # there too, as a mount point
_ENVIRONMENT = "/opt/env"
TOOLS_MOUNT = f"{_ENVIRONMENT}/{TOOLS_FOLDER}"
_TOOLS = ("git", "sed", "grep")
_NOT_NEEDED = ("include", "man", "share/doc", "share/man", "share/gir-1.0", "share/locale")
_OF_PYTHON = ("python", "libpython", "pip", "pydoc", "idle", "2to3")  # the environment has its own


class Programs:
    def __init__(self, cache: Cache, conda: Conda, monitor: Monitor, renews: bool) -> None:
        """With `renews`, conda-forge is asked again for what was solved before."""
        self._cache = cache
        self._conda = conda
        self._monitor = monitor
        self._renews = renews
        self._solved: Once[tuple[CondaBuild, ...]] = Once()

    def solve(self, specs: tuple[str, ...]) -> tuple[CondaBuild, ...]:
        """Raises Unavailable if conda-forge has no such builds."""
        return self._solved.get(specs, lambda: self._stored_or_solved(specs))

    def python_packages(self, names: Sequence[str]) -> set[str]:
        """Returns those that need Python, or that conda-forge does not have."""
        path = self._answer_path("pythons", sorted(names))
        with suppress(OSError, ValueError):
            return set(json.loads(path.read_text()))
        found = self._conda.python_packages(names)
        write_whole(path, json.dumps(found).encode())
        return set(found)

    def add_to(self, environment: Path, builds: tuple[CondaBuild, ...]) -> Path:
        """Links the builds' programs and libraries into the environment. Returns their entry."""
        size = megabytes(sum(build.size for build in builds))
        specs = [build.spec for build in builds]
        prefix = self._installed(specs, f"{_ENVIRONMENT}/{FOLDER}", f"conda packages ({size})")
        link_tree(prefix, environment / FOLDER)
        for path in (*prefix.glob("bin/*"), *prefix.glob("lib/*.so*")):
            link = environment / path.relative_to(prefix)
            if not os.path.lexists(link) and not path.name.startswith(_OF_PYTHON):
                link.symlink_to(Path("..", FOLDER, path.relative_to(prefix)))
        return prefix

    def tools_for(self, environment: Path) -> Path:
        """Returns the folder with what a project's commands and builds take for granted."""
        (environment / TOOLS_FOLDER).mkdir(exist_ok=True)
        return self._installed(_TOOLS, TOOLS_MOUNT, "git, sed and grep (about 45 MB)")

    def _installed(self, specs: Sequence[str], seen_at: str, what: str) -> Path:
        def install(target: Path) -> None:
            with self._monitor.task(f"fetching {what}"), self._cache.temporary() as packages:
                self._conda.install(specs, target, seen_at, packages)
            for name in _NOT_NEEDED:
                shutil.rmtree(target / name, ignore_errors=True)

        name = f"conda-{digest_of(specs, host.architecture())[:16]}"
        return self._cache.entry("tools", name, install)

    def _stored_or_solved(self, specs: tuple[str, ...]) -> tuple[CondaBuild, ...]:
        path = self._answer_path("builds", specs)
        if not self._renews:
            with suppress(OSError, ValueError, TypeError):
                return tuple(CondaBuild(*row) for row in json.loads(path.read_text()))
        with self._monitor.task(f"resolving {' '.join(specs)} on conda-forge"):
            builds = self._conda.solve(specs)
        write_whole(path, json.dumps(list(map(astuple, builds))).encode())
        return builds

    def _answer_path(self, kind: str, asked: Sequence[str]) -> Path:
        digest = digest_of(asked, host.architecture())[:16]
        return self._cache.root / "notes" / f"conda-{kind}-{digest}.json"
