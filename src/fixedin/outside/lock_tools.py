"""Having uv or Poetry lock given versions, in a copy of a project."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version
from uv import find_uv_bin

from fixedin.errors import FixedinError
from fixedin.monitor import Monitor
from fixedin.outside.processes import call, check_disk
from fixedin.outside.uv_settings import variables
from fixedin.text import one_line

Versions = Mapping[str, str]

_SECONDS = 1800
_GROUP = "fixedin-upgrade"


def lock_with_uv(
    folder: Path, moved: Versions, added: Versions, python: str, monitor: Monitor
) -> None:
    """Other Pythons get the newest release that they can, up to the one that was run."""
    command = [find_uv_bin(), "lock", "--no-build", "--directory", str(folder), "--color", "never"]
    command += ["--python", _interpreter(python), "--no-python-downloads"]
    for name, version in {**moved, **added}.items():
        command += ["--upgrade-package", f"{name}<={Version(version).public}"]
    _run("uv", command, variables(), monitor)


def lock_with_poetry(
    folder: Path, moved: Versions, added: Versions, python: str, monitor: Monitor
) -> None:
    """Poetry cannot be told a version, so the pins are a group of the project for one run."""
    own = shutil.which("poetry")
    poetry = [own] if own else [find_uv_bin(), "tool", "run", "--no-build", "poetry"]
    env = variables() | {"POETRY_VIRTUALENVS_CREATE": "false"}
    command = [*poetry, "lock", "--directory", str(folder), "--no-interaction", "--no-ansi"]
    if "--no-update" in _run("Poetry", [*command, "--help"], env, monitor):
        command.append("--no-update")  # Poetry 1 would start afresh
    path = folder / "pyproject.toml"
    declared = path.read_bytes()
    pins = [f'"{name}" = "{version}"' for name, version in {**moved, **added}.items()]
    table = "\n".join(["", f"[tool.poetry.group.{_GROUP}.dependencies]", *pins, ""])
    for content in (declared + table.encode(), declared):
        path.unlink()  # the copy's may be read-only
        path.write_bytes(content)
        _run("Poetry", command, env, monitor)


def _interpreter(python: str) -> str:
    return sys.executable


def _run(tool: str, command: Sequence[str], env: Mapping[str, str], monitor: Monitor) -> str:
    done = call(command, monitor, env=env, timeout=_SECONDS)
    check_disk(done)
    if done.status:
        reason = one_line(done.stderr or done.stdout, 600)
        raise FixedinError(f"{tool} could not lock the new versions: {reason}")
    return done.stdout
