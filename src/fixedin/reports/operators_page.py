"""The operator table as one offline page, and writing it with its data and its summary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from fixedin import names
from fixedin.reports import operator_words as words
from fixedin.reports.operators_text import PAGE_FILE, SUMMARY_FILE, operators_markdown
from fixedin.results.operator_support import Support, SupportLevel, support_of
from fixedin.results.operators import OperatorTable, OpResult, RuntimeRelease
from fixedin.results.operators_json import TABLE_FILE, table_bytes
from fixedin.storage.cache import write_whole

_NOT_RUN = "-"


@dataclass(frozen=True)
class PassesPoint:
    """Its place in the chart is in percent, from the top left."""

    x: float
    y: float
    release: RuntimeRelease
    passes: int


@dataclass(frozen=True)
class PassesChart:
    lines: dict[str, list[PassesPoint]]  # by package
    years: list[tuple[float, int]]
    levels: list[tuple[float, int]]


def publish_operators(folder: Path, table: OperatorTable) -> None:
    write_whole(folder / TABLE_FILE, table_bytes(table))
    write_whole(folder / SUMMARY_FILE, operators_markdown(table).encode())
    write_whole(folder / PAGE_FILE, operators_html(table).encode())


def operators_html(table: OperatorTable) -> str:
    from fixedin.reports import page_template  # Jinja is slow to import

    def text_of(name: str) -> str:
        return (page_template.FOLDER / name).read_text("utf-8")

    script = text_of("operators.js")
    environment = page_template.load().environment.overlay(bytecode_cache=None)
    supports = {op: [support_of(table, op, one) for one in table.columns] for op in table.tests}
    return environment.get_template(PAGE_FILE).render(
        table=table,
        words=words,
        runtimes=" and ".join(map(words.runtime_name, table.columns)),
        groups=words.regression_groups(table, table.regressions),
        chart=_chart(table),
        supports=supports,
        since=lambda support: _since(support, table.columns[support.package]),
        label=lambda release: _label(release.version, table.columns[release.package]),
        data=_data(table),
        style=text_of("page.css") + text_of("operators.css"),
        script=script,
        script_hash=page_template.script_hash(script),
    )


def _label(version: str, columns: Sequence[RuntimeRelease]) -> str:
    """Returns the minor, unless two columns share it."""
    minor = names.minor_of(version)
    is_shared = sum(names.minor_of(release.version) == minor for release in columns) > 1
    return version if is_shared else minor


def _since(support: Support, columns: Sequence[RuntimeRelease]) -> str:
    if version := support.since or support.partly_since:
        start = f"{'' if support.since else 'partly, '}{'≤ ' if support.may_be_older else ''}"
        return start + _label(version, columns)
    return "no" if support.level is SupportLevel.NONE else "not known"


def _data(table: OperatorTable) -> dict[str, object]:
    """For the script, which draws an operator's tests. Each release is one digit of a test."""
    digits = {result: str(place) for place, result in enumerate(OpResult)}

    def of_test(test: str) -> str:
        results = (release.results.get(test) for release in table.releases)
        return "".join(digits[result] if result else _NOT_RUN for result in results)

    tests = {op: {test: of_test(test) for test in own} for op, own in table.tests.items()}
    widths = [len(columns) for columns in table.columns.values()]
    return {"results": list(OpResult), "widths": widths, "tests": tests}


def _chart(table: OperatorTable) -> PassesChart | None:
    """Returns None where the index gave no dates."""
    days = {one.key: date.fromisoformat(one.date) for one in table.releases if one.date}
    if not days:
        return None
    first, last = date(min(days.values()).year, 1, 1), date(max(days.values()).year + 1, 1, 1)
    tests = {test for release in table.releases for test in release.results}

    def x_of(day: date) -> float:
        return round(100 * (day - first) / (last - first), 1)

    def y_of(passes: int) -> float:
        return round(100 - 100 * passes / len(tests), 1)

    lines: dict[str, list[PassesPoint]] = {}
    for release in table.releases:
        if release.key in days:
            passes = release.counts(tests)[OpResult.PASS]
            point = PassesPoint(x_of(days[release.key]), y_of(passes), release, passes)
            lines.setdefault(release.package, []).append(point)
    years = [(x_of(date(year, 1, 1)), year) for year in range(first.year, last.year)]
    step = 500 if len(tests) > 1000 else max(1, len(tests) // 4)
    levels = [(y_of(passes), passes) for passes in range(0, len(tests) + 1, step)]
    return PassesChart(lines, years, levels)
