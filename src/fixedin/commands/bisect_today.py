"""Where no release shows the bug with its own day's dependencies, it may with today's."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.comparing import Mixes, run_or_fail, side_of
from fixedin.errors import LabError
from fixedin.model import TODAY, Trial
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Probe
from fixedin.running.context import Runs
from fixedin.search.minimise import smallest
from fixedin.search.mixes import Difference
from fixedin.text import one_line


def try_today(runs: Runs, package: str, passed: Probe, trial: Trial) -> tuple[list[Probe], str]:
    """Runs a release that passed as an install today would have it. Returns that, and a note."""
    release = f"{package} {passed.version}"
    day = passed.result.steps[trial.focus].day
    today = _as_of_today(runs, trial)
    try:
        (result,) = run_or_fail(runs, [today])
        cause = _cause(runs, trial, today, result)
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
    return [Probe(passed.version, result)], note


def _as_of_today(runs: Runs, trial: Trial) -> Trial:
    """The date moves packages only, so each step keeps its Python."""
    steps = []
    for placed, lock in zip(trial.steps, runs.locks(trial), strict=True):
        if placed.moved:
            spec = replace(placed.spec, as_of=TODAY, python=f"=={lock.python}")
            placed = replace(placed, spec=replace(spec, python_from_file=False))
        steps.append(placed)
    return replace(trial, label=f"{trial.label} and today's dependencies", steps=tuple(steps))


def _cause(runs: Runs, dated: Trial, today: Trial, result: Result) -> list[Difference]:
    if result.failures:  # no signature was given, so this very failure is what is followed
        dated = replace(dated, signature=result.failures[0].signature)
    elif result.verdict is not Verdict.BUG:
        return []
    mixes = Mixes(runs, side_of(runs, dated), side_of(runs, today), Verdict.BUG, repeat=1)
    return [mixes.differences[name] for name in smallest(mixes)]
