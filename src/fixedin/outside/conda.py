"""conda-forge, through py-rattler.

rattler runs in a process of its own (`conda_worker`): Ctrl-C can end it mid-download, and a run
that finds everything in the store never pays for importing it.
"""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fixedin.errors import LabError, Unavailable
from fixedin.locked import CondaBuild
from fixedin.monitor import Monitor
from fixedin.outside import host
from fixedin.outside.processes import call
from fixedin.text import one_line


class Conda:
    def __init__(self, cache: Path, monitor: Monitor) -> None:
        self._cache = cache
        self._monitor = monitor

    def pythons(self) -> dict[str, str]:
        """The day on which each final CPython version was first built."""
        return dict(self._ask("pythons", "the list of Pythons"))

    def solve(self, specs: Sequence[str]) -> tuple[CondaBuild, ...]:
        """Raises Unavailable if there are no such builds."""
        answer = self._ask("solve", specs[0], specs=specs)
        if isinstance(answer, str):
            raise Unavailable(
                f"conda-forge cannot give {', '.join(specs)}: {one_line(answer, 300)}"
            )
        return tuple(CondaBuild(*row) for row in answer)

    def python_packages(self, names: Sequence[str]) -> list[str]:
        """Returns those that need Python, or that conda-forge does not have."""
        return list(self._ask("python packages", names[0], specs=names))

    def install(
        self, specs: Sequence[str], target: Path, seen_at: str, packages: Path | None = None
    ) -> list[str]:
        """Installs into `target` what will be mounted at `seen_at`. Returns the builds' names."""
        request = {
            "specs": specs,
            "target": str(target),
            "seen_at": seen_at,
            "packages": str(packages or self._cache / "packages"),
        }
        return list(self._ask("install", specs[0], **request))

    def forget(self, package: str) -> None:
        """Drops the download of `name-version`. Installing rewrote its programs into copies."""
        for folder in (self._cache / "packages").glob(f"{package}-*/"):
            shutil.rmtree(folder, ignore_errors=True)

    def _ask(self, action: str, what: str, **request: object) -> Any:
        request |= {"action": action, "cache": str(self._cache), "platform": host.conda_platform()}
        worker = Path(__file__).with_name("conda_worker.py")
        done = call(
            [sys.executable, "-P", str(worker), json.dumps(request)], self._monitor, timeout=3600
        )
        if done.status:
            raise LabError(f"Cannot get {what} from conda-forge: {one_line(done.stderr)}")
        return json.loads(done.stdout)
