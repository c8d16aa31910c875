"""Keeping the cache within FIXEDIN_CACHE_LIMIT while a command runs."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from fixedin.locked import Lock
from fixedin.monitor import Monitor, Once
from fixedin.outside.uv import Uv
from fixedin.storage.cache import Cache
from fixedin.storage.estimates import BASE, CONDA, PYTHON, of_wheel
from fixedin.storage.measuring import entry_sizes
from fixedin.storage.pruning import prune
from fixedin.text import size_in_bytes

LIMIT_VARIABLE = "FIXEDIN_CACHE_LIMIT"
_USUAL_LIMIT = 12_000_000_000  # the default matrix fits
# Of the disk's free space together with what the cache already has.
_USUAL_SHARE = 0.5
_LARGEST_SHARE = 0.9
_SECONDS_BETWEEN_LOOKS = 2  # while nothing is downloaded

Footprint = dict[Hashable, int]  # bytes on disk, for a Python and for each wheel


class Room:
    def __init__(self, cache: Cache, uv: Uv, monitor: Monitor) -> None:
        setting = os.environ.get(LIMIT_VARIABLE, "").strip()
        self._chosen = size_in_bytes(setting, LIMIT_VARIABLE) if setting else None
        self._cache = cache
        self._uv = uv
        self._monitor = monitor
        self._capacity: Once[int] = Once()
        self._changed = threading.Condition()
        self._in_use: list[Footprint] = []
        self._ahead: Footprint = {}
        self._arriving: list[int] = []
        self._looked_at = 0.0

    @property
    def capacity(self) -> int:
        """How large the cache could get, if it dropped all that it has and filled the disk."""

        def measure() -> int:
            return self._cache.free_bytes() + sum(entry_sizes(self._cache).values())

        return self._capacity.get(None, measure)

    @property
    def limit(self) -> int:
        if self._chosen is None:
            return min(_USUAL_LIMIT, int(_USUAL_SHARE * self.capacity))
        return min(self._chosen, int(_LARGEST_SHARE * self.capacity))

    @contextmanager
    def made_for(self, size: int) -> Iterator[None]:
        """Drops the longest unused entries, so that what the block adds will fit."""
        self._arriving.append(size)
        try:
            if size or time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
                self._looked_at = time.monotonic()
                arriving = sum(self._arriving)
                prune(self._cache, self._uv, self.limit, is_exact=False, arriving=arriving)
            yield
        finally:
            self._arriving.remove(size)

    @contextmanager
    def taken_by(self, lock: Lock) -> Iterator[None]:
        """Waits until a run's packages fit beside those of the other runs. One alone always may."""
        own, room = _footprint(lock), self._for_runs
        with self._changed:
            while self._in_use and _together(own, *self._in_use) > room:
                self._monitor.check()
                self._changed.wait(0.1)
            self._in_use.append(own)
        try:
            yield
        finally:
            with self._changed:
                self._in_use.remove(own)
                self._changed.notify_all()

    def allows_ahead(self, lock: Lock) -> bool:
        """What is fetched ahead of its run must not push out what was fetched before it."""
        own, room = _footprint(lock), self._for_runs
        with self._changed:
            fits = _together(own, self._ahead, *self._in_use) <= room
            if fits:
                self._ahead |= own
        return fits

    def trim(self) -> None:
        """For the end of a command, which then uses nothing any more."""
        self._cache.end_leases()
        prune(self._cache, self._uv, self.limit, is_exact=self._cache.has_grown)

    @property
    def _for_runs(self) -> int:
        return self.limit - (BASE + CONDA).disk_bytes


def _footprint(lock: Lock) -> Footprint:
    footprint: Footprint = {lock.python: PYTHON.disk_bytes}
    for wheel in lock.packages:
        footprint[wheel] = of_wheel(wheel).disk_bytes
    return footprint


def _together(*footprints: Footprint) -> int:
    merged: Footprint = {}
    for footprint in footprints:
        merged |= footprint
    return sum(merged.values())
