"""The base, bubblewrap and the Pythons, which each test's cache takes over from an earlier one."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

_HANDED_ON = ("bases", "conda", "pythons", "tools")


class Downloads:
    """Linking the seed's 8,000 files again, or installing a Python again, is slower than a test."""

    def __init__(self, seed, spares):
        self._seed = seed
        self._spares = spares
        self._free = []

    @contextmanager
    def lent_to(self, cache):
        """Makes the cache, and removes it afterwards."""
        self._lend(cache)
        yield cache
        self._take_back(cache)
        shutil.rmtree(cache, ignore_errors=True)

    def _lend(self, cache):
        if self._free:
            self._free.pop().rename(cache)
        else:
            cache.mkdir()
            self._copy(["bases", "pythons", "tools"], cache, "-al")
        self._copy(["notes"], cache, "-a")

    def _take_back(self, cache):
        """A cache that its test has pruned is of no use to the next."""
        if not _entries(self._seed) <= _entries(cache):
            return
        spare = Path(tempfile.mkdtemp(dir=self._spares))
        for part in _HANDED_ON:
            if (cache / part).exists():
                (cache / part).rename(spare / part)
        self._free.append(spare)

    def _copy(self, parts, cache, options):
        folders = [self._seed / part for part in parts if (self._seed / part).exists()]
        if folders:
            subprocess.run(["cp", options, *folders, cache], check=True)


def _entries(cache):
    parts = ("bases", "pythons", "tools")
    return {entry.relative_to(cache) for part in parts for entry in cache.glob(f"{part}/*")}
