"""The table of the ONNX standard's operator tests on each release, as data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

from packaging.version import Version

from fixedin.models.guest.lines import EXPANDED


class OpResult(StrEnum):
    """How one test ended on one release."""

    PASS = "pass"
    WRONG = "wrong"
    ERROR = "error"
    CRASH = "crash"
    HANG = "hang"
    REFUSED = "refused"
    UNTRIED = "untried"
    UNCHECKED = "unchecked"
    FLAKY = "flaky"

    @property
    def is_failure(self) -> bool:
        """Whether it counts against the operator."""
        return self in (OpResult.WRONG, OpResult.ERROR, OpResult.CRASH, OpResult.HANG)

    @property
    def ends_a_pass(self) -> bool:
        """Whether it is a regression after a pass. To drop an old opset is one too."""
        return self.is_failure or self is OpResult.REFUSED


@dataclass(frozen=True)
class RuntimeRelease:
    """One column. A test that it lacks was not run on it."""

    package: str
    version: str
    date: str | None = None
    python: str = ""
    where: str = ""
    results: Mapping[str, OpResult] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> tuple[str, str]:
        return self.package, self.version

    def counts(self, tests: Iterable[str]) -> Counter[OpResult]:
        return Counter(self.results[test] for test in tests if test in self.results)


@dataclass(frozen=True)
class Regression:
    """The claim that a test passes on one release and fails on the next, in fresh containers."""

    test: str
    op: str
    package: str
    before: str
    after: str
    result: OpResult
    reason: str
    runs: int  # of each of the two
    untested: tuple[str, ...] = ()  # releases between them that gave no steady result

    @property
    def key(self) -> tuple[str, str, str]:
        return self.test, self.package, self.after


@dataclass(frozen=True)
class Drop:
    """A test that passes in one column and fails in the next. It proposes a regression."""

    test: str
    passing: RuntimeRelease
    failing: RuntimeRelease

    def holds(self, found: Regression) -> bool:
        if (found.test, found.package) != (self.test, self.failing.package):
            return False
        starts_inside = Version(self.passing.version) <= Version(found.before)
        return starts_inside and Version(found.after) <= Version(self.failing.version)


@dataclass(frozen=True)
class OperatorTable:
    onnx: str  # the release whose tests these are
    operators: Mapping[str, str] = field(default_factory=dict)  # of each test
    releases: tuple[RuntimeRelease, ...] = ()  # by package, oldest first
    regressions: tuple[Regression, ...] = ()

    @cached_property
    def columns(self) -> dict[str, list[RuntimeRelease]]:
        by_package: dict[str, list[RuntimeRelease]] = {}
        for release in self.releases:
            by_package.setdefault(release.package, []).append(release)
        return by_package

    @cached_property
    def tests(self) -> dict[str, list[str]]:
        """Holds each operator's tests, with the operators in alphabetical order."""
        ops = sorted(set(self.operators.values()), key=str.lower)
        by_op: dict[str, list[str]] = {op: [] for op in ops}
        for test, op in sorted(self.operators.items()):
            by_op[op].append(test)
        return by_op

    def own_tests(self, op: str) -> list[str]:
        """An expanded test runs other operators, so it does not show support for this one."""
        return [test for test in self.tests.get(op, ()) if EXPANDED not in test]

    def release(self, package: str, version: str) -> RuntimeRelease | None:
        return next((one for one in self.releases if one.key == (package, version)), None)

    def drops(self, test: str, package: str) -> Iterator[Drop]:
        """A test that is flaky on one release may pass by luck on another, many times in a row."""
        ran = [release for release in self.columns.get(package, ()) if test in release.results]
        is_flaky = any(release.results[test] is OpResult.FLAKY for release in ran)
        for older, newer in pairwise(ran):
            now = newer.results[test]
            if is_flaky and now in (OpResult.WRONG, OpResult.CRASH):
                continue
            if older.results[test] is OpResult.PASS and now.ends_a_pass:
                yield Drop(test, older, newer)

    def drop_of(self, found: Regression) -> Drop | None:
        drops = self.drops(found.test, found.package)
        return next((drop for drop in drops if drop.holds(found)), None)

    def passes_again(self, found: Regression) -> str | None:
        """Returns the first later column in which the test passes."""
        for release in self.columns[found.package]:
            is_later = Version(release.version) > Version(found.after)
            if is_later and release.results.get(found.test) is OpResult.PASS:
                return release.version
        return None

    def with_results(
        self, releases: Iterable[RuntimeRelease], regressions: Iterable[Regression] = ()
    ) -> OperatorTable:
        """New results replace old ones. A regression stays only while the columns bear it out."""
        by_key = {release.key: release for release in self.releases}
        for new in releases:
            old = by_key.get(new.key, new)
            by_key[new.key] = replace(new, results={**old.results, **new.results})
        ordered = sorted(by_key.values(), key=lambda one: (one.package, Version(one.version)))
        table = replace(self, releases=tuple(ordered))
        kept = {}
        for found in (*self.regressions, *regressions):
            if drop := table.drop_of(found):
                kept[found.package, Version(drop.failing.version), found.op, found.test] = found
        return replace(table, regressions=tuple(kept[key] for key in sorted(kept)))

    def of_operators(self, ops: Collection[str]) -> OperatorTable:
        operators = {test: op for test, op in self.operators.items() if op in ops}
        regressions = tuple(found for found in self.regressions if found.op in ops)
        return replace(self, operators=operators, regressions=regressions)
