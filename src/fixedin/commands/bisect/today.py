"""Where no release shows the bug with its own day's dependencies, it may with today's."""

from __future__ import annotations

from dataclasses import replace

from fixedin.errors import LabError, NotAnIndex
from fixedin.model import TODAY, Trial
from fixedin.outcomes import Verdict
from fixedin.probing.learning import learn
from fixedin.probing.mixes import Difference
from fixedin.probing.mixing import Mixes
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.results.bisection import ReleaseResult
from fixedin.search.minimise import smallest
from fixedin.text import one_line


def try_today(
    prober: Prober, package: str, passed: ReleaseResult, trial: Trial
) -> tuple[list[ReleaseResult], str]:
    """Runs a release that passed as an install today would have it. Returns that, and a note."""
    release = f"{package} {passed.version}"
    day = passed.result.steps[trial.focus].day
    today = _as_of_today(prober, trial)
    try:
        result = prober.probe_one(today).result
        cause = []
        if result.verdict.failed:
            (own,) = prober.confirm([prober.probe_one(trial)])
            if own.sighting is not Sighting.PASSES:
                return [], f"{release} does not pass every time, whatever its dependencies."
            apart = Prober(prober.context)  # what it learns is not about the releases that passed
            cause = apart.until_settled(lambda: _cause(apart, trial, today))
    except NotAnIndex:
        raise
    except LabError as problem:
        return [], f"{release} could not be tried with today's dependencies: {problem}"
    note = f"{release} passes with the dependencies of {day}"
    if result.verdict is Verdict.PASS:
        note += ", and with today's too."
    else:
        note += f", but with today's it gives {result.verdict}: {one_line(result.reason, 200)}."
    if cause:
        changes = " and ".join(f"{diff.package} ({diff.first} -> {diff.second})" for diff in cause)
        note += f" That follows {changes}. To find the release, bisect {cause[0].package}"
        note += f" with --with {cause[0].package} --with {package}=={passed.version}."
    return [ReleaseResult(passed.version, result)], note


def _as_of_today(prober: Prober, trial: Trial) -> Trial:
    """The date moves packages only, so each step keeps its Python."""
    steps = []
    for placed, lock in zip(trial.steps, prober.side(trial).locks, strict=True):
        if placed.moved:
            spec = replace(placed.spec, as_of=TODAY, python=f"=={lock.python}")
            placed = replace(placed, spec=replace(spec, python_from_file=False))
        steps.append(placed)
    return replace(trial, label=f"{trial.label} and today's dependencies", steps=tuple(steps))


def _cause(prober: Prober, dated: Trial, today: Trial) -> list[Difference]:
    bug = learn(prober, today)
    if bug is None or prober.lessons.rate:  # a mix could pass by luck
        return []
    mixes = Mixes(bug.prober, dated, today, has_bug=True)
    return [mixes.differences[name] for name in smallest(mixes)]
