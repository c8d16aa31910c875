"""Results for a terminal. Colour only repeats what the letters say."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

from fixedin.model import Comparison
from fixedin.oracles.measures import amount
from fixedin.outcomes import Failure, Result, Verdict
from fixedin.reports.answers import answer, finding
from fixedin.reports.chart import chart_lines, charts
from fixedin.reports.table_text import table_lines
from fixedin.reports.tables import legend, tables
from fixedin.results.changes import Change
from fixedin.results.matrix import CaseInfo, Results
from fixedin.text import clipped, one_line, printable, shell_word, versions_in_words

_COLOURS = {Verdict.PASS: "32", Verdict.BUG: "1;31", Verdict.OTHER: "33", Verdict.FLAKY: "35"}
_LOG_LINES = 25
# From Python 3.14 on, a crash ends in a C stack, which would crowd out the script's own line.
_INTERPRETER_FRAME = '  Binary file "/opt/env/bin/python'
_WIDTH = 100
_SHORT_REASON = 80  # characters
_NO_BREAK = "\N{NO-BREAK SPACE}"
TABLE_WIDTH = 80  # where the terminal does not say


def wrapped(text: str, indent: str = "    ", width: int = _WIDTH) -> str:
    lines = textwrap.wrap(
        printable(text),
        width,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return "\n".join(lines)


def matrix_text(results: Results, colour: bool = False, width: int = TABLE_WIDTH) -> str:
    def paint(text: str, verdict: Verdict) -> str:
        return f"\x1b[{_COLOURS[verdict]}m{text}\x1b[0m" if colour and verdict in _COLOURS else text

    paragraphs = []
    shown = []
    run = {cell.case for cell in results.applicable_cells}
    for case in results.cases_as_shown:
        if run and case.name not in run:
            continue
        lines = [_answer_line(results, case, width)]
        for table in tables(results, case):
            if len(lines) > 1:
                lines.append("")
            lines += [wrapped(f"  {rule}", width=width) for rule in table.caption]
            lines += table_lines(table, width, paint)
            lines += [wrapped(f"  {reason}", width=width) for reason in table.reasons]
            shown.append(table)
        for package, chart in charts(results, case).items():
            lines += ["", f"  {package}", *chart_lines(chart)]
        paragraphs.append(lines)
    paragraphs.append([wrapped(line, width=width) for line in legend(shown)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _answer_line(results: Results, case: CaseInfo, width: int) -> str:
    """The table shows the workarounds, so the line names them only if it has room."""
    whole = f"{case.name}: {answer(results, case)}"
    line = whole if len(whole) <= width else f"{case.name}: {finding(results, case)}"
    versions_held = re.sub(r" (?=\d)", _NO_BREAK, line)
    return wrapped(versions_held, width=width).replace(_NO_BREAK, " ")


def changes_text(changes: Sequence[Change]) -> str:
    if not changes:
        return "No verdict differs from the stored results."
    lines = [f"{len(changes)} {'cell differs' if len(changes) == 1 else 'cells differ'}:"]
    for change in sorted(changes, key=_news_first):
        was = change.old.verdict if change.old else "absent"
        now = change.new.verdict if change.new else "absent"
        reason = f": {change.new.result.reason}" if change.new and change.new.verdict.failed else ""
        cell = change.cell
        lines.append(wrapped(f"{change.kind}: {cell.row} in {cell.image}: {was} -> {now}{reason}"))
    return "\n".join(lines)


def _news_first(change: Change) -> tuple[bool, str]:
    return change.kind in ("new", "gone"), change.kind


def run_text(result: Result, whole_log: bool = False, comparison: Comparison | None = None) -> str:
    lines = _log_lines(result.log, whole_log)
    reason = _unless_shown(result.reason, lines)
    lines.append(wrapped(result.verdict + (f": {reason}" if reason else "")))
    for step in result.steps:
        versions = versions_in_words(step.versions)
        lines.append(wrapped(f"  {step.step}: {step.status or 'not run'} ({versions})"))
        if step.day and len(step.versions) > 1:
            lines.append(f"    with dependencies as of {step.day}")
    if result.value is not None and comparison:
        lines.append(f"  {comparison.kind}: {amount(result.value, comparison)}")
    if (runs := sum(result.counts.values())) > 1:
        lines.append(f"  {runs} runs")
    if result.cached:
        lines.append("  from a stored run; --rerun runs it again")
    lines += note_lines(result.notes)
    # A lone failure is the reason, which has been shown.
    where = "" if len(result.failures) > 1 else None
    failures = [(failure, where) for failure in result.failures]
    return "\n".join([*lines, *proposals(failures, all_count=result.verdict is Verdict.BUG)])


def _unless_shown(reason: str, log: list[str]) -> str:
    """Cuts a long reason to its first words, where the log above it has the rest."""
    if len(reason) <= _SHORT_REASON or reason[-_SHORT_REASON:] not in " ".join(
        " ".join(log).split()
    ):
        return reason
    start = textwrap.shorten(reason.partition(": ")[0], _SHORT_REASON, placeholder=" ...")
    return f"{start}, as above"


def note_lines(notes: Sequence[str], width: int | None = None) -> list[str]:
    """Wrapped only on request, so that a command in one can be copied."""
    lines = [f"Note: {one_line(note, 1000)}" for note in notes]
    return [wrapped(line, width=width) for line in lines] if width else lines


def proposals(failures: Sequence[tuple[Failure, str | None]], all_count: bool) -> list[str]:
    """Each distinct failure, where it was seen, and a signature; with no place, that alone."""
    if not failures:
        return []
    if all_count:
        lines = ["", "No signature was given, so any failure counts. To count only one, add:"]
    else:
        lines = ["", "No signature was given. To count one failure as the bug, add:"]
    for failure, where in failures:
        if where is not None:
            lines.append(wrapped(f"  {where}{failure.line}"))
        lines.append(printable(f"    --signature {shell_word(failure.signature)}"))
    return lines


def _log_lines(log: str, whole: bool) -> list[str]:
    if not log:
        return []
    lines = printable(log).rstrip().split("\n")
    if whole:
        return [*lines, ""]
    telling = [line for line in lines if not line.startswith(_INTERPRETER_FRAME)]
    shown = [clipped(line, 1000) for line in telling[-_LOG_LINES:]]
    if hidden := len(lines) - len(shown):
        shown.insert(0, f"[{hidden} lines left out; --log shows all]")
    return [*shown, ""]
