"""Telling the user when a file that is no code keeps a project's stored runs from being used."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from fixedin.digests import digest_of
from fixedin.storage.cache import Cache, write_whole
from fixedin.text import some_of

_WRITTEN_BY_PROGRAMS = (".log", ".out", ".err", ".txt", ".xml", ".json", ".md", ".html", ".csv", "")


def note_on_changes(cache: Cache, folder: Path, paths: list[Path]) -> str | None:
    """Returns a note if nothing but such files has changed since the last command."""
    stored = cache.root / "notes" / f"project-{digest_of(str(folder))[:16]}.json"
    now = {}
    for path in paths:
        status = path.lstat()
        now[str(path.relative_to(folder))] = [status.st_size, status.st_mtime_ns]
    before = now
    with suppress(OSError, ValueError):
        before = json.loads(stored.read_text())
    write_whole(stored, json.dumps(now).encode())
    changed = [name for name in now if before.get(name) != now[name]]
    if not changed or not all(map(_may_be_output, changed)):
        return None
    return (
        f"Only {some_of(changed)} changed in the project, and that makes every run new. "
        "If the command does not need such a file, put it in .gitignore."
    )


def _may_be_output(name: str) -> bool:
    path = Path(name)
    is_a_setting = "requirements" in name or path.name in ("Pipfile", ".python-version")
    return path.suffix in _WRITTEN_BY_PROGRAMS and not is_a_setting
