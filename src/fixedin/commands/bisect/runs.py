"""Running a case on the releases of a range, which are known by their position in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.probing.prober import Probe, Prober
from fixedin.probing.symptoms import Sighting
from fixedin.results.bisection import Group
from fixedin.search.walk import Run, SearchInput, walk


@dataclass(frozen=True)
class RangeRuns:
    prober: Prober
    versions: Sequence[str]  # oldest first
    trial_at: Callable[[str], Trial]

    def trial(self, number: int) -> Trial:
        return self.trial_at(self.versions[number])

    def walk(self, given: SearchInput, run: Run | None = None) -> dict[int, Result]:
        return walk(given, run or self.run, self._confirm, self.prober.width)

    def run(self, numbers: Sequence[int]) -> list[Result]:
        return list(map(_result_of, self.prober.probe(list(map(self.trial, numbers)))))

    def fetch_ahead(self, numbers: Sequence[int]) -> None:
        self.prober.fetch_ahead(list(map(self.trial, numbers)))

    def first_that_runs(self, hints: Sequence[int]) -> tuple[int, Result]:
        """Of the hints and the two ends, the first whose script gets to its end; else the last."""
        for number in dict.fromkeys([*hints[:1], len(self.versions) - 1, 0]):
            (result,) = self.run([number])
            if result.verdict in (Verdict.PASS, Verdict.FLAKY):
                break
        return number, result

    def _confirm(self, numbers: Sequence[int]) -> list[Result]:
        probes = self.prober.probe(list(map(self.trial, numbers)))
        return list(map(_result_of, self.prober.confirm(probes)))


def _result_of(probe: Probe) -> Result:
    """Where a flaky failure is followed, a release that shows it once has the bug."""
    return (
        replace(probe.result, verdict=Verdict.BUG)
        if probe.sighting is Sighting.SAME
        else probe.result
    )


@dataclass(frozen=True)
class Walked:
    results: dict[int, Result]  # by position in the range
    notes: list[str] = field(default_factory=list)
    groups: tuple[Group, ...] = ()
