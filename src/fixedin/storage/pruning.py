"""How large the cache is, and making it smaller while other labs use it."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fixedin.outside.uv import Uv
from fixedin.storage.cache import Cache, is_alive

# What can be fetched or run again. Records and locks are small, and are evidence, so they stay.
_ENTRIES = ("environments", "pythons", "bases", "tools", "files", "wheels", "repositories")
_DOWNLOADS = ("uv", "conda")


def sizes(root: Path) -> dict[str, int]:
    """Bytes in each part. A file that two parts share counts once, in the first."""
    seen: set[int] = set()
    parts = [*_ENTRIES, "records", "locks", *_DOWNLOADS, "running"]
    return {part: _size([root / part], seen) for part in parts}


def prune(cache: Cache, uv: Uv, limit: int) -> int:
    """Removes the longest unused entries until the rest fit. Returns how many went."""
    if sum(sizes(cache.root).values()) <= limit:
        return 0
    removed = 0
    with cache.temporary() as discarded:
        # No lab can take a lease meanwhile, and one that holds a lease keeps its entry.
        with cache.mutex("prune"):
            leased = _leased(cache.root)
            entries = [entry for kind in _ENTRIES for entry in (cache.root / kind).glob("*")]
            entries.sort(key=lambda entry: entry.stat().st_mtime, reverse=True)
            seen: set[int] = set()
            total = _size([cache.root / "records", cache.root / "locks", *leased], seen)
            for entry in entries:
                if entry not in leased:
                    total += _size([entry], seen) if total <= limit else 0
                    if total > limit:
                        entry.rename(discarded / str(removed))
                        removed += 1
        # The download caches hold hard links to the same bytes, so they must go too.
        with cache.mutex("conda"), suppress(FileNotFoundError):
            (cache.root / "conda" / "packages").rename(discarded / "conda")
    uv.clean()
    own = cache.scratch()
    with cache.mutex("running"):
        if not any(is_alive(other) for other in own.parent.iterdir() if other != own):
            for mutex in (cache.root / "mutexes").glob("run-*"):
                mutex.unlink()
    return removed


def _leased(root: Path) -> set[Path]:
    leased = set()
    for scratch in filter(is_alive, (root / "running").iterdir()):
        with suppress(FileNotFoundError):
            leased |= {root / line for line in (scratch / "leases").read_text().splitlines()}
    return leased


def _size(tops: Iterable[Path], seen: set[int]) -> int:
    total = 0
    pending = list(map(str, tops))
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.lstat(path)
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                total += status.st_blocks * 512
                if stat.S_ISDIR(status.st_mode):
                    pending += (entry.path for entry in os.scandir(path))
    return total
