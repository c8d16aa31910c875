"""Bisecting a test suite: first which tests change at all, then where."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fixedin.commands.bisect_search import Search
from fixedin.commands.comparing import run_or_fail
from fixedin.commands.suite_runs import (
    TestsInteract,
    changed_tests,
    failing_in,
    failing_in_both,
    left_out_note,
    narrowly_if_sound,
    passing_in,
)
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Bisection
from fixedin.running.context import Context
from fixedin.search.ordered import next_probes
from fixedin.suites import WHOLE_RUN


@dataclass(frozen=True)
class _Focus:
    watched: list[str]
    hints: tuple[str, ...]  # releases on which they fail, and pass
    never_pass: list[str]


def bisect_suite(search: Search, answer: Callable[[Search], Bisection]) -> Bisection:
    def attempt(context: Context, narrowly: bool) -> Bisection:
        begun = replace(search, context=context)
        focus = _focus(begun, narrowly)
        narrowly = narrowly and bool(focus.hints)
        request = replace(search.request, watched=tuple(focus.watched), runs_only_those=narrowly)
        span = replace(search.span, hints=focus.hints)
        return _with_tests(begun, answer(replace(begun, request=request, span=span)), focus)

    return narrowly_if_sound(search.context, attempt)


def _run(search: Search, versions: Sequence[str], only: Sequence[str] = ()) -> list[Result]:
    request = replace(search.request, watched=tuple(only), runs_only_those=True)
    trials = [search.span.trial(request.trial, version) for version in versions]
    return run_or_fail(search.context.runs, trials)


def _focus(search: Search, narrowly: bool) -> _Focus:
    """The tests of the first failing run that pass on another release."""
    versions, signature = search.span.versions, search.request.case.signature
    never_pass: list[str] = []
    most_passing: list[str] = []
    for place in _scanning_order(search):
        (result,) = _run(search, [versions[place]])
        if result.tests is None and result.verdict is Verdict.PASS:
            break  # the command is no suite
        if result.tests and len(result.tests.passed) > len(most_passing):
            most_passing = sorted(result.tests.passed)
        failing = [test for test in failing_in(result, signature) if test not in never_pass]
        if not failing:
            continue
        # An old release that cannot even be imported says nothing of the bug.
        has_started = bool(signature) or any("::" in test for test in failing)
        others = [
            other for other in _outwards(place, len(versions)) if has_started or other < place
        ]
        only = failing if narrowly and WHOLE_RUN not in failing else ()
        alone, *results = _run(search, [versions[other] for other in (place, *others)], only)
        if only and passing_in(alone, failing):
            raise TestsInteract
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
    return _Focus(most_passing if never_pass else [], (), never_pass)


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


def _with_tests(search: Search, found: Bisection, focus: _Focus) -> Bisection:
    """Each boundary with the tests that change at it, by the whole command."""
    boundaries = []
    notes = [] if found.boundaries else left_out_note(focus.never_pass, "wherever they ran")
    for boundary in found.boundaries:
        before, after = _run(search, [boundary.before, boundary.after])
        tests = sorted([*changed_tests(before, after), *changed_tests(after, before)])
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
