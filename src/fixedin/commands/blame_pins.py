"""The pins that fix a bad environment. Only pins that were run there are given."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.blame_release import Culprit
from fixedin.commands.comparing import confirmed, run_or_fail
from fixedin.commands.suite_runs import changed_tests, whole
from fixedin.lab.questions import as_of
from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.running.context import Runs
from fixedin.search.mixes import Side, libraries_of, unforced, with_requirement
from fixedin.text import some_of


def tried_pins(
    runs: Runs, bad: Side, causes: Sequence[Sequence[Culprit]]
) -> tuple[list[str], list[str]]:
    """Returns the pins, and notes on them. One member of each cause is enough."""
    pins = [next(filter(None, map(_pin, cause)), "") for cause in causes]
    if not all(pins):
        return [], []
    for trial in (_with_pins(bad, unforced(bad), pins), _with_room(bad, pins)):
        result = confirmed(runs, trial)
        if result.verdict is Verdict.PASS:
            return [*pins, *_moved_too(bad, runs, trial, pins)], _newly_failing(runs, bad, trial)
        if result.verdict.observed:
            break
    ending = f"{result.verdict}: {result.reason}"
    return [], [f"{' '.join(pins)} is no remedy. With it, the bad environment gives {ending}"]


def _newly_failing(runs: Runs, bad: Side, pinned: Trial) -> list[str]:
    """A pin that cures some of a suite's tests may break others."""
    if not pinned.watched:
        return []
    tests = changed_tests(*run_or_fail(runs, [whole(bad.trial), whole(pinned)]))
    return [f"With the pin, other tests start to fail: {some_of(tests)}."] if tests else []


def _pin(culprit: Culprit) -> str | None:
    change = culprit.change
    if change.package == PYTHON or change.first is None:
        return None
    if culprit.last_good is None or culprit.first_bad is None:
        return f"{change.package}=={change.first}"
    good, bad = Version(culprit.last_good), Version(culprit.first_bad)
    if good.local or bad.local or bad.is_prerelease:
        return f"{change.package}=={good}"
    if bad < good:
        return f"{change.package}>={good}"
    return f"{change.package}<={good}" if culprit.untested else f"{change.package}<{bad}"


def _with_pins(bad: Side, trial: Trial, pins: list[str], free: Collection[str] = ()) -> Trial:
    for pin in pins:
        trial = with_requirement(trial, bad.locks, pin, free)
    return trial


def _with_room(bad: Side, pins: list[str]) -> Trial:
    """For pins that the bad side cannot install as it is."""
    trial = unforced(bad, always=True)
    if not any(placed.spec.overrides for placed in bad.trial.steps):
        return _with_pins(bad, trial, pins)  # they may need a release from after its date
    # A file's other packages may forbid them, so those are free to move, as of its day.
    trial = _with_pins(bad, trial, pins, libraries_of(bad) - set(map(names.library_of, pins)))
    steps = []
    for placed, lock in zip(trial.steps, bad.locks, strict=True):
        if placed.moved:
            placed = replace(placed, spec=replace(placed.spec, as_of=as_of(lock.day, "")))
        steps.append(placed)
    return replace(trial, steps=tuple(steps))


def _moved_too(bad: Side, runs: Runs, trial: Trial, pins: list[str]) -> list[str]:
    """What a file pins, and had to change as well."""
    pinned = {names.name_of(text) for placed in bad.trial.steps for text in placed.spec.overrides}
    pinned -= set(map(names.name_of, pins))
    moved = set()
    for was, now in zip(bad.locks, runs.locks(trial), strict=True):
        for name in pinned & was.versions.keys() & now.versions.keys():
            if was.versions[name] != now.versions[name]:
                moved.add(f"{name}=={now.versions[name]}")
    return sorted(moved)
