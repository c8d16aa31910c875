"""Bisecting a test suite: first which tests change at all, then where."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fixedin.commands.bisect.search import Search
from fixedin.outcomes import Result, Verdict
from fixedin.probing.criteria import WatchedTests
from fixedin.probing.failing_tests import (
    changed_tests,
    failing_in_both,
    failures_in,
    lacking_in,
    left_out_note,
    passing_in,
)
from fixedin.probing.lessons import StartAgain
from fixedin.results.bisection import Bisection
from fixedin.results.boundary import Boundary
from fixedin.search.confirming import FEW_RUNS
from fixedin.search.ordered import next_probes
from fixedin.suites import WHOLE_RUN


@dataclass(frozen=True)
class _Focus:
    watched: list[str]
    hints: tuple[str, ...]  # releases on which they fail, and pass
    never_pass: list[str]


def bisect_suite(search: Search, answer: Callable[[Search], Bisection]) -> Bisection:
    def attempt() -> Bisection:
        focus = _focus(search)
        prober = search.prober.looking_for(WatchedTests(tuple(focus.watched)))
        focused = replace(search, prober=prober, span=replace(search.span, hints=focus.hints))
        return _with_tests(focused, answer(focused), focus)

    return search.prober.until_settled(attempt)


def _run(
    search: Search, versions: Sequence[str], only: Sequence[str] = (), runs: int = 1
) -> list[Result]:
    prober = search.prober.looking_for(WatchedTests(tuple(only)))
    trials = [search.span.trial(search.request.trial, version) for version in versions]
    return prober.results(list(map(prober.as_run, trials)), runs)


def _focus(search: Search) -> _Focus:
    """The tests of the first failing run that pass on another release."""
    versions, signature = search.span.versions, search.request.case.signature
    lessons = search.prober.lessons
    never_pass: list[str] = []
    most_passing: list[str] = []
    for place in _scanning_order(search):
        (result,) = _run(search, [versions[place]])
        if result.tests is None and result.verdict is Verdict.PASS:
            break  # the command is no suite
        if result.tests and len(result.tests.passed) > len(most_passing):
            most_passing = sorted(result.tests.passed)
        left_out = {*never_pass, *lessons.flaky_tests, *(() if signature else lacking_in(result))}
        failing = [test for test in failures_in(result, signature) if test not in left_out]
        if not failing:
            continue
        # An old release that cannot even be imported says nothing of the bug.
        has_started = bool(signature) or any("::" in test for test in failing)
        others = [
            other for other in _outwards(place, len(versions)) if has_started or other < place
        ]
        only = failing if lessons.may_select and WHOLE_RUN not in failing else ()
        _check_that_they_fail(search, versions[place], failing, only)
        results = _run(search, [versions[other] for other in others], only)
        passing = {
            versions[other]: passing_in(found, failing)
            for other, found in zip(others, results, strict=True)
        }
        best = max(passing, key=lambda version: len(passing[version]), default=None)
        if best and passing[best]:
            return _Focus(passing[best], (versions[place], best), never_pass)
        if WHOLE_RUN in failing and not search.request.case.steps[-1].pytest and not most_passing:
            break
        never_pass += [test for test in failing if "::" in test]
    steady = [test for test in most_passing if test not in lessons.flaky_tests]
    return _Focus(steady if never_pass else [], (), never_pass)


def _check_that_they_fail(
    search: Search, version: str, failing: Sequence[str], only: Sequence[str]
) -> None:
    """Every time, and without the other tests too."""
    lessons = search.prober.lessons
    (alone,) = _run(search, [version], only, FEW_RUNS if WHOLE_RUN not in failing else 1)
    if only and passing_in(alone, failing):
        _run(search, [version], runs=FEW_RUNS)
    if not lessons.flaky_tests.isdisjoint(failing):
        raise StartAgain
    if only and passing_in(alone, failing):
        lessons.stop_selecting(search.context.monitor)


def _scanning_order(search: Search) -> Iterator[int]:
    versions = search.span.versions
    tried: dict[int, Verdict] = {}
    waiting = [versions.index(version) for version in search.span.reported if version in versions]
    while waiting := waiting or next_probes(len(versions), tried, 1):
        tried[waiting[0]] = Verdict.PASS
        yield waiting.pop(0)


def _outwards(place: int, size: int) -> list[int]:
    """At distances that double, the nearest first, and both ends."""
    steps = [2**power for power in range(size.bit_length() + 1)]
    places = (min(max(place + sign * step, 0), size - 1) for step in steps for sign in (-1, 1))
    return [other for other in dict.fromkeys(places) if other != place]


def _whole_sides(search: Search, boundary: Boundary) -> list[Result]:
    """A test that the search did not watch may differ by chance, so then both run again."""
    versions = [boundary.before, boundary.after]
    results = _run(search, versions)
    if _changed(search, *results) <= set(search.prober.criterion.tests):
        return results
    return _run(search, versions, runs=FEW_RUNS)


def _changed(search: Search, before: Result, after: Result) -> set[str]:
    tests = {*changed_tests(before, after), *changed_tests(after, before)}
    return tests - search.prober.lessons.flaky_tests


def _with_tests(search: Search, found: Bisection, focus: _Focus) -> Bisection:
    """Each boundary with the tests that change at it, by the whole command."""
    boundaries = []
    notes = [] if found.boundaries else left_out_note(focus.never_pass, "wherever they ran")
    for boundary in found.boundaries:
        before, after = _whole_sides(search, boundary)
        tests = sorted(_changed(search, before, after))
        boundaries.append(replace(boundary, tests=tuple(tests)))
        notes += left_out_note(
            failing_in_both(before, after), f"on {boundary.before} and {boundary.after}"
        )
    if focus.hints:  # the tests tell the bug, so no signature needs proposing
        probes = (
            replace(probe, result=replace(probe.result, failures=())) for probe in found.probes
        )
        found = replace(found, probes=tuple(probes))
    return replace(found, boundaries=tuple(boundaries), remarks=(*found.remarks, *notes))
