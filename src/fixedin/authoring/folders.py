"""Writing a new folder for the user, without ever replacing a file of theirs."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from fixedin.errors import BadInput
from fixedin.text import shown


def refuse_occupied(folder: Path, advice: str) -> None:
    if folder.is_symlink() or folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise BadInput(f"{shown(folder)}: already exists. {advice}")


def write_new(folder: Path, files: Mapping[str, str | bytes | Path]) -> list[str]:
    """Returns the names that it wrote; a file that exists is left as it is. A path is copied."""
    written = []
    for name, content in files.items():
        path = folder / name
        if not path.exists() and not path.is_symlink():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                _write(file, content)
            written.append(name)
    return written


def _write(file: BinaryIO, content: str | bytes | Path) -> None:
    if isinstance(content, Path):
        with content.open("rb") as source:
            shutil.copyfileobj(source, file)
    else:
        file.write(content.encode() if isinstance(content, str) else content)
