"""The two releases of a boundary in one environment, and running mixtures of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fixedin import names
from fixedin.commands.blame_reproduce import run_pair
from fixedin.commands.comparing import can_be_locked, run_or_fail, side_of
from fixedin.lab.placement import with_python
from fixedin.mixtures.mixture import Mixture
from fixedin.mixtures.trees import Installed
from fixedin.model import Trial
from fixedin.oracles.output_difference import are_alike
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.search.mixes import mix
from fixedin.sources import Overlay

EARLIER, LATER = 0, 1
_SURE_RUNS = 3
_LEAST_SECONDS = 10
_PATIENCE = 5  # times the ends' own time


@dataclass
class Ends:
    context: Context
    package: str
    versions: tuple[str, str]
    trials: list[Trial]
    results: list[Result]
    failing: int  # the end with the bug; where outputs are compared, the later
    tried: set[str] = field(default_factory=set)

    @property
    def change(self) -> str:
        comparison = self.trials[0].comparison
        if comparison and not comparison.is_measured:
            return "changed"
        return "regressed" if self.failing == LATER else "fixed"

    @property
    def usable(self) -> list[int]:
        """With nothing to tell the bug by, any broken mixture would seem to have it."""
        trial = self.trials[0]
        can_tell = trial.signature or trial.bad_output or trial.comparison
        return [self.failing, 1 - self.failing] if can_tell else [self.failing]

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
            traced.append(
                replace(trial, steps=steps, limits=limits, comparison=None, reference=None)
            )
        return [result.trace for result in run_or_fail(self.context.runs, traced)]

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
        (result,) = run_or_fail(self.context.runs, [trial], _SURE_RUNS - 1 if is_final else 1)
        if result.verdict is Verdict.PASS:
            return 1 - self.failing
        wanted = self.results[self.failing].output
        if trial.comparison and result.output is not None and wanted is not None:
            return self.failing if are_alike(wanted, result.output, trial.comparison) else None
        return self.failing if result.verdict is Verdict.BUG else None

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


def own_ends(
    context: Context, package: str, versions: tuple[str, str], trials: list[Trial], narrowly: bool
) -> Ends | None:
    """None unless one passes and the other shows the bug, every time."""
    for failing in (LATER, EARLIER):
        good, bad = trials[1 - failing], trials[failing]
        if good.comparison:
            good, bad = replace(good, reference=good), replace(bad, reference=good)
        pair = run_pair(context, [good, bad], narrowly)
        if pair.differs:
            in_order = pair.trials if failing == LATER else pair.trials[::-1]
            return _confirmed(Ends(context, package, versions, in_order, [], failing))
    return None


def in_one_environment(ends: Ends) -> Ends | None:
    """The ends with the same Python and dependencies, if the verdicts differ there too."""
    for trials in _shared_environments(ends):
        good = trials[1 - ends.failing]
        if good.comparison:
            trials = [replace(trial, reference=replace(good, reference=None)) for trial in trials]
        if shared := _confirmed(replace(ends, trials=trials)):
            return shared
    return None


def _confirmed(ends: Ends) -> Ends | None:
    for repeat in (1, _SURE_RUNS):
        ends.results = run_or_fail(ends.context.runs, ends.trials, repeat)
        verdicts = [ends.results[end].verdict for end in (1 - ends.failing, ends.failing)]
        if verdicts != [Verdict.PASS, Verdict.BUG]:
            return None
    return ends


def _shared_environments(ends: Ends) -> Iterator[list[Trial]]:
    """The failing end's comes first, since that is where a patch is wanted."""
    runs = ends.context.runs
    taken = frozenset([names.library(ends.package)])
    for trials in (ends.trials, _on_one_python(ends)):
        if not trials or not all(can_be_locked(runs, trial) for trial in trials):
            continue
        sides = [side_of(runs, trial) for trial in trials]
        for end in (ends.failing, 1 - ends.failing):
            moved = replace(mix(sides[end], sides[1 - end], taken), label=trials[1 - end].label)
            if can_be_locked(runs, moved):
                yield [trials[end], moved] if end == EARLIER else [moved, trials[end]]


def _on_one_python(ends: Ends) -> list[Trial]:
    catalog, trial = ends.context.catalog, ends.trials[0]
    project = catalog.project(ends.package, trial.steps[trial.focus].spec.index) or {}
    releases = [project[version] for version in ends.versions if version in project]
    own = {lock.python for trial in ends.trials for lock in ends.context.runs.locks(trial)}
    for python in reversed(catalog.pythons(trial.steps[trial.focus].spec.python)):
        if len(own) > 1 and all(release.fits(python.version) for release in releases):
            return [with_python(trial, f"=={python.minor}.*") for trial in ends.trials]
    return []
