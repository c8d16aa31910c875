"""Searching releases by what the script prints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from fixedin.commands.bisect.runs import RangeRuns, Walked
from fixedin.model import Comparison
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.output_difference import are_alike, difference
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Group, ReleaseResult
from fixedin.search.walk import SearchInput
from fixedin.text import clipped

_SHOWN_OUTPUT = 4000  # characters
_MOST_PAIRS_TRIED = 3


def walk_by_output(runs: RangeRuns, given: SearchInput, comparison: Comparison) -> Walked:
    first, result = runs.first_that_runs(given.hints)
    if result.verdict is Verdict.FLAKY:
        note = (
            f"Nothing was compared, since on {runs.versions[first]} {result.reason}. "
            "Seed what is random, print less, or allow for it with --rtol or --atol."
        )
        return Walked({first: result}, [note])
    given = replace(given, regroup=lambda results: _grouped(results, comparison))
    results = runs.walk(given)
    probes = [ReleaseResult(runs.versions[number], results[number]) for number in results]
    printing = [probe for probe in probes if probe.result.group is not None]
    return Walked(results, _notes(printing, comparison), _groups(printing))


def differing_outputs(runs: RangeRuns, passing: Sequence[ReleaseResult]) -> str | None:
    """For a plain bisect in which nothing failed: a note, if releases steadily print otherwise."""
    exact = Comparison("output")
    printed = [(probe.version, comparable(probe.result.output or "")) for probe in passing]
    pairs = [(one[0], other[0]) for one, other in pairwise(printed) if one[1] != other[1]]
    for pair in pairs[:_MOST_PAIRS_TRIED]:
        trials = [replace(runs.trial_at(version), comparison=exact) for version in pair]
        before, after = (result.output for result in runs.prober.results(trials))
        if before is not None and after is not None and before != after:
            return (
                f"Nothing fails, but the output differs between {pair[0]} and {pair[1]}, at "
                f"{difference(before, after, exact)}. To find each change, use --compare output."
            )
    return None


def _grouped(results: Mapping[int, Result], comparison: Comparison) -> dict[int, Result]:
    """Each release is held against its group's first, so small changes cannot add up unseen."""
    grouped = dict(results)
    leaders: list[str] = []
    for number, result in results.items():
        if result.output is not None:
            if not leaders or not are_alike(leaders[-1], result.output, comparison):
                leaders.append(result.output)
            grouped[number] = replace(result, group=len(leaders) - 1)
    return grouped


def _groups(printing: list[ReleaseResult]) -> tuple[Group, ...]:
    groups = []
    for _, members in groupby(printing, lambda probe: probe.result.group):
        probes = list(members)
        output = clipped(probes[0].result.output or "", _SHOWN_OUTPUT)
        groups.append(Group(probes[0].version, probes[-1].version, output))
    return tuple(groups)


def _notes(printing: list[ReleaseResult], comparison: Comparison) -> list[str]:
    notes = []
    if printing and not any(probe.result.output for probe in printing):
        notes.append("The script prints nothing, so there was nothing to compare.")
    for before, after in pairwise(printing):
        was, now = before.result.output or "", after.result.output or ""
        if before.result.group == after.result.group:
            if was != now:
                notes.append("Within a group, some numbers differ by less than the tolerance.")
        elif are_alike(was, now, comparison):
            notes.append(
                f"{after.version} is within the tolerance of {before.version}. It is where small "
                "changes since the start of the group add up to more."
            )
        elif was.replace(before.version, after.version) == now:
            notes.append("The script seems to print the release's number. If so, remove that.")
    return list(dict.fromkeys(notes))
