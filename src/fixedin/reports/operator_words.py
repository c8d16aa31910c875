"""The operator table's facts in words, alike in the terminal, in Markdown and on the page."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from fixedin.models.guest import lines
from fixedin.results.operator_support import Stretch, Support, SupportLevel
from fixedin.results.operators import OperatorTable, OpResult, Regression
from fixedin.text import listed

MEANINGS = {
    OpResult.PASS: "every output is within the test's tolerance",
    OpResult.WRONG: "wrong values, or a wrong shape",
    OpResult.ERROR: "an error, when the model is loaded or run",
    OpResult.CRASH: "the process is killed by a signal",
    OpResult.HANG: "it does not end in time, or takes all its memory",
    OpResult.REFUSED: "refused only for its opset or IR version",
    OpResult.UNTRIED: "no result, mostly since Python cannot give this release one of its types",
    OpResult.UNCHECKED: "it runs, and its values are not compared, as when they are random",
    OpResult.FLAKY: "its result differs from run to run, or depends on what was in memory before",
}
LIMITS = (
    "Each test is one operator on the CPU of one machine. So the table cannot show a bug that "
    "needs two nodes, a GPU or another processor. A test gives every input at run time and has "
    "its operator's newest opset, so a model may work where a test fails."
)


@dataclass(frozen=True)
class RegressionGroup:
    """The tests of one operator that broke together, and pass again together."""

    regressions: Sequence[Regression]
    passes_again: str | None
    newest: str  # the release

    @property
    def first(self) -> Regression:
        return self.regressions[0]

    @property
    def tests(self) -> list[str]:
        return [found.test for found in self.regressions]

    @property
    def broke(self) -> str:
        first = self.first
        gap = f"; {listed(list(first.untested))} gave no steady result" if first.untested else ""
        return f"{runtime_name(first.package)} {first.after}, after {first.before}{gap}"

    @property
    def state(self) -> str:
        if self.passes_again:
            return f"passes on {self.passes_again}"
        return f"still open in {self.newest}"


def regression_groups(table: OperatorTable, found: Sequence[Regression]) -> list[RegressionGroup]:
    """The open ones come first, and then the latest."""
    by_key: dict[tuple[object, ...], list[Regression]] = {}
    for one in sorted(found, key=lambda one: Version(one.after), reverse=True):
        key = one.package, one.before, one.after, one.op, table.passes_again(one)
        by_key.setdefault(key, []).append(one)
    groups = []
    for alike in by_key.values():
        newest = table.columns[alike[0].package][-1].version
        groups.append(RegressionGroup(alike, table.passes_again(alike[0]), newest))
    return sorted(groups, key=lambda group: (group.passes_again is not None, group.first.package))


def regressions_headline(groups: Sequence[RegressionGroup]) -> str:
    total = sum(len(group.tests) for group in groups)
    still_open = sum(len(group.tests) for group in groups if not group.passes_again)
    if not total:
        return "No regression"
    return f"{total} {'regression' if total == 1 else 'regressions'}, {still_open} still open"


def reason_of(found: Regression) -> str:
    return found.reason.replace(f"with {lines.OF_THE_TEST}, ", "")


def export_command(table: OperatorTable, found: Regression) -> str:
    """It names the release only for a test that has several regressions."""
    command = ["fixedin", "operators", "--export", found.test]
    if sum(other.test == found.test for other in table.regressions) > 1:
        command += ["--sweep", f"{found.package}=={found.after}"]
    return shlex.join(command)


def span_of(stretch: Stretch) -> str:
    first, *later = stretch.versions
    return f"{first} to {later[-1]}" if later else first


def runtime_name(package: str) -> str:
    """OpenCV's other builds keep their names, so that two in one table can be told apart."""
    return {"opencv-python-headless": "OpenCV", "openvino": "OpenVINO"}.get(package, package)


def counts_in_words(counts: Counter[OpResult]) -> str:
    parts = [f"{counts[result]} {result}" for result in OpResult if counts[result]]
    return ", ".join(parts) or "not run"


def support_in_words(support: Support) -> str:
    newest = support.stretches[-1].versions[-1]
    older = " or earlier" if support.may_be_older else ""
    if support.since:
        is_gradual = support.partly_since != support.since
        partly = f"; some tests pass since {support.partly_since}" if is_gradual else ""
        return f"supported since {support.since}{older}{partly}"
    if support.partly_since:
        return f"partly supported since {support.partly_since}{older}"
    if support.level is SupportLevel.NONE:
        return f"no test passes on {newest}"
    return f"not known, since no test passes or fails on {newest}"
