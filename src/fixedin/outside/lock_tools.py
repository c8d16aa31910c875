"""Having uv or Poetry lock given versions, in a copy of a project."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version
from uv import find_uv_bin

from fixedin.errors import FixedinError
from fixedin.monitor import Monitor
from fixedin.outside.processes import call, check_disk
from fixedin.outside.uv_settings import variables
from fixedin.text import one_line

_SECONDS = 1800
_GROUP = "fixedin-upgrade"


@dataclass(frozen=True)
class LockTools:
    folder: Path
    python: Path  # an interpreter that the project supports
    cache: Path  # uv's
    monitor: Monitor

    def with_uv(self, versions: Mapping[str, str]) -> None:
        """Other Pythons get the newest release that they can, up to the one that was run."""
        command = [find_uv_bin(), "lock", "--no-build", "--directory", str(self.folder)]
        command += ["--python", str(self.python)]
        for name, version in versions.items():
            command += ["--upgrade-package", f"{name}<={Version(version).public}"]
        self._run("uv", command)

    def with_poetry(self, versions: Mapping[str, str]) -> None:
        """Poetry cannot be told a version, so the pins are a group of the project for one run."""
        own = shutil.which("poetry")
        poetry = [own] if own else [find_uv_bin(), "tool", "run", "--no-build", "poetry"]
        command = [*poetry, "lock", "--directory", str(self.folder), "--no-interaction"]
        if "--no-update" in self._run("Poetry", [*command, "--help"]):
            command.append("--no-update")  # Poetry 1 would start afresh
        path = self.folder / "pyproject.toml"
        declared = path.read_bytes()
        pins = [f'"{name}" = "{version}"' for name, version in versions.items()]
        table = "\n".join(["", f"[tool.poetry.group.{_GROUP}.dependencies]", *pins, ""])
        with tempfile.TemporaryDirectory(prefix="fixedin-") as venv:
            self._run("uv", [find_uv_bin(), "venv", "--python", str(self.python), venv])
            for content in (declared + table.encode(), declared):
                path.unlink()  # the copy's may be read-only
                path.write_bytes(content)
                self._run("Poetry", command, VIRTUAL_ENV=venv)

    def _run(self, tool: str, command: Sequence[str], **more: str) -> str:
        env = variables() | {"UV_CACHE_DIR": str(self.cache), "UV_PYTHON_DOWNLOADS": "never"}
        done = call(command, self.monitor, env=env | {"NO_COLOR": "1"} | more, timeout=_SECONDS)
        check_disk(done)
        if done.status:
            reason = one_line(done.stderr or done.stdout, 600)
            raise FixedinError(f"{tool} could not lock the new versions: {reason}")
        return done.stdout
