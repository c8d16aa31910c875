"""What the operator table suggests of a model. No hint rests on a run of that model."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from packaging.version import Version

from fixedin import names
from fixedin.models.runtimes import runtime_of
from fixedin.reports.operator_words import runtime_name
from fixedin.results.operator_support import SupportLevel
from fixedin.results.operators import OperatorTable, OpResult, RuntimeRelease
from fixedin.text import some_of

_MOST_SENTENCES = 2
_MOST_OPERATORS = 6


def hints_for_any_release(table: OperatorTable, ops: Collection[str]) -> list[str]:
    """One for each runtime, about the newest releases that fail all tests of an operator."""
    hints = []
    for columns in table.columns.values():
        newest = {op: release for release in columns for op in _lacking(table, release, ops)}
        hints += _hint(table, newest)
    return hints


def hints_for_release(
    table: OperatorTable, ops: Collection[str], package: str, version: str
) -> list[str]:
    """If the table lacks that release, the hint is about another of the same minor."""
    alike = [
        release
        for release in table.releases
        if runtime_of(release.package) is runtime_of(package)
        and names.minor_of(release.version) == names.minor_of(version)
    ]
    if not alike:
        return []
    release = next((one for one in alike if one.version == version), alike[-1])
    return _hint(table, dict.fromkeys(_lacking(table, release, ops), release))


def _lacking(table: OperatorTable, release: RuntimeRelease, ops: Iterable[str]) -> list[str]:
    levels = {op: SupportLevel.of(release.counts(table.own_tests(op))) for op in sorted(ops)}
    return [op for op, level in levels.items() if level is SupportLevel.NONE]


def _hint(table: OperatorTable, lacking: Mapping[str, RuntimeRelease]) -> list[str]:
    """The operators that need the newest release come first."""
    groups: dict[tuple[str, str, str | None], list[str]] = {}
    for op, release in lacking.items():
        groups.setdefault((*release.key, _first_later(table, op, release)), []).append(op)
    latest = sorted(groups, key=lambda key: (not key[2], Version(key[2] or key[1])), reverse=True)
    sentences = []
    for package, version, first in latest[:_MOST_SENTENCES]:
        ops = some_of(groups[package, version, first], _MOST_OPERATORS)
        later = f"the first that does is {first}" if first else "no later one in the table does"
        sentences.append(f"{runtime_name(package)} {version} passes no test of {ops}; {later}.")
    if not sentences:
        return []
    return [
        f"A hint from the standard's operator tests: {' '.join(sentences)} Your model may use "
        "them in another way, as with constants or an older opset."
    ]


def _first_later(table: OperatorTable, op: str, release: RuntimeRelease) -> str | None:
    columns = table.columns[release.package]
    for later in columns[columns.index(release) + 1 :]:
        if OpResult.PASS in later.counts(table.own_tests(op)):
            return later.version
    return None
