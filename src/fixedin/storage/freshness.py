"""Whether what the index once answered is still what it would answer.

Pages are compared, not upload times: a mirror gets releases late, and a yank has no time.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fixedin import names
from fixedin.digests import digest_of
from fixedin.errors import BuildFailed, NoWheel, Unavailable
from fixedin.locked import Lock
from fixedin.model import TODAY, EnvSpec
from fixedin.outside.index import Index
from fixedin.storage.cache import write_whole
from fixedin.storage.checked_uv import packages_named_in

# A new Python, or an upload of a package whose page was not compared, can change it too.
_LONGEST_SECONDS = 86_400


def is_of_today(spec: EnvSpec) -> bool:
    if spec.as_of:
        return spec.as_of == TODAY
    return not any(map(names.pin_of, spec.requires))


def can_change(spec: EnvSpec, lock: Lock) -> bool:
    """A lock of a past day stays as it is, unless the index gave no upload times for it."""
    return is_of_today(spec) or bool(lock.undated)


def remember_pages(index: Index, spec: EnvSpec, lock: Lock, path: Path) -> None:
    """Keeps, beside the lock at `path`, what the index now says of its packages."""
    write_whole(path.with_suffix(".pages"), _pages_of_lock(index, spec, lock))


def is_fresh(index: Index, spec: EnvSpec, lock: Lock, path: Path) -> bool:
    remembered = path.with_suffix(".pages")
    if _is_old(path) or not remembered.is_file():
        return False
    return remembered.read_bytes() == _pages_of_lock(index, spec, lock)


def remember_refusal(index: Index, spec: EnvSpec, refusal: Unavailable, path: Path) -> None:
    """Keeps why there is no lock at `path`, and what the index now says of its packages."""
    texts = (*spec.requires, *spec.overrides, *spec.constraints)
    packages = {*map(names.name_of, texts), *packages_named_in(refusal)}
    packages -= {package.name for package in spec.local}
    kept = {
        "reason": str(refusal),
        "log": refusal.log if isinstance(refusal, BuildFailed) else None,
        "lacking": refusal.packages if isinstance(refusal, NoWheel) else None,
        "packages": sorted(packages),
        "pages": _pages(index, spec, packages),
    }
    write_whole(path.with_suffix(".refusal"), json.dumps(kept).encode())
    path.with_suffix(".refusal").touch()


def fresh_refusal(index: Index, spec: EnvSpec, path: Path) -> Unavailable | None:
    """Returns the refusal that was kept for `path`, if none of its pages has changed since."""
    remembered = path.with_suffix(".refusal")
    with suppress(OSError, ValueError, KeyError):
        kept = json.loads(remembered.read_bytes())
        if not _is_old(remembered) and kept["pages"] == _pages(index, spec, kept["packages"]):
            if kept["log"] is not None:
                return BuildFailed(kept["reason"], kept["log"])
            if kept["lacking"] is not None:
                return NoWheel(kept["reason"], tuple(kept["lacking"]))
            return Unavailable(kept["reason"])
    return None


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _LONGEST_SECONDS


def _pages_of_lock(index: Index, spec: EnvSpec, lock: Lock) -> bytes:
    """Returns a digest of the pages of the packages that are undated, or that no pin holds."""
    texts = (*spec.requires, *spec.overrides, *spec.constraints)
    pins = [text for text in texts if names.pin_of(text) and not names.parse(text).marker]
    settled = {*map(names.name_of, pins), *(package.name for package in spec.local)}
    free = {package.name for package in lock.packages} - settled
    return digest_of(lock.digest, _pages(index, spec, free.union(lock.undated))).encode()


def _pages(index: Index, spec: EnvSpec, packages: Iterable[str]) -> str:
    return digest_of(index.page_digests(sorted(packages), spec.index))
