"""The answer of `operators`, as data, and its JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.results.layout import Json
from fixedin.results.operator_support import support_of
from fixedin.results.operators import OperatorTable, OpResult, Regression, RuntimeRelease
from fixedin.results.operators_json import REGRESSION


@dataclass(frozen=True)
class OperatorsAnswer:
    table: OperatorTable  # with only the operators that were asked for
    releases: Sequence[RuntimeRelease]  # those that were asked for
    is_of_some: bool = False  # of the operators
    ran: Sequence[RuntimeRelease] = ()
    new: Sequence[Regression] = ()  # the stored table lacked them
    folder: Path | None = None  # where the table was written

    @property
    def packages(self) -> list[str]:
        return list(dict.fromkeys(release.package for release in self.releases))

    @property
    def regressions(self) -> list[Regression]:
        """Returns the new ones, and those that first show in a release that was asked for."""
        keys = {release.key for release in self.releases}
        found = []
        for regression in self.table.regressions:
            drop = self.table.drop_of(regression)
            if regression in self.new or (drop and drop.failing.key in keys):
                found.append(regression)
        return found


def operators_json(answer: OperatorsAnswer) -> Json:
    table = answer.table
    regressions = []
    for found in answer.regressions:
        more = {"passes_again": table.passes_again(found), "new": found in answer.new}
        regressions.append(REGRESSION.write(found) | more)
    ops = table.tests if answer.is_of_some else ()
    return {
        "regressions": regressions,
        "totals": [_totals_json(table, release) for release in answer.releases],
        "operators": [_support_json(table, op, one) for op in ops for one in answer.packages],
        "ran": [{"package": one.package, "version": one.version} for one in answer.ran],
        "onnx": table.onnx,
    }


def _totals_json(table: OperatorTable, release: RuntimeRelease) -> Json:
    counts = release.counts(table.operators)
    by_result = {result.value: counts[result] for result in OpResult}
    start = {"package": release.package, "version": release.version}
    return {**start, **by_result, "tests": counts.total()}


def _support_json(table: OperatorTable, op: str, package: str) -> Json:
    support = support_of(table, op, package)
    results = {}
    for test in table.tests[op]:
        ran = [release for release in table.columns[package] if test in release.results]
        results[test] = {release.version: release.results[test] for release in ran}
    return {
        "op": op,
        "package": package,
        "support": support.level,
        "since": support.since,
        "partly_since": support.partly_since,
        "may_be_older": support.may_be_older,
        "tests": results,
    }
