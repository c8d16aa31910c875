"""The answer of an `upgrade`: for a terminal, and as Markdown for a job's summary."""

from __future__ import annotations

from fixedin.reports.escaping import code_block, escaped
from fixedin.reports.explain_answer import painted
from fixedin.reports.rows import AnswerRow, row_items, row_lines
from fixedin.reports.terminal import note_lines
from fixedin.results.upgrade import Held, Upgrade
from fixedin.text import counted, listed, one_line, printable, some_of

_MOST_NAMED = 12  # of the upgraded packages; the diff and the JSON have them all


def headline(found: Upgrade) -> str:
    if not found.after:
        return "Stopped before the versions that you have now were checked"
    parts = [f"{counted(len(found.upgraded), 'package')} can be upgraded"]
    if not found.upgraded:
        parts = ["no package can be upgraded" if found.is_finished else "no upgrade passed yet"]
    if found.held:
        parts.append(f"{len(found.held)} {'is' if len(found.held) == 1 else 'are'} held back")
    if not found.is_finished:
        parts.insert(0, "stopped early")
    line = "; ".join(parts)
    return line[0].upper() + line[1:]


def upgrade_text(found: Upgrade, colour: bool, width: int) -> str:
    lines = [headline(found), *row_lines(_rows(found), width)]
    if found.diff:
        lines += ["", *(painted(line, colour) for line in _diff_lines(found)), ""]
    lines += _ending(found)
    return "\n".join([*lines, *note_lines(list(dict.fromkeys(found.notes)))])


def upgrade_markdown(found: Upgrade) -> str:
    lines = [f"### {escaped(headline(found))}", "", *row_items(_rows(found))]
    if found.diff:
        lines += ["", *code_block(_diff_lines(found), "diff")]
    for sentence in _ending(found):
        lines += ["", escaped(sentence)]
    for note in dict.fromkeys(found.notes):
        lines += ["", f"Note: {escaped(note)}"]
    return "\n".join([*lines, ""])


def _diff_lines(found: Upgrade) -> list[str]:
    return printable(found.diff.replace("\ufeff", "")).rstrip("\n").split("\n")


def _ending(found: Upgrade) -> list[str]:
    if found.write_error:
        return [one_line(found.write_error, 1000)]
    if found.written:
        return [f"Wrote {', '.join(found.written)}."]
    return ["To apply this, add --write."] if found.diff else []


def _rows(found: Upgrade) -> list[AnswerRow]:
    if not found.after:
        return []
    rows = [AnswerRow("From", f"{found.started_from}, on Python {found.before['python']}")]
    if found.after["python"] != found.before["python"]:
        rows.append(AnswerRow("To", f"Python {found.after['python']}"))
    if found.upgraded:
        moves = [f"{name} {found.before[name]} -> {new}" for name, new in found.upgraded.items()]
        rows.append(AnswerRow("Upgraded", some_of(moves, _MOST_NAMED)))
    if found.added:
        added = [f"{name} {version}" for name, version in found.added.items()]
        rows.append(AnswerRow("New", some_of(added, _MOST_NAMED)))
    for held in found.held:
        rows += _held_rows(held)
    for cap in found.capped:
        label = "Not checked" if cap.by == "container" else "Capped"
        start = f"{cap.package} stays at {cap.version} (the newest is {cap.newest})"
        rows.append(AnswerRow(label, f"{start}: {cap.reason}"))
    if found.left_out:
        tests = some_of(found.left_out, 10)
        rows.append(AnswerRow("Left out", f"these fail or are flaky at the start: {tests}"))
    return [*rows, AnswerRow("Checked", _what_was_checked(found))]


def _held_rows(held: Held) -> list[AnswerRow]:
    boundary = held.boundary
    sentences = [
        f"{boundary.package} stays at {boundary.before} (the newest is {held.newest}).",
        f"The first bad release is {boundary.after}.",
        *boundary.evidence,
    ]
    if held.not_run:
        sentences.append(f"Not run, between two that fail alike: {listed(list(held.not_run))}.")
    rows = [AnswerRow("Held", " ".join(sentences))]
    rows.append(AnswerRow("Fails with", one_line(boundary.error, 240), is_code=True))
    if boundary.tests:
        rows.append(AnswerRow("Tests", some_of(boundary.tests)))
    if boundary.warning:
        rows.append(AnswerRow("It warned", boundary.warning, is_code=True))
    return rows


def _what_was_checked(found: Upgrade) -> str:
    times = "once" if found.runs_of_the_set == 1 else f"{found.runs_of_the_set} times"
    if found.passing_tests is None:
        return f"Your command passed {times} with this set. That covers only what it runs."
    return (
        f"Your whole command ran {times} with this set, and the "
        f"{counted(found.passing_tests, 'test')} that passed at the start passed each time. "
        "That covers only what those tests run."
    )
