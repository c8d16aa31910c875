"""Results for a terminal. Colour only repeats what the letters say."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from fixedin.outcomes import Failure, Result, Verdict
from fixedin.reports.answers import answer
from fixedin.reports.grid import WIDTH, as_text, grids, legend
from fixedin.results.changes import Change
from fixedin.results.matrix import Results
from fixedin.results.notes import matrix_notes
from fixedin.text import clipped, one_line, printable, shell_word

_COLOURS = {Verdict.PASS: "32", Verdict.BUG: "1;31", Verdict.OTHER: "33", Verdict.FLAKY: "35"}
_LOG_LINES = 25


def wrapped(text: str, indent: str = "    ") -> str:
    lines = textwrap.wrap(
        printable(text),
        WIDTH,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return "\n".join(lines)


def matrix_text(results: Results, colour: bool = False) -> str:
    def paint(text: str, verdict: Verdict) -> str:
        return f"\x1b[{_COLOURS[verdict]}m{text}\x1b[0m" if colour and verdict in _COLOURS else text

    lines = [wrapped(f"{case.name}: {answer(results, case)}") for case in results.cases]
    for grid in grids(results):
        lines += ["", *as_text(grid, paint)]
    lines += ["", "   ".join(f"{mark} {meaning}" for mark, meaning in legend(results))]
    lines += [one_line(note, 1000) for note in matrix_notes(results)]
    return "\n".join(lines)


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


def run_text(result: Result, whole_log: bool = False) -> str:
    lines = _log_lines(result.log, whole_log)
    lines.append(wrapped(result.verdict + (f": {result.reason}" if result.reason else "")))
    for step in result.steps:
        versions = ", ".join(f"{name} {version}" for name, version in step.versions.items())
        lines.append(wrapped(f"  {step.step}: {step.status or 'not run'} ({versions})"))
        if step.day and len(step.versions) > 1:
            lines.append(f"    with dependencies as of {step.day}")
    if (runs := sum(result.counts.values())) > 1:
        lines.append(f"  {runs} runs")
    if result.cached:
        lines.append("  from a stored run; --rerun runs it again")
    lines += note_lines(result.notes)
    failures = [(failure, "") for failure in result.failures]
    return "\n".join([*lines, *proposals(failures, all_count=result.verdict is Verdict.BUG)])


def note_lines(notes: Sequence[str]) -> list[str]:
    """Not wrapped, so that a command in one can be copied."""
    return [f"Note: {one_line(note, 1000)}" for note in notes]


def proposals(failures: Sequence[tuple[Failure, str]], all_count: bool) -> list[str]:
    """Each distinct failure, where it was seen, and a signature for it."""
    if not failures:
        return []
    if all_count:
        lines = ["", "No signature was given, so any failure counts. To count only one, add:"]
    else:
        lines = ["", "No signature was given. To count one failure as the bug, add:"]
    for failure, where in failures:
        lines.append(wrapped(f"  {where}{failure.line}"))
        lines.append(printable(f"    --signature {shell_word(failure.signature)}"))
    return lines


def _log_lines(log: str, whole: bool) -> list[str]:
    if not log:
        return []
    lines = printable(log).rstrip().split("\n")
    if whole:
        return [*lines, ""]
    shown = [clipped(line, 1000) for line in lines[-_LOG_LINES:]]
    if hidden := len(lines) - len(shown):
        shown.insert(0, f"[{hidden} lines before; --log shows all]")
    return [*shown, ""]
