"""Running a failing environment with a few packages moved, as `pip install` would move them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import chain

from packaging.version import Version

from fixedin import names
from fixedin.errors import Unavailable
from fixedin.lab.dependencies import merged
from fixedin.lab.questions import as_of
from fixedin.model import TODAY, EnvSpec, Trial
from fixedin.outcomes import Result, Verdict
from fixedin.outside.index import Published
from fixedin.probing.axes.points import axis_of
from fixedin.probing.axes.protocol import Axis
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.criteria import Criterion, Tolerating
from fixedin.probing.mixes import Side
from fixedin.probing.moves import installing, lock_of, spec_of, with_spec
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.suspects import Suspects
from fixedin.probing.symptoms import ANOTHER_FAILURE, Sighting
from fixedin.text import megabytes

Move = Mapping[str, str]  # versions by package, and perhaps one for Python

_OTHER_PYTHONS = 2  # that are tried for a release which the failing one cannot install
_LARGER_BY, _LARGER_BYTES = 6, 400_000_000  # than the failing environment's wheels, at most


def today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True)
class Mover:
    prober: Prober
    failing: Probe
    held: tuple[str, ...] = ()  # pins that no date and no other package moves

    @cached_property
    def side(self) -> Side:
        return self.prober.side(self.failing.trial)

    @cached_property
    def suspects(self) -> Suspects:
        return Suspects(self.failing)

    @cached_property
    def day(self) -> date:
        """The day by which all of the failing environment was out."""
        lock, spec = lock_of(self.side), spec_of(self.side.trial)
        days = [date.fromisoformat(lock.day) if lock.day else today()]
        for name in map(names.name_of, filter(names.pin_of, spec.requires)):
            release = self.project(name).get(lock.versions.get(name, ""))
            if release and release.day:
                days.append(release.day.date())
        return min(max(days), today())

    def looking_for(self, criterion: Criterion) -> Mover:
        prober = self.prober.looking_for(criterion)
        return replace(self, prober=prober, failing=prober.again(self.failing))

    def tolerating(self, sightings: frozenset[Sighting] = ANOTHER_FAILURE) -> Mover:
        """Returns a mover for which those other ways of failing count as the bug's absence."""
        return self.looking_for(Tolerating(self.prober.criterion, sightings))

    def project(self, package: str) -> dict[str, Published]:
        return self.prober.context.catalog.project(package, spec_of(self.side.trial).index) or {}

    def axis(self, package: str) -> Axis:
        return axis_of(self.prober.context.catalog, self.failing.trial, package)

    def dated(self, spec: EnvSpec, label: str) -> Trial:
        requires = merged([*spec.requires, *self.held]) if self.held else spec.requires
        return with_spec(self.side.trial, replace(spec, requires=requires), label)

    def run(self, moves: Sequence[Move]) -> list[Probe]:
        return self.probe(self.prober.context.runs.each(self.trial, moves))

    def probe(self, trials: Sequence[Trial]) -> list[Probe]:
        """Leaves out what is far too large, and adds what an old release forgot to require."""
        refusals = self.prober.context.runs.each(self._too_large, trials)
        allowed = [trial for trial, refusal in zip(trials, refusals, strict=True) if not refusal]
        ran = iter(self.prober.probe(allowed))
        probes = []
        for trial, refusal in zip(trials, refusals, strict=True):
            probe = Probe(trial, refusal, Sighting.NOT_RUN) if refusal else next(ran)
            if probe.sighting not in (Sighting.SAME, Sighting.PASSES):
                probe = self.prober.completed(probe, lambda larger: not self._too_large(larger))
            probes.append(probe)
        return probes

    def _too_large(self, trial: Trial) -> Result | None:
        """An old release may require torch, where the failing one does not."""
        try:
            size = lock_of(self.prober.side(trial)).size
        except Unavailable:
            return None
        if size <= _LARGER_BY * lock_of(self.side).size + _LARGER_BYTES:
            return None
        return Result(
            Verdict.UNAVAILABLE, f"it was left out, because of its {megabytes(size)} of wheels"
        )

    def trial(self, move: Move) -> Trial:
        own_python = lock_of(self.side).python
        packages = {name: version for name, version in move.items() if name != PYTHON}
        pins = [f"{name}=={version}" for name, version in packages.items()]
        pins += [pin for pin in self.held if names.name_of(pin) not in packages]
        known = (self.project(name).get(version) for name, version in packages.items())
        releases = list(filter(None, known))
        days = [release.day.date() for release in releases if release.day]
        if PYTHON in move and Version(move[PYTHON]) > Version(own_python):
            days.append(today())  # its wheels came later
        day = max([self.day, *days])
        when = as_of(day, "")
        label = "with " + ", ".join(f"{name} {version}" for name, version in move.items())
        python = move.get(PYTHON, own_python)
        # A package that holds this one back may allow it in a release that came later.
        ways = [(when, python), (TODAY, python)]
        if PYTHON not in move:
            ways += [(when, other) for other in self._pythons_for(releases)]
        trials = (installing(self.side, pins, when, python, label) for when, python in ways)
        first = next(trials)
        for trial in filter(self.prober.can_install, chain([first], trials)):
            if not self._loses_a_later_release(trial, move, day):
                return trial
        return first

    def _loses_a_later_release(self, trial: Trial, move: Move, day: date) -> bool:
        """Old pins may have resolved only after their day, which would take those releases back."""
        if spec_of(trial).as_of == TODAY:
            return False
        versions = lock_of(self.prober.side(trial)).versions
        for package in lock_of(self.side).from_index:
            has_moved = versions.get(package.name, package.version) != package.version
            if has_moved and package.name not in move:
                release = self.project(package.name).get(package.version)
                if release and release.day and release.day.date() > day:
                    return True
        return False

    def _pythons_for(self, releases: list[Published]) -> list[str]:
        own = Version(lock_of(self.side).python).minor
        others = []
        for python in self.prober.context.catalog.pythons():
            fits = all(release.can_be_installed(python.version) for release in releases)
            if fits and Version(python.version).minor != own:
                others.append(python.version)
        others.sort(key=lambda version: abs(Version(version).minor - own))
        return others[:_OTHER_PYTHONS]
