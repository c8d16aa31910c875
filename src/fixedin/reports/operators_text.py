"""The answer of `operators`: for a terminal, and as a short Markdown summary."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin.reports import operator_words as words
from fixedin.reports.escaping import escaped, link, table_row
from fixedin.reports.operator_words import RegressionGroup, regression_groups, runtime_name
from fixedin.reports.terminal import wrapped
from fixedin.results.operator_support import support_of
from fixedin.results.operators import OperatorTable, OpResult, RuntimeRelease
from fixedin.results.operators_answer import OperatorsAnswer
from fixedin.text import counted, one_line, printable, shown, some_of

PAGE_FILE = "operators.html"
SUMMARY_FILE = "operators.md"

_LONGEST_REASON = 200


def operators_text(answer: OperatorsAnswer, is_a_check: bool, width: int) -> str:
    table = answer.table
    if answer.is_of_some:
        paragraphs = [_operator_lines(table, op, answer.packages, width) for op in table.tests]
    else:
        paragraphs = [_aligned(_totals(table, answer.releases))]
    paragraphs.append(_legend(answer, width))
    groups = regression_groups(table, answer.new if is_a_check else answer.regressions)
    headline = words.regressions_headline(groups)
    if is_a_check:
        headline += f" that the stored table lacks. {counted(len(answer.ran), 'release')} ran"
    paragraphs.append([f"{headline}.", *_regression_lines(groups, width)])
    if groups and not is_a_check:
        paragraphs.append([f"To forward one: {words.export_command(table, groups[0].first)}"])
    if answer.folder:
        paragraphs.append([f"The table: {shown(answer.folder / PAGE_FILE)}, and {SUMMARY_FILE}"])
    return printable("\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def operators_markdown(table: OperatorTable) -> str:
    groups = regression_groups(table, table.regressions)
    lines = [
        "# ONNX operators on every release",
        "",
        f"The {len(table.operators):,} operator tests of onnx {escaped(table.onnx)}, on "
        f"{counted(len(table.releases), 'release')}. {link('The page', PAGE_FILE)} has every "
        "operator, and since when it is supported.",
        "",
        words.LIMITS,
        "",
        f"## {words.regressions_headline(groups)}",
    ]
    rows = [[one.first.op, one.broke, one.state, some_of(one.tests)] for one in groups]
    lines += _markdown_table([["operator", "broke in", "today", "tests"], *rows]) if rows else []
    lines += ["", "## Totals", *_markdown_table(_totals(table, table.releases)), ""]
    lines += [
        f"- **{result}:** {words.MEANINGS[result]}." for result in _seen(table, table.releases)
    ]
    return "\n".join([*lines, ""])


def _markdown_table(rows: Sequence[list[str]]) -> list[str]:
    head, *body = map(table_row, rows)
    return ["", head, "|" + " --- |" * len(rows[0]), *body]


def _seen(table: OperatorTable, releases: Sequence[RuntimeRelease]) -> list[OpResult]:
    seen = {result for release in releases for result in release.counts(table.operators)}
    return [result for result in OpResult if result in seen]


def _legend(answer: OperatorsAnswer, width: int) -> list[str]:
    plain = (OpResult.PASS, OpResult.WRONG, OpResult.ERROR, OpResult.CRASH)
    results = [one for one in _seen(answer.table, answer.releases) if one not in plain]
    return [wrapped(f"{result}: {words.MEANINGS[result]}", width=width) for result in results]


def _totals(table: OperatorTable, releases: Sequence[RuntimeRelease]) -> list[list[str]]:
    results = _seen(table, releases)
    rows = [["release", *results]]
    for release in releases:
        counts = release.counts(table.operators)
        name = f"{runtime_name(release.package)} {release.version}"
        rows.append([name, *(str(counts[result]) for result in results)])
    return rows


def _aligned(rows: Sequence[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *numbers in rows:
        cells = map(str.rjust, numbers, widths[1:])
        lines.append("  ".join([name.ljust(widths[0]), *cells]))
    return lines


def _operator_lines(
    table: OperatorTable, op: str, packages: Sequence[str], width: int
) -> list[str]:
    tests = table.own_tests(op)
    lines = [f"{op}: {counted(len(tests), 'test')} in onnx {table.onnx}"]
    for package in packages:
        support = support_of(table, op, package)
        lines.append(f"  {runtime_name(package)}: {words.support_in_words(support)}")
        spans = list(map(words.span_of, support.stretches))
        for span, stretch in zip(spans, support.stretches, strict=True):
            lines.append(
                f"    {span:{max(map(len, spans))}}  {words.counts_in_words(stretch.counts)}"
            )
        newest = table.columns[package][-1]
        failing = [
            test for test in tests if test in newest.results and newest.results[test].is_failure
        ]
        if failing and support.partly_since:
            text = f"    Failing on {newest.version}: {some_of(failing, 6)}"
            lines.append(wrapped(text, " " * 6, width))
    return lines


def _regression_lines(groups: Sequence[RegressionGroup], width: int) -> list[str]:
    lines = []
    for group in groups:
        lines.append(f"  {group.first.op} broke in {group.broke}; {group.state}")
        detail = (
            f"{some_of(group.tests)}: {one_line(words.reason_of(group.first), _LONGEST_REASON)}"
        )
        lines.append(f"    {detail}")
    return [wrapped(line, " " * 6, width) for line in lines]
