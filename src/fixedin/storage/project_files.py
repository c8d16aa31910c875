"""Which files of a folder are the project: what git tracks, or does not ignore."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from fixedin.errors import BadInput
from fixedin.lab.assets import is_inside, is_own_output
from fixedin.outside import git
from fixedin.storage.archives import LIMITS, MAX_BYTES, MAX_FILES
from fixedin.text import megabytes, read_text, shown

# Made by tools, and often not ignored.
_NEVER = {
    *(".git", ".hg", "__pycache__", ".tox", ".nox", "node_modules", ".ipynb_checkpoints"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pixi"),
}


def project_files(root: Path, cache: Path) -> tuple[list[Path], list[str]]:
    """The files and links to copy, and notes on what is left out."""
    files = []
    outside = []
    size = 0
    left_out: dict[Path, bool] = {root: False, cache: True}

    def is_left_out(folder: Path) -> bool:
        if folder not in left_out:
            left_out[folder] = _is_never_copied(folder) or is_left_out(folder.parent)
        return left_out[folder]

    for path in _candidates(root):
        if is_left_out(path.parent) or path.name == ".git" or is_own_output(path):
            continue
        if path.is_symlink() and not is_inside(path, root):
            outside.append(str(path.relative_to(root)))
        elif path.is_symlink() or path.is_file():
            files.append(path)
            size += path.lstat().st_size
            check_size(len(files), size, f"{shown(root)} (at {path.relative_to(root)})")
    note = f"These link out of the project, and were not copied: {', '.join(outside[:10])}"
    return sorted(files), [note] if outside else []


def check_size(files: int, size: int, label: str) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise BadInput(
            f"{label}: a project may have {LIMITS}, and this has at least {files:,} files and "
            f"{megabytes(size)}. Put its data in .gitignore, and give what is needed with --file."
        )


def _is_never_copied(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return folder.name in _NEVER or is_environment


def _candidates(root: Path) -> Iterator[Path]:
    # An unpacked source archive has files, such as its version, that its .gitignore names.
    is_unpacked = (root / "PKG-INFO").is_file()
    listed = [] if is_unpacked else git.listed_files(root)
    for path in (root / name for name in listed):
        if path.is_dir() and not path.is_symlink() and path != root:  # a submodule
            yield from _candidates(path)
        else:
            yield path
    if not listed:
        yield from _walk(root, obeys_gitignore=not is_unpacked)


def _walk(root: Path, obeys_gitignore: bool) -> Iterator[Path]:
    rules = root / ".gitignore"
    lines = read_text(rules).split("\n") if obeys_gitignore and rules.is_file() else []
    ignored = GitIgnoreSpec.from_lines(lines)
    for parent, folders, files in os.walk(root):
        inside = Path(parent).relative_to(root)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [
            name
            for name in folders
            if not ignored.match_file(f"{inside / name}/")
            and not _is_never_copied(Path(parent, name))
        ]
        for name in (*files, *links):
            if not ignored.match_file(inside / name):
                yield Path(parent, name)
