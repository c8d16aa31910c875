"""Replacing several of the user's own files, so that either all of them change or none does."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from fixedin.errors import FixedinError
from fixedin.text import shown


def replace_all(new: Mapping[Path, bytes], old: Mapping[Path, bytes]) -> None:
    """`old` is what each file held when it was read. One that it lacks must not exist."""
    drafts = {path: _beside(path) for path in new}
    backups = {path: _beside(path) for path in new if path in old}
    replaced = []
    try:
        for path, data in new.items():
            if (path.read_bytes() if path.exists() else None) != old.get(path):
                raise FixedinError(
                    f"{shown(path)} changed while fixedin ran. Run the command again."
                )
            drafts[path].write_bytes(data)
            if path in backups:
                shutil.copymode(path, drafts[path])
                shutil.copy2(path, backups[path])
        for path in new:
            replaced.append(path)
            drafts[path].replace(path)
    except BaseException as error:  # Ctrl-C too
        for done in replaced:
            if done in backups and not drafts[done].exists():
                backups[done].replace(done)
            elif done not in backups:
                done.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise FixedinError(f"{shown(path)} cannot be written: {error.strerror}.") from None
        raise
    finally:
        for leftover in (*drafts.values(), *backups.values()):
            leftover.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(6).hex()}.draft")
