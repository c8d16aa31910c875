"""All that is known of one case over one package's releases, and what follows from it.

Every boundary and pin that the lab shows comes from here.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from packaging.version import Version

from fixedin import names
from fixedin.model import Comparison, Release
from fixedin.oracles.measures import change_in_words
from fixedin.oracles.output_difference import difference
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Bisection, Conclusion, ReleaseResult
from fixedin.results.boundary import Boundary
from fixedin.search import ordered
from fixedin.search.confirming import runs_so_far
from fixedin.search.pins import pin_for

K = TypeVar("K")
V = TypeVar("V")
Pair = tuple[str, str]

# Where two results for one release differ, the later one here counts: a pass hides no failure.
_SEVERITY = (
    *(Verdict.NOT_APPLICABLE, Verdict.ERROR, Verdict.UNAVAILABLE),
    *(Verdict.PASS, Verdict.OTHER, Verdict.BUG, Verdict.FLAKY),
)


def severity(result: Result) -> tuple[int, int, str]:
    """A total order, so that no answer depends on which result came first."""
    plain = replace(result, cached=False, seconds=0, failures=(), excuse=None, output=None)
    return _SEVERITY.index(result.verdict), runs_so_far(result), repr(plain)


@dataclass(frozen=True)
class Knowledge:
    package: str
    listed: Mapping[str, Release]  # every release that some source lists, by version
    results: Mapping[str, Result]
    neighbours: frozenset[Pair] = frozenset()  # releases that have no other between them
    with_causes: Mapping[Pair, Boundary] = field(default_factory=dict)
    also_failing: frozenset[str] = frozenset()  # seen to fail elsewhere; no pin admits them
    comparison: Comparison | None = None  # then it is one search's alone, and joins no other

    @classmethod
    def of(cls, found: Bisection) -> Knowledge:
        listed = {release.version: release for release in found.releases}
        return cls(
            package=found.package,
            listed=listed,
            results={probe.version: probe.result for probe in found.probes},
            neighbours=frozenset(pairwise(listed)) - frozenset(found.gaps),
            with_causes={
                (boundary.before, boundary.after): boundary
                for boundary in found.boundaries
                if boundary.cause
            },
            comparison=found.comparison,
        )

    @classmethod
    def joined(cls, sources: Sequence[Knowledge]) -> Knowledge:
        """The same in any order."""
        listed: dict[str, list[Release]] = {}
        results: dict[str, list[Result]] = {}
        with_causes: dict[Pair, list[Boundary]] = {}
        for source in sources:
            _gather(listed, source.listed)
            _gather(results, source.results)
            _gather(with_causes, source.with_causes)
        if any(map(_shows_dates_came_back, results.values())):
            results = _only_dated(results)
        if sources[0].package == "python":
            # 3.12 stands for its last patch, and would sort before the first.
            for minor in {names.minor_of(version) for version in listed if names.is_patch(version)}:
                listed.pop(minor, None)
                results.pop(minor, None)
        return cls(
            package=min(source.package for source in sources),
            listed={version: max(seen, key=_detail) for version, seen in listed.items()},
            results={version: _most_severe(seen) for version, seen in results.items()},
            neighbours=frozenset().union(*(source.neighbours for source in sources)),
            with_causes={pair: max(seen, key=repr) for pair, seen in with_causes.items()},
            also_failing=frozenset().union(*(source.also_failing for source in sources)),
        )

    def overruled_by(self, newer: Knowledge) -> Knowledge:
        """Both, with the newer one's results wherever it saw one."""
        both = Knowledge.joined([self, newer])
        results = dict(both.results)
        for version, result in newer.results.items():
            old = self.results.get(version)
            stays_flaky = old and old.verdict is Verdict.FLAKY and old.locks == result.locks
            if result.verdict.observed and not stays_flaky:
                results[version] = result
        return replace(both, results=results, with_causes={**both.with_causes, **newer.with_causes})

    @cached_property
    def releases(self) -> tuple[Release, ...]:
        return tuple(self.listed[version] for version in sorted(self.listed, key=_in_order))

    @cached_property
    def probes(self) -> tuple[ReleaseResult, ...]:
        run = (release.version for release in self.releases if release.version in self.results)
        return tuple(ReleaseResult(version, self.results[version]) for version in run)

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        """By position in `releases`."""
        return {
            number: self.results[release.version].verdict
            for number, release in enumerate(self.releases)
            if release.version in self.results
        }

    @cached_property
    def gaps(self) -> tuple[Pair, ...]:
        pairs = pairwise(release.version for release in self.releases)
        return tuple(pair for pair in pairs if pair not in self.neighbours)

    @cached_property
    def boundaries(self) -> tuple[Boundary, ...]:
        groups = {}
        for number in self.verdicts:
            if (group := self.results[self.releases[number].version].group) is not None:
                groups[number] = group
        return tuple(self._boundary(*pair) for pair in ordered.boundaries(self.verdicts, groups))

    @property
    def compares_output(self) -> bool:
        return self.comparison is not None and not self.comparison.is_measured

    @property
    def outcome(self) -> Conclusion:
        decided = [verdict for verdict in self.verdicts.values() if verdict.decisive]
        if self.compares_output and len(decided) > 1:
            return "changed" if self.boundaries else "unchanged"
        if Verdict.BUG not in decided:
            return "not-reproduced"
        return "fixed" if decided[-1] is Verdict.PASS else "not-fixed"

    @cached_property
    def failing(self) -> frozenset[str]:
        own = (version for version, result in self.results.items() if result.verdict.failed)
        return self.also_failing.union(own)

    @cached_property
    def pin(self) -> str | None:
        """The newest passing stretch, unless it is another package that decides."""
        if not self.boundaries or not follows(self.boundaries[-1], self.package):
            return None
        versions = [release.version for release in self.releases]
        adjacent = self.neighbours.intersection(pairwise(versions))
        passing = self.versions_with(Verdict.PASS)
        return pin_for(passing, self.failing, adjacent, of_python=self.package == "python")

    def versions_with(self, verdict: Verdict) -> list[str]:
        return [probe.version for probe in self.probes if probe.result.verdict is verdict]

    def concluded(self, about: Bisection) -> Bisection:
        """The bisection with what is known here, and what follows from it."""
        return replace(
            about,
            outcome=self.outcome,
            pin=self.pin,
            boundaries=self.boundaries,
            probes=self.probes,
            releases=self.releases,
            gaps=self.gaps,
            pythons_without_fix=about.pythons_without_fix if about.pin == self.pin else (),
        )

    def _boundary(self, first: int, last: int) -> Boundary:
        span = self.releases[first : last + 1]
        versions = [release.version for release in span]
        before, after = self.results[versions[0]], self.results[versions[-1]]
        is_better = after.verdict is Verdict.PASS
        if before.value and after.value and self.comparison:
            is_better = after.value < before.value
        found = Boundary(
            package=self.package,
            change="changed" if self.compares_output else "fixed" if is_better else "regressed",
            before=versions[0],
            after=versions[-1],
            untested=tuple(versions[1:-1]),
            control="Its dependencies were not ruled out",
            differences=_differences(before.versions, after.versions),
            backport=is_backport(span[0], span[-1]),
            gap=not self.neighbours.issuperset(pairwise(versions)),
            runs=(max(1, runs_so_far(before)), max(1, runs_so_far(after))),
            difference=_difference(before, after, self.comparison),
        )
        known = self.with_causes.get((found.before, found.after))
        if known is None or known.change != found.change:
            return found
        return replace(
            found,
            untested=tuple(sorted({*found.untested, *known.untested}, key=_in_order)),
            cause=known.cause,
            control=known.control,
            differences=known.differences,
            finding=known.finding,
            gap=known.gap,
            difference=known.difference,
        )


