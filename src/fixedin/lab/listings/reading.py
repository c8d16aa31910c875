"""From a file to its listing, by the first reader that recognises it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.listings.conda import CondaExplicit, EnvironmentYml, PixiLock
from fixedin.lab.listings.dockerfile import Dockerfile
from fixedin.lab.listings.listing import EnvironmentReader, Listing
from fixedin.lab.listings.locks import PdmLock, PipfileLock, PoetryLock, Pylock, UvLock
from fixedin.lab.listings.printed import CollectEnv, InstallLog, ShowVersions
from fixedin.lab.listings.requirements import Requirements
from fixedin.lab.listings.tools import Pipfile, ToxIni, ToxToml
from fixedin.text import MAX_GENERATED_FILE, one_line, read_text, shown, without_ansi

READERS: tuple[EnvironmentReader, ...] = (
    *(Pylock(), PoetryLock(), PdmLock(), UvLock(), PipfileLock(), PixiLock(), CondaExplicit()),
    *(EnvironmentYml(), ToxIni(), ToxToml(), Pipfile()),
    *(Dockerfile(), CollectEnv(), ShowVersions(), InstallLog(), Requirements()),
)


def read_listing(path: Path) -> Listing:
    """Refuses a file that gives no version."""
    listing = read_any_listing(path)
    if not listing.wanted and not listing.conditional:
        raise BadInput(
            f"{listing.label}: found no package with a version. Give a lock file, a requirements "
            "file, or the output of pip freeze, pip list or conda list."
        )
    return listing


def read_any_listing(
    path: Path, label: str | None = None, uv_options: Sequence[str] = ()
) -> Listing:
    text = without_ansi(read_text(path, MAX_GENERATED_FILE)).replace("\xa0", " ")
    reader = next(reader for reader in READERS if reader.recognises(text))
    listing = Listing(path, reader.kind, label or shown(path), uv_options=uv_options)
    try:
        reader.read(text, listing)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise BadInput(
            f"{listing.label}: looks like a {reader.kind} file, but is damaged "
            f"({one_line(repr(error), 200)}). Restore it, or give the output of pip freeze."
        ) from None
    if listing.not_python:
        listing.drop(f"{listing.not_python} conda packages that are not Python's")
    return listing
