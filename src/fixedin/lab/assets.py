"""A user's files as assets: which of a folder count, and their hashes."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.model import Asset
from fixedin.text import shown

MAX_CASE_FILES = 1000
_KEPT_IN_MEMORY = 1 << 18  # bytes
_NOT_FOR_STEPS = {"case.toml", "README.md", "__pycache__"}


def file_asset(path: Path, name: str) -> Asset:
    try:
        with path.open("rb") as file:
            start = file.read(_KEPT_IN_MEMORY)
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(start))
        executable = bool(path.stat().st_mode & 0o100)
    except OSError as error:
        raise BadInput(f"{shown(path)}: cannot read it: {error.strerror}.") from None
    content = start if len(start) < _KEPT_IN_MEMORY else None
    return Asset(name, digest.hexdigest(), executable, source=path.absolute(), content=content)


def text_asset(name: str, text: str, source: Path) -> Asset:
    """A file that the lab made from `source`."""
    content = text.encode(errors="replace")
    return Asset(name, hashlib.sha256(content).hexdigest(), source=source, content=content)


def folder_files(root: Path) -> list[Path]:
    """The files of a case's folder, or of a local package, that steps may read."""
    found: list[Path] = []
    for path in walk(root):
        if not is_inside(path, root):
            raise BadInput(f"{shown(path)}: links out of its case's folder. Copy the file in.")
        if path.is_file():
            found.append(path)
        if len(found) > MAX_CASE_FILES:
            raise BadInput(
                f"{shown(root)}: more than {MAX_CASE_FILES} files. Keep only what the steps read."
            )
    return found


def walk(root: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(filter(is_for_steps, folders))
        for name in sorted(filter(is_for_steps, files)):
            if not is_own_output(Path(parent, name)):
                yield Path(parent, name)


def is_for_steps(name: str) -> bool:
    return name not in _NOT_FOR_STEPS and not name.startswith(".") and not name.endswith("~")


def is_own_output(path: Path) -> bool:
    """Whether this command is writing to it, as after `fixedin run . > log.txt`."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return True
    return False


def is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def tidy(path: Path) -> Path:
    """The path made absolute, without `..`, and with its links as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100