def follows(boundary: Boundary, package: str) -> bool:
    """False only where runs showed that other packages make the difference."""
    return not boundary.cause or names.library(package) in map(names.library, boundary.cause)


def is_backport(before: Release, after: Release) -> bool:
    return bool(before.date and after.date and after.date < before.date)


def joined_bisections(bisections: Iterable[Bisection]) -> Bisection:
    """One answer for several searches of one question, the same in any order."""
    searches = sorted(bisections, key=lambda found: (len(found.probes), repr(found)))
    if searches[-1].comparison or all(found == searches[0] for found in searches):
        return searches[-1]
    known = Knowledge.joined([Knowledge.of(found) for found in searches])
    return known.concluded(replace(searches[-1], remarks=(), today=()))


def _shows_dates_came_back(results: list[Result]) -> bool:
    """Whether one environment was locked both without upload times and with them."""
    undated: set[tuple[str, ...]] = set()
    dated: set[tuple[str, ...]] = set()
    for result in results:
        lock_files = tuple(step.lock_file for step in result.steps)
        (undated if result.is_undated else dated).add(lock_files)
    return bool(undated & dated)


def _only_dated(results: dict[str, list[Result]]) -> dict[str, list[Result]]:
    kept = {}
    for version, seen in results.items():
        if dated := [result for result in seen if not result.is_undated]:
            kept[version] = dated
    return kept


def _most_severe(results: list[Result]) -> Result:
    return max(results, key=severity) if len(results) > 1 else results[0]  # `severity` is slow


def _in_order(version: str) -> tuple[Version, str]:
    return Version(version), version


def _detail(release: Release) -> tuple[str, bool]:
    return release.date or "", release.yanked


def _gather(groups: dict[K, list[V]], values: Mapping[K, V]) -> None:
    for key, value in values.items():
        groups.setdefault(key, []).append(value)


def _difference(before: Result, after: Result, comparison: Comparison | None) -> str:
    if comparison and before.value and after.value:
        return change_in_words(before.value, after.value, comparison)
    if comparison and before.output is not None and after.output is not None:
        return difference(before.output, after.output, comparison)
    return ""


def _differences(
    was: Mapping[str, str], now: Mapping[str, str]
) -> dict[str, tuple[str | None, str | None]]:
    changed = (name for name in sorted({*was, *now}) if was.get(name) != now.get(name))
    return {name: (was.get(name), now.get(name)) for name in changed}
