"""Stepping a failing environment through time, to the nearest date at which its failure is gone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from packaging.version import Version

from fixedin import names
from fixedin.commands.why.undated import steps_back, undated_packages
from fixedin.lab.questions import as_of
from fixedin.model import TODAY
from fixedin.probing.axes.days import DayAxis
from fixedin.probing.axes.points import between, newest_in
from fixedin.probing.brackets import version_in
from fixedin.probing.mover import Mover
from fixedin.probing.moves import installing, later, lock_of, released
from fixedin.probing.prober import Probe
from fixedin.probing.symptoms import Sighting
from fixedin.search.nearest import next_dates
from fixedin.text import one_line, some_of, versions_in_words

_MOST_MOVED_ALONE = 3


@dataclass(frozen=True)
class Stepped:
    passing: Probe | None  # the failure is gone there
    seen: str = ""  # where nothing passes: what did run
    is_still_there: bool = False  # in today's releases
    otherwise: Probe | None = None  # the nearest that fails at the same place in another way


def forward(mover: Mover) -> Stepped:
    def today_on(python: str | None, label: str) -> Probe:
        return mover.probe([mover.dated(later(mover.side, TODAY, python), label)])[0]

    minor = lock_of(mover.side).minor
    today = today_on(f"=={minor}.*", f"with the newest releases for Python {minor}")
    probes = [today]
    if today.sighting is not Sighting.SAME:
        probes = [*_by_day(DayAxis(mover, goes_up=True)).values(), today]
    if passing := _first_gone(probes):
        return Stepped(passing, otherwise=_otherwise(probes))
    newest = today_on(None, "with the newest releases and Python")
    if passing := _first_gone([newest]) or _each_alone(mover, probes, goes_up=True):
        return Stepped(passing)
    shown = newest if newest.result.verdict.observed or not today.result.verdict.observed else today
    behind = _behind(mover, shown)
    is_still_there = shown.sighting.is_this_failure and not behind
    return Stepped(None, _about_today(shown, behind), is_still_there, _otherwise([*probes, newest]))


def backward(mover: Mover) -> Stepped:
    if passing := _first_gone(_as_the_other_steps(mover)):
        return Stepped(passing)
    by_day = _by_day(DayAxis(mover, goes_up=False))
    probes = list(by_day.values())
    passing = _first_gone(probes) or _first_gone(_on_the_python_before(mover))
    passing = passing or _each_alone(mover, probes, goes_up=False)
    by_order = [] if passing else _by_order(mover)
    if passing := passing or _first_gone(by_order):
        return Stepped(passing, otherwise=_otherwise(probes))
    seen = _about_the_past(by_day, by_order, undated_packages(mover))
    return Stepped(None, seen, otherwise=_otherwise(probes))


def _by_order(mover: Mover) -> list[Probe]:
    probes: list[Probe] = []
    for trial in steps_back(mover):
        probes += mover.probe([trial])
        if probes[-1].sighting.is_gone:
            break
    return probes


def _by_day(axis: DayAxis) -> dict[date, Probe]:
    """The days that need a build run only if the failure reaches back to them."""
    days, first_of_wheels = axis.days, axis.first_day_of_wheels
    with_wheels = [day for day in days if day >= first_of_wheels]
    probes = _on_days(axis, with_wheels)
    last = probes.get(with_wheels[-1]) if with_wheels else axis.mover.failing
    if last and _gets_going(last) and not _first_gone(probes.values()):
        probes |= _on_days(axis, [day for day in days if day < first_of_wheels])
    return probes


def _on_days(axis: DayAxis, days: Sequence[date]) -> dict[date, Probe]:
    """A day's later trials run only where its first cannot tell."""
    mover = axis.mover

    def run(numbers: Sequence[int]) -> list[Probe]:
        trials = [axis.trials_on(days[number - 1]) for number in numbers]
        probes = mover.probe([first for first, *_ in trials])
        for place, (_, *others) in enumerate(trials):
            if not _first_gone(probes) and not probes[place].sighting.is_this_failure:
                probes[place] = _first_gone(mover.probe(others)) or probes[place]
        return probes

    probes = _outwards(mover, len(days), run)
    return {days[number - 1]: probe for number, probe in probes.items()}


def _each_alone(mover: Mover, by_day: Sequence[Probe], goes_up: bool) -> Probe | None:
    """A date moves every package, and the command may need one of them as it is."""
    likely = [one.name for one in released(mover.side) if mover.suspects.is_likely(one.name)]
    held = set(map(names.name_of, mover.held))
    has_reached = all(probe.sighting.fails_there for probe in by_day)
    if by_day and (has_reached or len(likely) < 2):
        likely = []
    movable = {*likely, *undated_packages(mover)} - held
    same = [probe for probe in [mover.failing, *by_day] if probe.sighting is Sighting.SAME]
    for package in mover.suspects.in_order(movable)[:_MOST_MOVED_ALONE]:
        seen = [version_in(probe, package) for probe in same if package in probe.versions]
        furthest = (max if goes_up else min)(seen, key=Version)  # the dates covered the rest
        beyond = between(mover.axis(package), furthest, None, goes_up)[1:]
        versions = [furthest, *_with_wheels(mover, package, beyond)]
        moves = [{package: version} for version in versions]

        def run(numbers: Sequence[int], moves: list[dict[str, str]] = moves) -> list[Probe]:
            return mover.run([moves[number] for number in numbers])

        if passing := _first_gone(_outwards(mover, len(moves) - 1, run).values()):
            return passing
    return None


