"""Where the cache keeps what an index answered: locks, refusals and lists of releases."""

from __future__ import annotations

import time
from functools import cached_property
from pathlib import Path

from fixedin.digests import digest_of, if_set
from fixedin.outside.index import Index
from fixedin.outside.uv_settings import index_strategy
from fixedin.storage.cache import Cache

_RULES = 2  # raise it when the same request should lock differently; the lab's own locks stay


class LockCache:
    def __init__(self, cache: Cache, index: Index) -> None:
        self._cache = cache
        self._index = index

    def path(self, name: str) -> Path:
        return self._folder / name

    @property
    def can_tell_changes(self) -> bool:
        """Not so where find-links names a page, since only uv reads that."""
        return all(Path(link).is_dir() for link in self._index.settings.find_links)

    @cached_property
    def _folder(self) -> Path:
        """Two indexes may hold different packages of one name, so their locks are kept apart.

        A folder of wheels counts as another index once a wheel is added or rebuilt.
        """
        settings = self._index.settings
        wheels = []
        for link in settings.find_links:
            for file in sorted(filter(Path.is_file, Path(link).glob("*"))):
                wheels.append((str(file), file.stat().st_size, file.stat().st_ctime_ns))
        later = if_set(strategy=index_strategy(settings.from_files), wheels=wheels)
        return self._cache.root / "locks" / digest_of(_RULES, settings.urls, *later)[:10]

    def last(self, path: Path) -> Path | None:
        """This file, or else its newest namesake from other index settings."""
        found = [path] if path.is_file() else list(path.parent.parent.glob(f"*/{path.name}"))
        return max(found, key=lambda other: other.stat().st_mtime, default=None)


def stand_in_note(what: str, stored: Path) -> str:
    """Says that a stored answer serves for the index, and how old it is."""
    hours = int(time.time() - stored.stat().st_mtime) // 3600
    age = "less than an hour"
    if hours >= 48:
        age = f"{hours // 24} days"
    elif hours >= 1:
        age = "1 hour" if hours == 1 else f"{hours} hours"
    return (
        f"The index does not answer, so {what} comes from the cache, and is {age} old. "
        "Later releases are not in this answer."
    )
