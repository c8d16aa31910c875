"""From a test that fails in the next column to the exact release, run in fresh containers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from fixedin.commands.operators.suite import OperatorSuite, op_result
from fixedin.model import Trial
from fixedin.outcomes import Verdict
from fixedin.probing.prober import Probe, Prober
from fixedin.results.operators import Drop, OperatorTable, OpResult, Regression, RuntimeRelease
from fixedin.running.context import Context
from fixedin.search.confirming import FEW_RUNS
from fixedin.search.ordered import boundaries, next_probes
from fixedin.text import counted


class DropSearch:
    """Its releases are numbered from the passing column to the failing one."""

    def __init__(self, context: Context, suite: OperatorSuite, drop: Drop) -> None:
        self._suite = suite
        self.drop = drop
        self.package = drop.failing.package
        oldest, newest = drop.passing.version, drop.failing.version
        between = []
        for release in context.catalog.releases(self.package, None, "--sweep"):
            version = Version(release.version)
            if Version(oldest) < version < Version(newest) and not version.is_prerelease:
                between.append(release.version)
        self.versions = [oldest, *between, newest]
        self.probes: dict[int, Probe] = {}

    @property
    def wanted(self) -> list[int]:
        """Returns the releases to run next: both ends, then those between."""
        if not self.probes:
            return [0, len(self.versions) - 1]
        if self.disputed:
            return []
        return next_probes(len(self.versions), self._verdicts, 1)

    @property
    def sides(self) -> tuple[int, ...]:
        """Returns the last release that passes, and the first that fails after it."""
        return () if self.disputed else boundaries(self._verdicts)[-1]

    @property
    def disputed(self) -> list[tuple[RuntimeRelease, Probe]]:
        """Returns the columns whose result a fresh container did not repeat."""
        last = len(self.versions) - 1
        ends = ((0, self.drop.passing, Verdict.PASS), (last, self.drop.failing, Verdict.BUG))
        verdicts = self._verdicts
        return [(one, self.probes[place]) for place, one, was in ends if verdicts[place] is not was]

    def trial(self, number: int) -> Trial:
        return self._suite.trial(self.drop.test, self.package, self.versions[number])

    def regression(self) -> Regression:
        before, after = self.sides
        failed = self.probes[after].result
        return Regression(
            self.drop.test,
            self._suite.operators[self.drop.test],
            self.package,
            self.versions[before],
            self.versions[after],
            op_result(failed),
            failed.reason,
            runs=FEW_RUNS,
            untested=tuple(self.versions[before + 1 : after]),
        )

    @property
    def _verdicts(self) -> dict[int, Verdict]:
        return {number: _verdict(probe) for number, probe in self.probes.items()}


def with_regressions(
    context: Context, suite: OperatorSuite, table: OperatorTable, drops: Sequence[Drop]
) -> OperatorTable:
    """Each drop becomes a regression, or its column's result becomes flaky."""
    searches = [DropSearch(context, suite, drop) for drop in drops]
    with context.monitor.task(f"narrowing and confirming {counted(len(drops), 'regression')}"):
        _search(Prober(context), searches)
    found, flaky = [], []
    for search in searches:
        if not search.disputed:
            found.append(search.regression())
        for column, probe in search.disputed:
            if probe.result.verdict.observed:
                flaky.append(replace(column, results={search.drop.test: OpResult.FLAKY}))
            else:
                context.monitor.warn(
                    f"{' '.join(column.key)} cannot run here, so a regression beside it was not "
                    f"confirmed: {probe.result.reason}"
                )
    return table.with_results(flaky, found)


def _search(prober: Prober, searches: Sequence[DropSearch]) -> None:
    """All searches take each step together, so that their containers share the machine.

    A side that varies when it is confirmed sends its search on to other releases.
    """
    confirmed: set[tuple[DropSearch, int]] = set()
    while True:
        places = [(search, number) for search in searches for number in search.wanted]
        if places:
            probes = prober.probe([search.trial(number) for search, number in places])
        else:
            sides = [(search, number) for search in searches for number in search.sides]
            places = [side for side in sides if side not in confirmed]
            if not places:
                return
            confirmed.update(places)
            probes = prober.confirm([search.probes[number] for search, number in places], FEW_RUNS)
        for (search, number), probe in zip(places, probes, strict=True):
            search.probes[number] = probe


def _verdict(probe: Probe) -> Verdict:
    """Any other result is stepped around, as a release that cannot be installed is."""
    result = op_result(probe.result)
    if result is OpResult.PASS:
        return Verdict.PASS
    return Verdict.BUG if result.ends_a_pass else Verdict.UNAVAILABLE
