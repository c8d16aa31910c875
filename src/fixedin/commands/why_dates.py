"""Stepping a failing environment through time, to the nearest date at which it passes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from fixedin.commands.why_days import WHEELS_FOLLOW, earlier_days, failing_day, later_days
from fixedin.commands.why_probes import Probe, Prober
from fixedin.lab.questions import as_of
from fixedin.model import TODAY, Trial
from fixedin.outcomes import Verdict
from fixedin.search.moves import earlier, installing, later, lock_of
from fixedin.search.nearest import next_dates
from fixedin.text import one_line


@dataclass(frozen=True)
class Stepped:
    passing: Probe | None
    seen: str = ""  # where nothing passes: what did run
    is_still_there: bool = False  # in today's releases


def forward(prober: Prober) -> Stepped:
    side = prober.side
    python = f"=={lock_of(side).minor}.*"
    (today,) = prober.run([prober.trial(later(side, TODAY, python), "with today's releases")])
    if today.verdict is not Verdict.BUG:
        days = later_days(prober)
        probes = _step(prober, days, lambda day: [_later_trial(prober, day, python)])
        if passing := _first_passing([*probes.values(), today]):
            return Stepped(passing)
    on_newest = prober.trial(later(side, TODAY, None), "with today's releases and Python")
    (newest,) = prober.run([on_newest])
    if newest.verdict is Verdict.PASS:
        return Stepped(newest)
    shown = newest if newest.verdict is Verdict.BUG or not today.verdict.observed else today
    if shown.verdict is Verdict.BUG:
        return Stepped(None, f"Today's releases still have it: {_named(shown)}.", True)
    ending = "fail in another way" if shown.verdict.observed else "cannot be installed"
    return Stepped(None, f"Today's releases {ending}: {one_line(shown.result.reason, 160)}")


def backward(prober: Prober) -> Stepped:
    start = failing_day(prober)
    probes = _step(prober, earlier_days(prober), lambda day: _earlier_trials(prober, day))
    if passing := _first_passing([*probes.values(), *_on_the_python_before(prober, probes)]):
        return Stepped(passing)
    bugs = [day for day, probe in probes.items() if probe.verdict is Verdict.BUG]
    first = min(bugs, default=start)
    seen = f"It is there as far back as {first}: {_named(probes.get(first, prober.failing))}."
    if before := [probe for day, probe in probes.items() if day < first]:
        ending = "it fails in another way" if before[0].verdict.observed else "it cannot run"
        seen += f" Before that {ending}: {one_line(before[0].result.reason, 120)}"
    return Stepped(None, seen)


def _step(
    prober: Prober, days: list[date], trials_on: Callable[[date], list[Trial]]
) -> dict[date, Probe]:
    """The nearest day first. A day's later trials run only where its first cannot tell."""
    probes = {0: prober.failing}
    while numbers := next_dates(len(days) + 1, _verdicts(probes), prober.width):
        trials = [trials_on(days[number - 1]) for number in numbers]
        firsts = prober.run([first for first, *_ in trials])
        probes |= zip(numbers, firsts, strict=True)
        for number, (_, *others) in zip(numbers, trials, strict=True):
            if _first_passing(list(probes.values())) or probes[number].verdict.decisive:
                continue
            probes[number] = _first_passing(prober.run(others)) or probes[number]
    return {days[number - 1]: probes[number] for number in sorted(probes)[1:]}


def _verdicts(probes: dict[int, Probe]) -> dict[int, Verdict]:
    return {number: probe.verdict for number, probe in probes.items()}


def _first_passing(probes: list[Probe]) -> Probe | None:
    return next((probe for probe in probes if probe.verdict is Verdict.PASS), None)


def _later_trial(prober: Prober, day: date, python: str) -> Trial:
    return prober.trial(later(prober.side, as_of(day, ""), python), f"as of {day}")


def _earlier_trials(prober: Prober, day: date) -> list[Trial]:
    """All of that day; then on the failing environment's Python; then with the pins held."""
    side, when = prober.side, as_of(day, "")
    own, dated = f"=={lock_of(side).python}", _python_on(prober, day)
    specs = {
        earlier(side, when, dated or own): f"as of {day}",
        earlier(side, when, own): f"as of {day}, on Python {lock_of(side).minor}",
    }
    if dated is None:
        specs = dict.fromkeys(specs, f"as of {day}")
    specs.setdefault(earlier(side, when, dated or own, True), f"as of {day}, with the pins")
    return [prober.trial(spec, words) for spec, words in specs.items()]


def _python_on(prober: Prober, day: date) -> str | None:
    """None where the failing environment's own was in use by then."""
    pythons = prober.context.catalog.pythons(f"<={lock_of(prober.side).minor}.99")
    in_use = [python for python in pythons if python.released <= str(day - WHEELS_FOLLOW)]
    chosen = (in_use or pythons[:1])[-1]
    return None if chosen is pythons[-1] else f"=={chosen.minor}.*"


def _on_the_python_before(prober: Prober, probes: dict[date, Probe]) -> list[Probe]:
    """The last thing to try: the same packages, one Python earlier."""
    older = prober.context.catalog.pythons(f"<{lock_of(prober.side).minor}")
    if not older or _first_passing(list(probes.values())):
        return []
    spec = installing(prober.side, [], as_of(failing_day(prober), ""), f"=={older[-1].minor}.*")
    return prober.run([prober.trial(spec, f"on Python {older[-1].minor}")])


def _named(probe: Probe) -> str:
    versions = probe.result.steps[probe.trial.focus].versions
    return one_line(", ".join(f"{name} {version}" for name, version in versions.items()), 160)
