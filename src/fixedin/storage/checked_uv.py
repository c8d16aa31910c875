"""Asks uv one query, and checks its answer against the index's dates and releases."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

from packaging.version import Version

from fixedin import names
from fixedin.errors import LabError, NoWheel, Unavailable
from fixedin.locked import Locked
from fixedin.outside.index import Index, Published, has_dates
from fixedin.outside.uv import Query, Resolution

_NAME = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_SAID_TO_BE_ABSENT = re.compile(rf"(?:no versions? of |\b(?={_NAME} was not found))({_NAME})")
_SAID_TO_BE_TOO_NEW = re.compile(rf"(?:no versions? of |only |depends on )({_NAME})")


class CheckedUv:
    def __init__(self, index: Index, ask: Callable[[Query], Resolution]) -> None:
        self._index = index
        self._ask = ask

    def resolve(self, query: Query) -> Resolution:
        """Asks uv, and applies the day by hand to packages that only a second index dates."""
        query = replace(query, undated=self._undated(query.requires, query))
        while True:
            try:
                found = self._ask_and_check_absence(query)
            except Unavailable as refusal:
                absent = _SAID_TO_BE_TOO_NEW.findall(str(refusal))
                if (more := self._undated(absent, query)) == query.undated:
                    raise
                query = replace(query, undated=more)
                continue
            undated = set()
            too_new = []
            for package in found.packages:
                if package.name not in found.undated:
                    continue
                project = self._index.project(package.name, query.index) or {}
                chosen = project.get(default_version(package, query))
                if chosen is None or chosen.first_upload is None:
                    undated.add(package.name)
                elif _came_after(chosen, query.day) and package.name not in query.exempt:
                    later = (other for other in project.values() if _came_after(other, query.day))
                    too_new += [f"{package.name}!={other.version}" for other in later]
            if set(too_new) <= set(query.constraints):
                _check_cpu_builds(query, found)
                return Resolution(found.packages, frozenset(undated))
            query = replace(query, constraints=(*query.constraints, *too_new))

    def _undated(self, requirements: Iterable[str], query: Query) -> tuple[str, ...]:
        """Adds those of the packages that have no dates. uv would believe wrong ones."""
        undated = set(query.undated)
        for name in map(names.name_of, requirements) if query.day else ():
            project = self._index.project(name, query.index)
            if project and not has_dates(project):
                undated.add(name)
        return tuple(sorted(undated))

    def _ask_and_check_absence(self, query: Query) -> Resolution:
        """uv takes a login page for a package with no releases, so the index must bear it out."""
        try:
            return self._ask(query)
        except (Unavailable, LabError) as refusal:
            absent = _SAID_TO_BE_ABSENT.findall(str(refusal))
            for text in dict.fromkeys([*absent, *query.requires[:1]]):
                self._index.ask_again(names.name_of(text), query.index)
            raise


def packages_named_in(refusal: Unavailable) -> set[str]:
    """Returns those of which a new upload might end the refusal."""
    named = {*_SAID_TO_BE_ABSENT.findall(str(refusal)), *_SAID_TO_BE_TOO_NEW.findall(str(refusal))}
    lacking = refusal.packages if isinstance(refusal, NoWheel) else ()
    return named.union(lacking) - {"the"}  # of "only the following versions"


def default_version(package: Locked, query: Query) -> str:
    """The package's version as the default index has it: 2.2.2+cpu is as old as 2.2.2."""
    return Version(package.version).public if package.name in query.misdated else package.version


def _check_cpu_builds(query: Query, found: Resolution) -> None:
    """uv would fall back on the default build, which on x86-64 brings gigabytes of CUDA."""
    for package in found.packages:
        is_default = package.name in query.misdated and not Version(package.version).local
        if is_default and query.platform.startswith("x86_64"):
            raise Unavailable(f"PyTorch's CPU index has no {package.name} {package.version}")


def _came_after(published: Published, day: datetime | None) -> bool:
    return bool(day and published.first_upload and published.first_upload >= day)
