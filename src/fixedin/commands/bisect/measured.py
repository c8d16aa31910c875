"""Searching releases by the script's time or memory.

Each release is measured in turn with a reference, which shows where to look. A boundary then
rests on its own two sides, measured in turn with each other.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from fixedin.commands.bisect.runs import RangeRuns, Walked
from fixedin.model import Comparison, Trial
from fixedin.oracles.measures import SHORTEST_SECONDS, change_in_words
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result, Verdict
from fixedin.running.references import FailedWhileMeasured, in_turns
from fixedin.search.measuring import Gap, PairedMeasurement
from fixedin.search.walk import SearchInput

_ALL_RUN_UP_TO = 32  # releases: a slow one can hide between two of equal speed


def walk_by_value(runs: RangeRuns, given: SearchInput, comparison: Comparison) -> Walked:
    measurements = Measurements(runs, comparison)
    count = len(runs.versions)
    hints = range(count) if count <= _ALL_RUN_UP_TO else given.hints
    given = replace(given, hints=hints, regroup=measurements.grouped)
    results = measurements.judged(runs.walk(given, measurements.run))
    return Walked(results, measurements.notes(results))


class Measurements:
    """Releases are known by their position in the range."""

    def __init__(self, runs: RangeRuns, comparison: Comparison) -> None:
        self._runs = runs
        self._comparison = comparison
        self._numbers: dict[Trial, int] = {}
        self._values: dict[int, list[float]] = {}
        self._levels: dict[int, float] = {}  # against the first reference
        self._reference: int | None = None
        self._turns: dict[tuple[int, int], PairedMeasurement | None] = {}
        self._failures: dict[int, str] = {}

    def run(self, numbers: Sequence[int]) -> list[Result]:
        results = self._runs.run(numbers)
        for number, result in zip(numbers, results, strict=True):
            if result.verdict is Verdict.PASS:
                self._place(number)
        return results

    def grouped(self, results: Mapping[int, Result]) -> dict[int, Result]:
        groups = None
        while groups is None or groups.keys() & self._failures.keys():
            groups = self._groups([number for number in results if self._is_sound(number)])
        grouped = dict(results)
        for number, group in groups.items():
            values = self._values.get(number, [])
            grouped[number] = replace(
                results[number],
                cached=False,
                counts={Verdict.PASS.value: len(values) or 1},
                value=min(values, default=None),
                group=group,
            )
        for number, reason in self._failures.items():
            flaky = replace(results[number], verdict=Verdict.FLAKY, reason=reason)
            grouped[number] = replace(flaky, value=None, group=None)
        return grouped

    def judged(self, results: Mapping[int, Result]) -> dict[int, Result]:
        """A group is the bug if the boundaries put it a factor or more above the best group."""
        values = {number: result.value for number, result in results.items() if result.value}
        heights = dict.fromkeys(list(values)[:1], 1.0)
        for before, after in pairwise(values):
            is_boundary = results[before].group != results[after].group
            heights[after] = heights[before] * (
                values[after] / values[before] if is_boundary else 1
            )
        judged = dict(results)
        for number, height in heights.items():
            best = min(heights, key=lambda other: (heights[other], values[other]))
            if height / heights[best] >= self._comparison.factor - 1e-9:
                change = change_in_words(values[best], values[number], self._comparison)
                judged[number] = replace(
                    results[number],
                    verdict=Verdict.BUG,
                    reason=f"against {self._runs.versions[best]}: {change}",
                    counts={Verdict.BUG.value: len(self._values[number])},
                )
        return judged

    def notes(self, results: Mapping[int, Result]) -> list[str]:
        versions, comparison = self._runs.versions, self._comparison
        values = {number: result.value for number, result in results.items() if result.value}
        notes = []
        for pair in pairwise(values):
            turns = self._turns.get(pair) or self._turns.get(pair[::-1])
            if turns and turns.gap is Gap.NOISE:
                notes.append(
                    f"{versions[pair[0]]} and {versions[pair[1]]} were too noisy to tell apart in "
                    f"{turns.rounds} rounds. Try a quieter machine, or a longer script."
                )
        for _, members in groupby(values, lambda number: results[number].group):
            by_value = sorted(members, key=values.__getitem__)
            first, last = sorted([by_value[0], by_value[-1]])
            if self._differ(first, last):
                change = change_in_words(values[first], values[last], comparison)
                notes.append(
                    f"From {versions[first]} to {versions[last]} it goes {change}, in steps that "
                    f"are each under {comparison.factor:g} times. A lower --factor finds them."
                )
        if comparison.kind == "time" and SHORTEST_SECONDS in values.values():
            notes.append(
                f"The script can take under {SHORTEST_SECONDS} s, which counts as "
                f"{SHORTEST_SECONDS} s. Loop its work to compare such times."
            )
        return notes

    def _place(self, number: int) -> None:
        if self._reference is None or self._reference in self._failures:
            self._reference = number
            self._levels[number] = 1
            return
        turns = self._in_turns(self._reference, number)
        self._levels[number] = self._levels[self._reference] * (turns.ratio if turns else 1)
        if turns and turns.gap is Gap.LESS:
            self._reference = number  # the reference runs most often, so let it be a quick one

    def _groups(self, numbers: list[int]) -> dict[int, int]:
        groups = dict.fromkeys(numbers[:1], 0)
        for before, after in pairwise(numbers):
            groups[after] = groups[before] + self._differ(before, after)
        return groups

    def _differ(self, one: int, other: int) -> bool:
        factor = self._comparison.factor
        if one == other or self._look_alike(one, other):
            return False
        turns = self._in_turns(one, other)
        if turns is None or turns.gap not in (Gap.MORE, Gap.LESS):
            return False
        # A single quick run of the slower one, at any time, shows that it was only unlucky.
        return _spread(min(self._values[one]), min(self._values[other])) >= factor

    def _look_alike(self, one: int, other: int) -> bool:
        """By their own values too, or a slow spell of the machine would stay in the chart."""
        if one not in self._values or other not in self._values:
            return False
        by_level = _spread(self._levels[one], self._levels[other])
        by_value = _spread(min(self._values[one]), min(self._values[other]))
        return max(by_level, by_value) < math.sqrt(self._comparison.factor)

    def _is_sound(self, number: int) -> bool:
        return number in self._levels and number not in self._failures

    def _in_turns(self, first: int, second: int) -> PairedMeasurement | None:
        """In either order, if the two have met before. None if one of them failed."""
        for pair in ((first, second), (second, first)):
            if pair in self._turns:
                return self._turns[pair]
        trials = self._runs.trial(first), self._runs.trial(second)
        self._numbers |= zip(trials, (first, second), strict=True)
        try:
            turns = in_turns(self._measure, trials[0], trials[1], self._runs.prober.repeat)
        except FailedWhileMeasured as failure:
            self._failures[self._numbers[failure.trial]] = failure.reason
            turns = None
        self._turns[first, second] = turns
        return turns

    def _measure(self, trial: Trial) -> Judgement:
        judgement = self._runs.prober.measure(trial)
        if judgement.value is not None:
            self._values.setdefault(self._numbers[trial], []).append(judgement.value)
        return judgement


def _spread(one: float, other: float) -> float:
    return max(one, other) / min(one, other)
