"""A lock file with the new versions, made by its own tool in a copy of the project."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from packaging.version import Version

from fixedin import names
from fixedin.errors import FixedinError
from fixedin.lab.listings.reading import read_any_listing
from fixedin.outside import host
from fixedin.outside.lock_tools import LockTools
from fixedin.probing.axes.pythons import PYTHON
from fixedin.request.project_case import Home
from fixedin.results.upgrade import Upgrade
from fixedin.running.context import Context
from fixedin.storage.cache import cache_root
from fixedin.text import some_of

WRITABLE_LOCKS = {"uv.lock": LockTools.with_uv, "poetry.lock": LockTools.with_poetry}


def lock_summary(name: str, found: Upgrade) -> list[str]:
    """Stands for a lock file's diff, which is mostly hashes."""
    lines = []
    for package in sorted({*found.upgraded, *found.added, *found.removed}):
        if package in found.before:
            lines.append(f"-{package}=={found.before[package]}\n")
        if package in found.after:
            lines.append(f"+{package}=={found.after[package]}\n")
    return [f"# {name}, its versions only\n", *lines] if lines else []


def relocked(
    context: Context, home: Home, lock: Path, edited: Mapping[Path, bytes], found: Upgrade
) -> bytes:
    """Returns the new file. Raises if the tool locks any other version than the one that ran."""
    root = home.root.resolve()
    lock = lock.resolve()
    if not lock.is_relative_to(root):
        raise FixedinError(f"{lock.name} is not in the project's folder.")
    with tempfile.TemporaryDirectory(prefix="fixedin-") as scratch:
        copy = Path(scratch, root.name)
        sources = context.sources
        shutil.copytree(sources.folder(sources.of_folder(home.root)), copy, symlinks=True)
        for path, data in {**edited, lock: lock.read_bytes()}.items():
            if path.is_relative_to(root):
                (copy / path.relative_to(root)).unlink(missing_ok=True)
                (copy / path.relative_to(root)).write_bytes(data)
        new = copy / lock.relative_to(root)
        python = found.after[PYTHON]
        locked_before = _locked(new, found.before[PYTHON])
        # What the command needs beside the project, such as pytest, may not be in the lock.
        moves = {name: version for name, version in found.upgraded.items() if name in locked_before}
        with context.monitor.task(f"writing {lock.name}"):
            interpreter = context.catalog.interpreter(python)
            tools = LockTools(new.parent, interpreter, cache_root() / "uv", context.monitor)
            WRITABLE_LOCKS[lock.name](tools, moves | found.added)
        _check(lock.name, _locked(new, python), found)
        return new.read_bytes()


def _locked(lock: Path, python: str) -> dict[str, str]:
    listing = read_any_listing(lock).on(python, host.architecture())
    return {name: names.pin_of(name + pin) or "" for name, pin in listing.wanted.items()}


def _check(name: str, locked: Mapping[str, str], found: Upgrade) -> None:
    others = []
    for package, version in found.after.items():
        if package in locked and Version(locked[package]).public != Version(version).public:
            others.append(f"{package} {locked[package]} in place of {version}")
    if others:
        raise FixedinError(
            f"the new {name} would hold {some_of(others)}, which was not run. An extra or a group "
            "that was not installed may limit it: add that with --extra or --group."
        )
