"""Making the cache smaller while other commands use it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from fixedin.outside.uv import Uv
from fixedin.storage.cache import Cache, is_alive, leased_entries
from fixedin.storage.measuring import entry_sizes, other_sizes, parts_of

_SHARE_OF_DOWNLOADS = 0.1  # of the limit, that uv's and conda's own caches may keep


def prune(cache: Cache, uv: Uv, limit: int, is_exact: bool = True, arriving: int = 0) -> int:
    """Removes the longest unused entries until the rest and the `arriving` bytes fit.

    Returns how many it removed. Unless `is_exact`, the folders that grow all the time count as
    they were last measured.
    """
    entries = entry_sizes(cache)
    others = other_sizes(cache, is_exact)
    if sum(entries.values()) + sum(others.values()) + arriving <= limit:
        return 0
    if others.get("uv", 0) + others.get("conda", 0) > _SHARE_OF_DOWNLOADS * limit:
        _remove_downloads(cache, uv)
        others = other_sizes(cache, is_exact=True)
    return _remove_entries(cache, limit - arriving - sum(others.values()))


def remove_run_mutexes(cache: Cache) -> None:
    """Each run leaves an empty file, which can go only while no other command runs."""
    own = cache.scratch()
    with cache.mutex("running"):
        if not any(is_alive(other) for other in own.parent.iterdir() if other != own):
            for mutex in (cache.root / "mutexes").glob("run-*"):
                mutex.unlink()


def _remove_downloads(cache: Cache, uv: Uv) -> None:
    with cache.temporary() as discarded, cache.mutex("conda"), suppress(FileNotFoundError):
        (cache.root / "conda" / "packages").rename(discarded / "conda")
    uv.clean()


def _remove_entries(cache: Cache, limit: int) -> int:
    removed = 0
    # No command can take a lease meanwhile, and one that holds a lease keeps its entry.
    with cache.temporary() as discarded, cache.mutex("prune"):
        sizes = entry_sizes(cache)
        total = sum(sizes.values())
        leased = leased_entries(cache.root)
        leased |= {part for entry in leased for part in parts_of(cache.root, entry)}
        for entry in _longest_unused_first(cache.root, list(sizes)):
            if total > limit and entry not in leased:
                entry.rename(discarded / str(removed))
                cache.forget_size(entry)
                total -= sizes[entry]
                removed += 1
    return removed


def _longest_unused_first(root: Path, entries: list[Path]) -> list[Path]:
    """A wheel comes after the environments that link its files. Until then it frees nothing."""
    used = {entry: entry.stat().st_mtime_ns for entry in entries}
    for entry in entries:
        for part in parts_of(root, entry):
            used[part] = max(used.get(part, 0), used[entry] + 1)
    return sorted(entries, key=used.__getitem__)