def _with_wheels(mover: Mover, package: str, versions: Sequence[str]) -> list[str]:
    """The others would need a build or another Python, which is too dear for a last resort."""
    project, python = mover.project(package), lock_of(mover.side).python
    return [version for version in versions if version in project and project[version].fits(python)]


def _outwards(
    mover: Mover, count: int, run: Callable[[Sequence[int]], list[Probe]]
) -> dict[int, Probe]:
    """Runs some of `count` points, numbered from 1 by their distance from the failing one."""
    probes = {0: mover.failing}
    while True:
        verdicts = {number: probe.sighting.verdict for number, probe in probes.items()}
        reached = [number for number, probe in probes.items() if _gets_going(probe)]
        numbers = next_dates(count + 1, verdicts, mover.prober.width, reached)
        if not numbers:
            return {number: probes[number] for number in sorted(probes)[1:]}
        probes |= zip(numbers, run(numbers), strict=True)


def _gets_going(probe: Probe) -> bool:
    """Releases that cannot even be imported are not worth going far into."""
    is_own_code = probe.result.excuse is None and not probe.result.tests
    return probe.sighting.fails_there or (probe.sighting is Sighting.HIDDEN and is_own_code)


def _as_the_other_steps(mover: Mover) -> list[Probe]:
    """A file that one release wrote is likely to load in that release."""
    side, own = mover.side, mover.failing.versions
    move = {}
    for number, lock in enumerate(side.locks):
        for name in mover.suspects.named if number != side.trial.focus else ():
            if name in own and Version(lock.versions.get(name, own[name])) < Version(own[name]):
                move[name] = lock.versions[name]
    return mover.run([move]) if move else []


def _on_the_python_before(mover: Mover) -> list[Probe]:
    """The same packages, one Python earlier."""
    older = mover.prober.context.catalog.pythons(f"<{lock_of(mover.side).minor}")
    if not older:
        return []
    label = f"on Python {older[-1].minor}"
    return mover.probe([installing(mover.side, [], as_of(mover.day, ""), older[-1].version, label)])


def _first_gone(probes: Iterable[Probe]) -> Probe | None:
    return next((probe for probe in probes if probe.sighting.is_gone), None)


def _otherwise(probes: Iterable[Probe]) -> Probe | None:
    there = (probe for probe in probes if probe.sighting.fails_there)
    return next((probe for probe in there if probe.sighting is not Sighting.SAME), None)


def _behind(mover: Mover, probe: Probe) -> list[str]:
    """The likely packages' newest releases, where the probe has older ones."""
    newer = []
    for package in released(mover.side):
        if package.name in probe.versions and mover.suspects.is_likely(package.name):
            newest = newest_in(mover.axis(package.name).releases)
            if newest and Version(newest) > Version(probe.versions[package.name]):
                newer.append(f"{package.name} {newest}")
    return newer


def _about_today(probe: Probe, behind: Sequence[str]) -> str:
    reason = one_line(probe.result.reason, 160)
    if not probe.result.verdict.observed:
        return f"Today's releases cannot be installed: {reason}"
    subject = "The newest releases that install together" if behind else "Today's releases"
    left_out = f" That leaves out {some_of(behind)}." if behind else ""
    if probe.sighting is Sighting.SAME:
        return f"{subject} still have it: {_named(probe)}.{left_out}"
    if probe.sighting is Sighting.REWORDED:
        return f"{subject} fail at the same place, with another message ({reason}).{left_out}"
    return f"{subject} fail in another way ({reason}).{left_out}"


def _about_the_past(
    by_day: dict[date, Probe], by_order: Sequence[Probe], undated: Sequence[str]
) -> str:
    if undated:  # so no day's environment was really that day's
        same = [probe for probe in by_order if probe.sighting is Sighting.SAME]
        oldest = f" The failure is there with {_named(same[-1])}." if same else ""
        return (
            f"No earlier release that was tried passed.{oldest} The index gives no upload times "
            f"for {some_of(undated)}, so the search went by the order of versions."
        )
    failing = [day for day, probe in by_day.items() if probe.sighting is Sighting.SAME]
    sentences = []
    if failing:
        sentences.append(
            f"The failure is there as far back as {min(failing)}: {_named(by_day[min(failing)])}."
        )
    before = [probe.result for day, probe in by_day.items() if day < min(failing, default=date.max)]
    if before:
        ending = "it fails in another way" if before[0].verdict.observed else "it cannot run"
        start = "Before that" if failing else "With earlier releases"
        sentences.append(f"{start} {ending}: {one_line(before[0].reason, 120)}")
    return " ".join(sentences) or "No earlier release passed."


def _named(probe: Probe) -> str:
    versions = probe.result.steps[probe.trial.focus].versions
    return one_line(versions_in_words(versions), 160)
