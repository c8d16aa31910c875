"""A project's workspace, as uv finds it. uv only reads files for that."""

from __future__ import annotations

import subprocess
from pathlib import Path

from uv import find_uv_bin

from fixedin.errors import BadInput
from fixedin.outside.uv_settings import declares_a_workspace, variables
from fixedin.text import one_line, shown


def workspace_root(folder: Path) -> Path:
    """Returns the folder itself, if it is no member of a workspace."""
    if not (folder / "pyproject.toml").is_file():
        return folder
    if not any(map(declares_a_workspace, folder.parents)):
        return folder
    root = _ask(folder, "dir")[0]
    return next((parent for parent in folder.parents if parent.samefile(root)), folder)


def workspace_members(root: Path) -> list[Path]:
    """Returns the members that lie within the root."""
    if not declares_a_workspace(root):
        return []
    real = root.resolve()
    members = (member.resolve() for member in _ask(root, "list", "--paths"))
    return [root / member.relative_to(real) for member in members if member.is_relative_to(real)]


def _ask(folder: Path, *arguments: str) -> list[Path]:
    done = subprocess.run(
        [find_uv_bin(), "workspace", *arguments, "--offline", "--no-cache", "--color", "never"],
        cwd=folder,
        env=variables(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise BadInput(f"{shown(folder)}: uv cannot read its workspace: {one_line(done.stderr)}")
    return list(map(Path, done.stdout.splitlines()))
