"""A package that is older than the rest of its set gets the dependencies of its own day."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

from fixedin import names
from fixedin.errors import Unavailable
from fixedin.locked import Locked
from fixedin.monitor import Once
from fixedin.outside.index import Index
from fixedin.outside.uv import Query, Resolution
from fixedin.storage.checked_uv import CheckedUv, default_version
from fixedin.storage.pythons import Pythons

_QUERIES_AT_ONCE = 4


class OlderDependencies:
    def __init__(self, index: Index, uv: CheckedUv, pythons: Pythons) -> None:
        self._index = index
        self._uv = uv
        self._pythons = pythons
        self._own_day: Once[dict[str, str]] = Once()

    def preferred(self, query: Query, found: Resolution, day: datetime | None) -> Resolution:
        """Prefers what each older named package was released with; the oldest has its way."""
        packages = found.packages
        pinned = filter(names.pin_of, (*query.overrides, *query.constraints))
        forced = set(map(names.name_of, pinned))
        if all(package.name in forced for package in packages):
            return found
        named = {names.name_of(text) for text in query.requires}
        older = []
        for package in packages:
            if package.name in named and len(packages) > 1:
                version = default_version(package, query)
                published = self._index.published(package.name, version, query.index)
                if published and published.day and (day is None or published.day < day):
                    older.append((published.day, package))
        current = {package.name: package.version for package in packages}
        preferences = dict(current)
        older.sort(key=lambda pair: pair[0], reverse=True)
        with ThreadPoolExecutor(_QUERIES_AT_ONCE) as pool:  # they mostly wait for the index
            for versions in pool.map(lambda pair: self._alone(pair[1], pair[0], query), older):
                preferences |= versions
        if all(preferences[name] == version for name, version in current.items()):
            return found
        return self._uv.resolve(replace(query, preferences=preferences))

    def _alone(self, package: Locked, day: datetime, query: Query) -> dict[str, str]:
        pin = f"{package.name}=={package.version}"

        def resolve() -> dict[str, str]:
            # A pure-Python package may be older than this Python, which had no wheels then.
            earlier = [
                python.version
                for python in self._pythons.known(f"<={query.python}")
                if python.released <= day.date().isoformat()
            ]
            two_newest = earlier[::-1][:2]
            for python in two_newest or [query.python]:
                alone = Query((pin,), python, query.platform, query.index, day)
                try:
                    found = self._uv.resolve(
                        replace(alone, links=query.links, misdated=query.misdated)
                    )
                except Unavailable:
                    continue
                return {other.name: other.version for other in found.packages}
            return {}

        return self._own_day.get(
            (pin, query.python, query.platform, query.index, query.links), resolve
        )
