"""The failing environment with a few packages moved, and the releases along which one moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.comparing import can_be_locked
from fixedin.commands.why_days import failing_day, project_of, today
from fixedin.commands.why_probes import Probe, Prober
from fixedin.lab.questions import as_of
from fixedin.model import Trial
from fixedin.outside.index import Published
from fixedin.search.moves import installing, lock_of

_OTHER_PYTHONS = 2  # that are tried for a release which the failing one cannot install


class Mover:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._catalog = prober.context.catalog
        self._python = lock_of(prober.side).python
        self._day = failing_day(prober)

    def run(self, moves: Sequence[Mapping[str, str]]) -> list[Probe]:
        """Each move gives versions by package, and perhaps one for Python."""
        return self._prober.run(self._prober.context.runs.each(self._trial, moves))

    def date_of(self, package: str, version: str) -> str | None:
        if package == PYTHON:
            minors = {python.minor: python.released for python in self._catalog.pythons()}
            return minors.get(version) or self._catalog.python_patches().get(version)
        release = self._project(package).get(version)
        return release.release.date if release else None

    def is_yanked(self, package: str, version: str) -> bool:
        release = None if package == PYTHON else self._project(package).get(version)
        return release is not None and release.yanked

    def between(self, package: str, start: str, end: str) -> list[str]:
        """The final releases from `start` to `end`, which may be the older."""
        known = self._catalog.python_patches() if package == PYTHON else self._project(package)
        low, high = sorted(map(Version, (start, end)))
        inside = [text for text in known if low < Version(text) < high]
        finals = [text for text in inside if not Version(text).is_prerelease]
        return sorted({start, end, *finals}, key=Version, reverse=Version(start) > Version(end))

    def _project(self, package: str) -> dict[str, Published]:
        return project_of(self._prober, package)

    def _trial(self, move: Mapping[str, str]) -> Trial:
        packages = {name: version for name, version in move.items() if name != PYTHON}
        pins = [f"{name}=={version}" for name, version in packages.items()]
        known = (self._project(name).get(version) for name, version in packages.items())
        releases = list(filter(None, known))
        pythons = [move[PYTHON]] if PYTHON in move else self._pythons_for(releases)
        days = [release.day.date() for release in releases if release.day]
        if PYTHON in move and Version(move[PYTHON]) > Version(self._python):
            days.append(today())  # its wheels came later
        when = as_of(max([self._day, *days]), "")
        words = "with " + ", ".join(f"{name} {version}" for name, version in move.items())
        trials = [
            self._prober.trial(installing(self._prober.side, pins, when, f"=={python}"), words)
            for python in pythons
        ]
        runs = self._prober.context.runs
        return next((trial for trial in trials if can_be_locked(runs, trial)), trials[0])

    def _pythons_for(self, releases: list[Published]) -> list[str]:
        own = Version(self._python).minor
        others = [
            python.version
            for python in self._catalog.pythons()
            if Version(python.version).minor != own
            and all(release.can_be_installed(python.version) for release in releases)
        ]
        others.sort(key=lambda version: abs(Version(version).minor - own))
        return [self._python, *others[:_OTHER_PYTHONS]]


def ends_of_minors(pythons: list[str]) -> list[str]:
    """Each Python is a large download, so patches are searched only where a minor's ends differ."""
    ends = []
    for _, patches in groupby(pythons, names.minor_of):
        first, *rest = patches
        ends += [first, *rest[-1:]]
    return ends
