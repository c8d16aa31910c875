"""Whether a stored lock of today is still what the index would give."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of
from fixedin.locked import Lock
from fixedin.model import TODAY, EnvSpec
from fixedin.outside.index import Index
from fixedin.storage.cache import write_whole

# A new Python, or an upload of a package that is not in the lock, can change it too.
_LONGEST_SECONDS = 86_400
_PAGES_AT_ONCE = 8


def is_of_today(spec: EnvSpec) -> bool:
    if spec.as_of:
        return spec.as_of == TODAY
    return not any(map(names.pin_of, spec.requires))


def remember_pages(index: Index, spec: EnvSpec, lock: Lock, path: Path) -> None:
    """Keeps, beside the lock at `path`, what the index now says of its packages."""
    write_whole(path.with_suffix(".pages"), _pages(index, spec, lock))


def is_fresh(index: Index, spec: EnvSpec, lock: Lock, path: Path) -> bool:
    """Pages are compared, not upload times: a mirror gets releases late, and a yank has no time."""
    remembered = path.with_suffix(".pages")
    if time.time() - path.stat().st_mtime > _LONGEST_SECONDS or not remembered.is_file():
        return False
    return remembered.read_bytes() == _pages(index, spec, lock)


def _pages(index: Index, spec: EnvSpec, lock: Lock) -> bytes:
    """Returns a digest of the pages of the packages that no pin holds in place."""
    texts = (*spec.requires, *spec.overrides, *spec.constraints)
    pins = [text for text in texts if names.pin_of(text) and not names.parse(text).marker]
    settled = {*map(names.name_of, pins), *(package.name for package in spec.local)}
    free = [package.name for package in lock.packages if package.name not in settled]
    pool = ThreadPoolExecutor(_PAGES_AT_ONCE)
    try:
        digests = list(pool.map(partial(index.page_digests, index=spec.index), free))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the network
    return digest_of(lock.digest, digests).encode()
