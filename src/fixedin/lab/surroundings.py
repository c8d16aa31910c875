"""The folders in which a step's files are looked for."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from fixedin.lab.assets import tidy

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_SOURCE_FOLDERS = ("src", "lib")


@dataclass(frozen=True)
class Surroundings:
    home: Path  # the case's folder, or the lone script's
    limit: Path  # nothing outside it is taken
    started_in: Path  # where its owner would run it from

    @classmethod
    def closed(cls, home: Path) -> Surroundings:
        """For a case, which must mean the same wherever its folder is copied."""
        return cls(tidy(home), tidy(home), tidy(home))

    @classmethod
    def of_lone_script(cls, script: Path) -> Surroundings:
        home, here = tidy(script).parent, Path.cwd()
        project = _project_of(home)
        holds_it = home.is_relative_to(here) and not is_too_wide(here)
        limits = [home, project or home, here if holds_it else home]
        limit = min(limits, key=lambda folder: len(folder.parts))
        return cls(home, limit, here if here.is_relative_to(limit) else home)

    @property
    def working_folders(self) -> list[Path]:
        """What a relative path may start from, the likeliest last."""
        return list(dict.fromkeys([self.home, self.started_in]))

    @property
    def source_folders(self) -> list[Path]:
        """Where an editable install or PYTHONPATH would find the user's own modules."""
        tops = dict.fromkeys([self.home, self.started_in, _project_of(self.home) or self.home])
        named = [
            tidy(Path(entry)) for entry in os.environ.get("PYTHONPATH", "").split(":") if entry
        ]
        below = [top / name for top in tops for name in ("", *_SOURCE_FOLDERS)]
        return [folder for folder in (*named, *below) if folder.is_relative_to(self.limit)]

    def upwards(self, start: Path) -> list[Path]:
        return [folder for folder in (start, *start.parents) if folder.is_relative_to(self.limit)]


def _project_of(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if is_too_wide(folder):
            break
        if any(os.path.lexists(folder / mark) for mark in _PROJECT_MARKS):
            return folder
    return None


def is_too_wide(folder: Path) -> bool:
    return len(folder.parts) <= 1 or folder == Path(os.environ.get("HOME") or "/")
