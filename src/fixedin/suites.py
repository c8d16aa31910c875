"""A test suite's tests, as plain immutable data. A test is known by its pytest node id."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from fixedin.needs import UnmetNeeds

WHOLE_RUN = ""  # stands for every test, where none could start


@dataclass(frozen=True)
class Selection:
    """How a search runs a suite: on past any failure, and perhaps only some of its tests."""

    only: tuple[str, ...] = ()


@dataclass(frozen=True)
class FailedTest:
    test: str  # or a file, if that could not be collected
    error: str
    output: str = ""
    unmet: UnmetNeeds = None


@dataclass(frozen=True)
class SuiteRun:
    passed: frozenset[str] = frozenset()
    failed: tuple[FailedTest, ...] = ()
    skipped: int = 0

    @property
    def failing(self) -> list[str]:
        return [failure.test for failure in self.failed]

    def passing_among(self, failing: Iterable[str]) -> list[str]:
        """The tests that pass here, of those that fail elsewhere. A file stands for its tests."""
        wanted = set(failing)
        return sorted(test for test in self.passed if not wanted.isdisjoint(places_of(test)))

    def failures_of(self, tests: Iterable[str]) -> list[FailedTest]:
        places = {place for test in tests for place in places_of(test)}
        return [failure for failure in self.failed if failure.test in places]

    def failures_inside(self, place: str) -> list[FailedTest]:
        return [failure for failure in self.failed if place in places_of(failure.test)]


def places_of(test: str) -> list[str]:
    """The test, and each class, file and folder that it is in."""
    file, *inside = test.split("::")
    parts = file.split("/")
    folders = ["/".join(parts[:end]) for end in range(len(parts))]
    return [*folders, *("::".join([file, *inside[:end]]) for end in range(len(inside) + 1))]


def in_common(runs: list[SuiteRun]) -> SuiteRun:
    """Of repeated runs: what passed every time, and what failed every time."""
    first, *others = runs
    failing = set(first.failing).intersection(*(run.failing for run in others))
    return SuiteRun(
        passed=first.passed.intersection(*(run.passed for run in others)),
        failed=tuple(failure for failure in first.failed if failure.test in failing),
        skipped=first.skipped,
    )
