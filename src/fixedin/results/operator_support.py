"""What the operator table shows of one operator: since when a runtime supports it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, takewhile

from fixedin.results.operators import OperatorTable, OpResult, RuntimeRelease


class SupportLevel(StrEnum):
    FULL = "full"
    PARTLY = "partly"
    NONE = "none"
    UNKNOWN = "unknown"

    @classmethod
    def of(cls, counts: Counter[OpResult]) -> SupportLevel:
        fails = any(result.is_failure for result in counts)
        if counts[OpResult.PASS]:
            return cls.PARTLY if fails or counts[OpResult.FLAKY] else cls.FULL
        return cls.NONE if fails else cls.UNKNOWN


@dataclass(frozen=True)
class Stretch:
    """Neighbouring columns in which an operator's tests end alike."""

    versions: tuple[str, ...]
    counts: Counter[OpResult]

    @property
    def level(self) -> SupportLevel:
        return SupportLevel.of(self.counts)


@dataclass(frozen=True)
class Support:
    package: str
    stretches: tuple[Stretch, ...]
    since: str | None  # from there on, each test passes that the newest release can be tried on
    partly_since: str | None  # from there on, some test passes
    may_be_older: bool  # than the first of those two: the column before it shows no failure

    @property
    def level(self) -> SupportLevel:
        """That of the newest release."""
        return self.stretches[-1].level


def support_of(table: OperatorTable, op: str, package: str) -> Support:
    tests, columns = table.own_tests(op), table.columns[package]
    stretches = []
    for counts, alike in groupby(columns, lambda release: release.counts(tests)):
        stretches.append(Stretch(tuple(release.version for release in alike), counts))
    passing = [test for test in tests if columns[-1].results.get(test) is OpResult.PASS]

    def passes_all(release: RuntimeRelease) -> bool:
        is_full = SupportLevel.of(release.counts(tests)) is SupportLevel.FULL
        return is_full and all(release.results.get(test) is OpResult.PASS for test in passing)

    full = _newest_with(passes_all, columns)
    partial = _newest_with(lambda release: OpResult.PASS in release.counts(tests), columns)
    earlier = columns[: len(columns) - len(full or partial)]
    fails_earlier = bool(earlier) and any(one.is_failure for one in earlier[-1].counts(tests))
    return Support(
        package,
        tuple(stretches),
        since=full[-1] if full else None,
        partly_since=partial[-1] if partial else None,
        may_be_older=bool(partial) and not fails_earlier,
    )


def _newest_with(
    holds: Callable[[RuntimeRelease], bool], columns: Sequence[RuntimeRelease]
) -> list[str]:
    """Returns the versions, the newest first, until one of which it does not hold."""
    return [release.version for release in takewhile(holds, reversed(columns))]
