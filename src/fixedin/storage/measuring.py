"""How much disk the cache takes. An entry is measured once, and its size is noted."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fixedin.storage.cache import Cache, write_whole

# What can be fetched or made again. Records and locks are small, and are evidence, so they stay.
ENTRY_KINDS = (
    *("unpacked", "environments", "pythons", "bases"),
    *("tools", "files", "wheels", "repositories"),
)
_PARTS = ".parts"  # in an environment: the entries whose files it links
_OWN_FILES_BYTES = 1_000_000  # of an environment: its scripts, and its lists of imports


class DiskUse(NamedTuple):
    total: int
    of_folders: int  # which a copy that is made of hard links takes again


def sizes(root: Path) -> dict[str, int]:
    """Measures each part of the cache. A file that two parts share counts once, in the first."""
    seen: set[int] = set()
    parts = [*ENTRY_KINDS, "records", "locks", "uv", "conda", "running"]
    return {part: _measured(root / part, seen).total for part in parts}


def entry_sizes(cache: Cache) -> dict[Path, int]:
    """Returns what the removal of each entry would free."""
    found = {}
    for kind in ENTRY_KINDS:
        for entry in (cache.root / kind).glob("[!.]*"):
            use = _measured(entry, set()) if kind == "files" else _noted(cache, entry)
            found[entry] = use.total
    return found


def other_sizes(cache: Cache, is_exact: bool) -> dict[str, int]:
    """Returns the size of each folder that holds no entries."""
    found = {}
    for folder in cache.root.glob("*"):
        if folder.name in ("records", "locks", "notes", "answers", "mutexes", "uv", "conda"):
            if is_exact:
                cache.forget_size(folder)
            found[folder.name] = _noted(cache, folder).total
    return found


def note_parts(environment: Path, parts: Iterable[Path]) -> None:
    lines = [f"{part.parent.name}/{part.name}\n" for part in parts]
    (environment / _PARTS).write_text("".join(lines))


def parts_of(root: Path, entry: Path) -> list[Path]:
    """Returns the entries whose files an environment links. Other entries have none."""
    if entry.parent.name == "environments":
        with suppress(OSError):
            return [root / line for line in (entry / _PARTS).read_text().splitlines()]
    return []


def _noted(cache: Cache, path: Path) -> DiskUse:
    with suppress(OSError, ValueError, TypeError):
        return DiskUse(*json.loads(cache.size_note(path).read_bytes()))
    if parts := parts_of(cache.root, path):
        of_folders = sum(_noted(cache, part).of_folders for part in parts)
        use = DiskUse(of_folders + _OWN_FILES_BYTES, of_folders)
    else:
        use = _measured(path, set())
    with suppress(OSError):  # on a full disk, where pruning is needed most
        write_whole(cache.size_note(path), json.dumps(use).encode())
    return use


def _measured(top: Path, seen: set[int]) -> DiskUse:
    total = of_folders = 0
    pending = [str(top)]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.lstat(path)
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                total += status.st_blocks * 512
                if stat.S_ISDIR(status.st_mode):
                    of_folders += status.st_blocks * 512
                    pending += (entry.path for entry in os.scandir(path))
    return DiskUse(total, of_folders)
