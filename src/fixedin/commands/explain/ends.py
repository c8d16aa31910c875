"""The two releases of a boundary in one environment, and running mixtures of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fixedin import names
from fixedin.lab.placement import with_python
from fixedin.mixtures.mixture import Mixture
from fixedin.mixtures.trees import Installed
from fixedin.model import Trial
from fixedin.oracles.output_difference import are_alike
from fixedin.outcomes import Result, Verdict
from fixedin.probing.learning import tell_apart
from fixedin.probing.mixes import mix
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.results.boundary import Boundary
from fixedin.running.context import Context
from fixedin.sources import Overlay

EARLIER, LATER = 0, 1
_FAILING_ENDS = {"regressed": [LATER], "fixed": [EARLIER], "changed": [LATER, EARLIER]}
_SURE_RUNS = 3
_LEAST_SECONDS = 10
_PATIENCE = 5  # times the ends' own time


@dataclass
class ReleasePair:
    prober: Prober
    package: str
    versions: tuple[str, str]
    trials: list[Trial]
    results: list[Result]
    failing: int  # the end with the bug; where outputs are compared, the later
    tried: set[str] = field(default_factory=set)

    @property
    def context(self) -> Context:
        return self.prober.context

    @property
    def change(self) -> str:
        comparison = self.trials[0].comparison
        if comparison and not comparison.is_measured:
            return "changed"
        return "regressed" if self.failing == LATER else "fixed"

    @property
    def other_passes(self) -> bool:
        """The end without the bug may have another failure."""
        return self.results[1 - self.failing].verdict is Verdict.PASS or bool(
            self.prober.criterion.deciding_tests
        )

    @property
    def usable(self) -> list[int]:
        """The ends on which a mixture can show a change of verdict."""
        return [self.failing, 1 - self.failing] if self.other_passes else [self.failing]

    def release(self, end: int) -> str:
        return f"{self.package} {self.versions[end]}"

    def installed(self, end: int) -> Installed:
        trial = self.trials[end]
        lock = self.context.runs.locks(trial)[trial.focus]
        return Installed(
            self.context.catalog.site(lock, trial.steps[trial.focus].spec), self.package
        )

    def traces(self) -> list[str]:
        """A trace slows a run, so its verdict is not used."""
        traced = []
        for trial, result in zip(self.trials, self.results, strict=True):
            has_hung = result.seconds >= trial.limits.timeout
            seconds = self._seconds if has_hung else trial.limits.timeout * _PATIENCE
            steps = tuple(replace(placed, traced=placed.moved) for placed in trial.steps)
            limits = replace(trial.limits, timeout=seconds)
            trial = self.prober.as_run(replace(trial, steps=steps, limits=limits))
            traced.append(replace(trial, comparison=None, reference=None))
        return [result.trace for result in self.prober.results(traced)]

    def with_mixture(self, mixture: Mixture, end: int) -> Trial:
        keep = self.context.sources.keep
        files: dict[str, str | None] = {name: keep(new) for name, new in mixture.edited.items()}
        for name, source in mixture.copied.items():
            files[name] = keep(mixture.donor.read(source)) if source else None
        overlay = Overlay(tuple(sorted(files.items())))
        trial = self.trials[end]
        steps = [
            replace(placed, overlay=overlay if placed.moved and files else None)
            for placed in trial.steps
        ]
        return replace(trial, steps=tuple(steps))

    def resembles(self, trial: Trial, what: str, is_final: bool = False) -> int | None:
        """The end whose verdict the trial has; None if neither. A final one is run again."""
        self.tried.add(trial.digest)
        trial = replace(trial, label=what)
        if not is_final:
            trial = replace(trial, limits=replace(trial.limits, timeout=self._seconds))
        probe = self.prober.probe_one(trial)
        if is_final:
            (probe,) = self.prober.confirm([probe], _SURE_RUNS - 1)
        if probe.sighting is Sighting.PASSES or (probe.sighting.is_gone and not self.other_passes):
            return 1 - self.failing
        wanted, output = self.results[self.failing].output, probe.result.output
        if trial.comparison and output is not None and wanted is not None:
            return self.failing if are_alike(wanted, output, trial.comparison) else None
        return self.failing if probe.sighting is Sighting.SAME else None

    @property
    def _seconds(self) -> float:
        """A broken mixture may hang. Rounded, so that its stored run serves next time."""
        limit = self.trials[0].limits.timeout
        taken = max(
            (result.seconds for result in self.results if result.seconds < limit), default=0
        )
        return min(
            limit, _LEAST_SECONDS * 2 ** int(_PATIENCE * taken / _LEAST_SECONDS).bit_length()
        )


def own_ends(prober: Prober, boundary: Boundary, trials: list[Trial]) -> ReleasePair | None:
    """Returns None unless one release has the failure and the other does not, every time."""
    versions = boundary.before, boundary.after
    for failing in _FAILING_ENDS[boundary.change]:
        good, bad = trials[1 - failing], trials[failing]
        if good.comparison:
            good, bad = replace(good, reference=good), replace(bad, reference=good)
        pair = tell_apart(prober, good, bad, boundary.tests)
        is_known = boundary.change != "changed"  # a search has shown where the failure is
        if pair.differs or (is_known and pair.bad.sighting is Sighting.SAME):
            in_order = [good, bad] if failing == LATER else [bad, good]
            return _confirmed(
                ReleasePair(pair.prober, boundary.package, versions, in_order, [], failing)
            )
    return None


def in_one_environment(ends: ReleasePair) -> ReleasePair | None:
    """The ends with the same Python and dependencies, if the verdicts differ there too."""
    for trials in _shared_environments(ends):
        good = trials[1 - ends.failing]
        if good.comparison:
            trials = [replace(trial, reference=replace(good, reference=None)) for trial in trials]
        if shared := _confirmed(replace(ends, trials=trials)):
            return shared
    return None


def _confirmed(ends: ReleasePair) -> ReleasePair | None:
    probes = ends.prober.probe(ends.trials)
    for runs in (1, _SURE_RUNS):
        probes = ends.prober.confirm(probes, runs)
        other = probes[1 - ends.failing].sighting
        is_without = other.is_gone or (
            other is Sighting.HIDDEN and not ends.prober.criterion.deciding_tests
        )
        if probes[ends.failing].sighting is not Sighting.SAME or not is_without:
            return None
    return replace(ends, results=[probe.result for probe in probes])


def _shared_environments(ends: ReleasePair) -> Iterator[list[Trial]]:
    """The failing end's comes first, since that is where a patch is wanted."""
    prober = ends.prober
    taken = frozenset([names.library(ends.package)])
    for trials in (ends.trials, _on_one_python(ends)):
        if not trials or not all(map(prober.can_install, trials)):
            continue
        sides = list(map(prober.side, trials))
        for end in (ends.failing, 1 - ends.failing):
            moved = replace(mix(sides[end], sides[1 - end], taken), label=trials[1 - end].label)
            if prober.can_install(moved):
                yield [trials[end], moved] if end == EARLIER else [moved, trials[end]]


def _on_one_python(ends: ReleasePair) -> list[Trial]:
    catalog, trial = ends.context.catalog, ends.trials[0]
    project = catalog.project(ends.package, trial.steps[trial.focus].spec.index) or {}
    releases = [project[version] for version in ends.versions if version in project]
    own = {lock.python for trial in ends.trials for lock in ends.context.runs.locks(trial)}
    for python in reversed(catalog.pythons(trial.steps[trial.focus].spec.python)):
        if len(own) > 1 and all(release.fits(python.version) for release in releases):
            return [with_python(trial, f"=={python.minor}.*") for trial in ends.trials]
    return []
