"""What `--good` and `--bad` name: a file, a git revision or a date."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.reading import read_any_listing, read_listing
from fixedin.lab.projects.project import LOCK_FILES, Project, project_around
from fixedin.lab.questions import as_of
from fixedin.model import TODAY
from fixedin.outside import git
from fixedin.request.request import Request
from fixedin.running.context import Context

_PINNING_FILES = (
    *LOCK_FILES,
    *("requirements.lock", "requirements*.txt", "requirements/*.txt", "*[-_]requirements.txt"),
    *("constraints*.txt", "environment.y*ml"),
)


@dataclass(frozen=True)
class Given:
    label: str
    listing: Listing | None = None
    as_of: str | None = None  # where there is no listing
    commit: git.Commit | None = None


def read_given(context: Context, request: Request, word: str | Path, option: str) -> Given:
    text = str(word).strip()
    if Path(word).exists() and not Path(word).is_dir():  # it may be a pipe
        listing = read_listing(Path(word))
        return Given(listing.label, listing)
    folder = request.home.root if request.home else project_around(Path.cwd()) or Path.cwd()
    is_date = text.lower() == TODAY or re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    if not is_date and (commit := git.commit_of(folder, text)):
        return _at_commit(context, request, commit, text)
    if is_date or re.fullmatch(r"\d[\d\s./T:-]*", text):
        return Given(text.lower(), as_of=as_of(text, option))
    if advice := git.why_no_commit(folder):
        raise BadInput(
            f"{option}: '{text}' is not a file, a date or a revision that git knows. {advice}"
        )
    raise BadInput(
        f"{option}: '{text}' is neither a file nor a date, nor a git revision. Give the output of "
        "pip freeze, a lock file, a date such as 2024-01-31, today, or a revision such as HEAD~1."
    )


def _at_commit(context: Context, request: Request, commit: git.Commit, label: str) -> Given:
    copy = context.sources.folder(context.sources.of_commit(commit, label))
    named = [str(name) for name in request.asked[1].requirements]
    listings = []
    for path in _pinning_files(copy, named):
        listing = read_any_listing(path, f"{label}:{path.relative_to(copy)}")
        if listing.has_pins:
            listings.append(listing)
            if path.name in LOCK_FILES:
                break
    if not listings:
        context.monitor.warn(f"{label} pins nothing; taking the releases of its day, {commit.day}")
        return Given(label, as_of=as_of(commit.day, label), commit=commit)
    listing, *others = listings
    for other in others:  # the first file has its way
        listing.wanted = other.wanted | listing.wanted
        listing.conditional[:0] = other.conditional
    if listing.python is None and (pinned := Project.at(copy).pinned_python):
        listing.python = names.python_named_by(pinned)
    return Given(label, listing, commit=commit)


def _pinning_files(folder: Path, named: list[str]) -> list[Path]:
    """Those that the user names; else a lock file; else the requirements, the plainest first."""
    paths = [folder / name for name in named if (folder / name).is_relative_to(folder)]
    for pattern in () if any(map(Path.is_file, paths)) else _PINNING_FILES:
        paths += sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name))
    return [path for path in dict.fromkeys(paths) if path.is_file()]
