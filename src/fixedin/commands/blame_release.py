"""From a package that makes the good environment fail, to its first release that does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.comparing import Mixes, can_be_locked
from fixedin.commands.probing import Probing
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.search.mixes import Difference, libraries_of, with_requirement
from fixedin.search.walk import Ground, walk

_ALL_RUN_UP_TO = 12  # releases, so that "first" is not inferred


@dataclass(frozen=True)
class Culprit:
    change: Difference
    last_good: str | None = None
    first_bad: str | None = None
    untested: tuple[str, ...] = ()  # between those two
    inferred: int = 0  # earlier releases that were taken to pass
    other_failure: str | None = None  # how `first_bad` fails, if not as the bad environment does
    is_confirmed: bool = False  # both of those were run many times, and no release was flaky


def find_release(context: Context, mixes: Mixes, library: str, cause: Sequence[str]) -> Culprit:
    """The package moves in the good environment, with the rest of its cause already there."""
    change = mixes.differences[library]
    versions = _between(context, mixes, change)
    if len(versions) < 2:
        return Culprit(change)
    probing = Probing(context.runs, versions, lambda to: _at(context, mixes, change, cause, to))
    seen: dict[int, Result] = {}

    def run(numbers: Sequence[int], repeat: int) -> list[Result]:
        seen.update(zip(numbers, probing.run(numbers, repeat), strict=True))
        return [_any_failure_counts(seen[number]) for number in numbers]

    hints = range(len(versions)) if len(versions) <= _ALL_RUN_UP_TO else ()
    walk(Ground([None] * len(versions), hints), run, context.runs.jobs)
    first_bad = min((number for number in seen if seen[number].verdict.failed), default=0)
    passing = [number for number in seen if number < first_bad and seen[number].verdict.observed]
    if not passing:
        return Culprit(change)
    last_good, failure = max(passing), seen[first_bad]
    return Culprit(
        change=change,
        last_good=versions[last_good],
        first_bad=versions[first_bad],
        untested=tuple(versions[last_good + 1 : first_bad]),
        inferred=sum(number not in seen for number in range(last_good)),
        other_failure=None if failure.verdict is Verdict.BUG else failure.reason,
        is_confirmed=all(result.verdict is not Verdict.FLAKY for result in seen.values()),
    )


def _any_failure_counts(result: Result) -> Result:
    verdict = Verdict.BUG if result.verdict is Verdict.OTHER else result.verdict
    return replace(result, verdict=verdict, failures=())


def _between(context: Context, mixes: Mixes, change: Difference) -> list[str]:
    """The releases from the good one to the bad one, which may be the older."""
    if change.first is None or change.second is None:
        return []
    if change.package == PYTHON:
        ends = [side.locks[side.trial.focus].python for side in mixes.sides]
        known = list(context.catalog.python_patches())
    else:
        ends = [change.first.removesuffix("+cpu"), change.second.removesuffix("+cpu")]
        trial = mixes.sides[0].trial
        index = trial.steps[trial.focus].spec.index
        known = [release.version for release in context.catalog.releases(change.package, index, "")]
    low, high = sorted(map(Version, ends))
    inside = (text for text in known if low < Version(text) < high)
    finals = [text for text in inside if not Version(text).is_prerelease]
    return sorted({*ends, *finals}, key=Version, reverse=Version(ends[0]) > Version(ends[1]))


def _at(
    context: Context, mixes: Mixes, change: Difference, cause: Sequence[str], version: str
) -> Trial:
    """Other packages stay as in the good environment, unless the release needs them to move."""
    good = mixes.sides[0]
    base = mixes.trial(frozenset(cause))
    if change.package == PYTHON:
        return _on_python(base, version)
    pin = f"{change.package}=={version}"
    roots = {names.library_of(text) for placed in base.steps for text in placed.spec.requires}
    others = libraries_of(good) - set(cause)
    candidates = [
        with_requirement(base, good.locks, pin, free)
        for free in ((), others - roots, others.intersection(mixes.differences))
    ]
    return next(
        (trial for trial in candidates if can_be_locked(context.runs, trial)), candidates[0]
    )


def _on_python(trial: Trial, version: str) -> Trial:
    steps = [
        replace(placed, spec=replace(placed.spec, python=f"=={version}"))
        if placed.moved
        else placed
        for placed in trial.steps
    ]
    return replace(trial, label=f"{trial.label}, and Python {version}", steps=tuple(steps))
