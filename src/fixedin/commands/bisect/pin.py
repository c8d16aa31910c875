"""A suite's pin. The search watched a few tests, and the pin is for the whole command."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.probing.bounds import Bounds
from fixedin.probing.prober import Prober
from fixedin.probing.whole_command import against
from fixedin.results.knowledge import Knowledge
from fixedin.text import counted, listed, some_of


def for_the_whole_command(
    prober: Prober, known: Knowledge, trial_at: Callable[[str], Trial]
) -> tuple[Knowledge, list[str]]:
    """Keeps out of the pin each release that breaks other tests, and returns notes that say so."""
    bugs = known.versions_with(Verdict.BUG)
    if not bugs or known.pin is None:
        return known, []
    failing = trial_at(bugs[-1])
    harmful: dict[str, Sequence[str]] = {}  # by release, the tests that fail
    while known.pin and prober.criterion.tests:
        passing = known.versions_with(Verdict.PASS)
        admitted = list(SpecifierSet(known.pin).filter(passing, prereleases=True))
        # An installer takes the newest, and the one beside a fix is what the pin names.
        ends = [admitted[-1], admitted[0]] if ">" in known.pin else admitted[-1:]
        for version in dict.fromkeys(ends):
            if broken := _broken_on(prober, known, version, trial_at):
                harmful[version] = broken
        if harmful.keys().isdisjoint(ends):
            break
        known = replace(known, also_failing=known.also_failing.union(harmful))
    notes = []
    if harmful:
        versions = listed(sorted(harmful, key=Version))
        tests = sorted({test for tests in harmful.values() for test in tests})
        others = counted(len(tests), "other test")
        notes.append(f"The pin excludes {versions}, for {others} that failed: {some_of(tests)}.")
    return known, [*notes, *_outside_the_project(prober, known, failing)]


def _broken_on(
    prober: Prober, known: Knowledge, version: str, trial_at: Callable[[str], Trial]
) -> Sequence[str]:
    """The tests that fail on that release, and pass on another that the search ran."""
    ran = [probe.version for probe in known.probes if probe.result.verdict.observed]
    for other in dict.fromkeys([known.versions_with(Verdict.BUG)[-1], ran[0], *reversed(ran)]):
        whole = against(prober, trial_at(other), trial_at(version), ())
        if whole.broken or not set(whole.still_failing) - prober.lessons.flaky_tests:
            return whole.broken
    return ()


def _outside_the_project(prober: Prober, known: Knowledge, failing: Trial) -> list[str]:
    """A bisect goes past the range that a project declares."""
    admitted = list(SpecifierSet(known.pin).filter(known.listed)) if known.pin else []
    for bound in Bounds.of(prober.probe_one(failing)).known if admitted else ():
        if not any(bound.allows({known.package: version}) for version in admitted):
            return [f"The pin cannot be used while {bound}."]
    return []
