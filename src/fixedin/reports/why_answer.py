"""The answer of a `why`: one screen for a terminal, and Markdown to paste into an issue."""

from __future__ import annotations

from fixedin.reports.escaping import code_block, escaped
from fixedin.reports.explain_answer import commit_line, diff_lines, painted
from fixedin.reports.rows import AnswerRow, row_items, row_lines, under_a_row
from fixedin.reports.shrink_answer import shrunk_lines, shrunk_markdown
from fixedin.reports.terminal import note_lines
from fixedin.results.boundary import Boundary
from fixedin.results.explanation import Explained
from fixedin.results.why import Why
from fixedin.text import clipped, one_line, printable, some_of

_LINES_ON_SCREEN = 10
_OUTPUT_LINES_ON_SCREEN = 4
_MOST_TRIED = 14
_MOST_SCRIPT_CHARACTERS = 6000
_ADVICE = {  # as the first remedy, and as a later one
    "upgrade": ("Upgrade", "Or upgrade"),
    "pin": ("Pin", "Or pin"),
    "python": ("Use", "Or use"),
    "add": ("Install", "Or install"),
    "workaround": ("Workaround", "Workaround"),
}


def headline(found: Why) -> str:
    if found.outcome == "not-reproduced":
        return "Not reproduced. The bug may still exist: see what was tried"
    is_output = found.compare == "output"
    parts = ["stopped early"] if found.outcome == "interrupted" else []
    parts += ["reproduced, and flaky"] if found.is_flaky else []
    for verb, boundaries in (("broke", found.breaks), ("fixed", found.fixes)):
        if boundaries:
            releases = " and in ".join(f"{one.package} {one.after}" for one in boundaries)
            parts.append(f"{'output changed' if is_output else verb} in {releases}")
    if found.outcome != "interrupted" and not is_output:
        parts += _what_is_not_known(found)
    line = "; ".join(parts)
    return line[0].upper() + line[1:]


def _what_is_not_known(found: Why) -> list[str]:
    if found.outcome == "fixed":
        return []
    if not found.breaks and not found.fixes:
        start = "" if found.is_flaky else "reproduced, and "
        parts = [f"{start}no release was found that breaks or fixes it"]
        for verb, boundary in (("starts", found.starts), ("ends", found.ends)):
            if boundary:
                parts.append(f"this failure {verb} in {boundary.package} {boundary.after}")
        return parts
    if found.fixes:
        return ["no fix was found for the rest"]
    if all(boundary.warning for boundary in found.breaks):
        return ["the release before warned of the change"]
    return ["not fixed yet" if found.outcome == "not-fixed" else "no fix was found"]


def why_text(found: Why, colour: bool, width: int) -> str:
    lines = [headline(found), *row_lines(_findings(found), width)]
    lines += _output_lines(found, width)
    # The fix says most about what to do, and the screen has room for one diff.
    explained = _explained(found)[::-1]
    with_a_diff = [pair for pair in explained if pair[1].diff]
    for boundary, changed in (with_a_diff or explained)[:1]:
        lines += row_lines(_lines_rows(found, boundary, changed), width)
        lines += [f"    {painted(line, colour)}".rstrip() for line in _short(changed, width)]
    lines += shrunk_lines(found.shrunk, width) if found.shrunk else []
    lines += row_lines(_advice(found), width)
    return "\n".join([*lines, *note_lines(list(dict.fromkeys(found.notes)))])


def why_markdown(found: Why) -> str:
    lines = [f"### {escaped(headline(found))}", "", *row_items(_findings(found) + _advice(found))]
    for one in found.outputs:
        title = escaped(f"With {one.package} {one.version} it prints:")
        lines += ["", title, "", *code_block(printable(one.output).split("\n"))]
    lines += ["", *shrunk_markdown(found.shrunk)] if found.shrunk else []
    for boundary, changed in _explained(found):
        lines += ["", *row_items(_lines_rows(found, boundary, changed))]
        lines += [f"- {escaped(sentence)}" for sentence in changed.evidence]
        if changed.diff:
            opening, *rest = code_block(diff_lines(changed))
            lines += ["", f"{opening}diff", *rest]
    if found.script:
        script = clipped(printable(found.script), _MOST_SCRIPT_CHARACTERS).rstrip("\n")
        opening, *rest = code_block(script.split("\n"))
        lines += ["", "The reproducer:", "", f"{opening}python", *rest]
    for note in dict.fromkeys(found.notes):
        lines += ["", f"Note: {escaped(note)}"]
    return "\n".join([*lines, ""])


def _output_lines(found: Why, width: int) -> list[str]:
    """Where the right output is not known, the reader needs both. Shared lines are left out."""
    lines = []
    outputs = [printable(one.output).split("\n") for one in found.outputs]
    shared = set.intersection(*map(set, outputs)) if outputs else set()
    for one, printed in zip(found.outputs, outputs, strict=True):
        own = [line for line in printed if line not in shared] or printed
        rest = own[_OUTPUT_LINES_ON_SCREEN:]
        shown = [*own[:_OUTPUT_LINES_ON_SCREEN], *(["[more is in the Markdown]"] if rest else [])]
        lines += row_lines([AnswerRow("Output", f"with {one.package} {one.version}")], width)
        lines += [line[:width] for line in under_a_row(shown)]
    return lines if found.compare or found.quote else []


def _explained(found: Why) -> list[tuple[Boundary, Explained]]:
    pairs = [(one, one.explained) for one in (found.broke, found.fixed) if one and one.explained]
    return [pair for pair in pairs if _lines_rows(found, *pair)]


def _findings(found: Why) -> list[AnswerRow]:
    if found.place is None:
        return _what_was_tried(found)
    has_several = len(found.breaks) > 1 or len(found.fixes) > 1
    versions = some_of([f"{name} {version}" for name, version in found.versions.items()], 8)
    rows = []
    if found.compare not in ("time", "memory") and not has_several:
        label = "Prints" if found.is_an_output else "Fails with"
        rows.append(AnswerRow(label, one_line(found.reason, 240), is_code=True))
    if found.quote:
        rows.append(AnswerRow("Reported", found.quote, is_code=True))
    rows.append(AnswerRow("Where", f"{found.place}: {versions}"))
    if found.tests and not has_several:
        rows.append(AnswerRow("Tests", some_of(found.tests)))
    is_output = found.compare == "output"
    for boundary in found.breaks:
        rows += _boundary_rows("Earlier" if is_output else "Broke in", boundary, has_several)
    if found.starts:
        rows.append(AnswerRow("Starts in", _in_words(found.starts)))
    elif found.before:
        rows.append(AnswerRow("Earlier", found.before))
    for boundary in found.fixes:
        rows += _boundary_rows("Later" if is_output else "Fixed in", boundary, has_several)
    if found.ends:
        rows.append(AnswerRow("Ends in", _in_words(found.ends)))
    if found.since:
        rows.append(AnswerRow("Later", found.since))
    return rows


def _what_was_tried(found: Why) -> list[AnswerRow]:
    rows = []
    for attempt in found.tried:
        parts = filter(None, [attempt.place, attempt.verdict, attempt.reason])
        rows.append(AnswerRow("Tried", ": ".join(parts)))
    if len(rows) > _MOST_TRIED + 1:
        more = f"{len(rows) - _MOST_TRIED} more, which the JSON lists"
        rows = [*rows[:_MOST_TRIED], AnswerRow("Tried", more)]
    rows += [AnswerRow("Missing", text) for text in found.missing]
    return [*rows, AnswerRow("Reply", found.reply)] if found.reply else rows


def _boundary_rows(label: str, boundary: Boundary, with_its_failure: bool) -> list[AnswerRow]:
    rows = [AnswerRow(label, _in_words(boundary))]
    if with_its_failure and boundary.error:
        rows.append(AnswerRow("Fails with", one_line(boundary.error, 240), is_code=True))
    if with_its_failure and boundary.tests:
        rows.append(AnswerRow("Tests", some_of(boundary.tests)))
    if boundary.warning:
        warning = f"{boundary.package} {boundary.before}: {boundary.warning}"
        rows.append(AnswerRow("It warned", warning, is_code=True))
    return rows


def _in_words(boundary: Boundary) -> str:
    day = f" ({boundary.date})" if boundary.date else ""
    start = f"{boundary.package} {boundary.after}{day}, after {boundary.before}."
    before, after = boundary.runs
    runs = f"Each ran {after} times."
    if before != after:
        runs = f"They ran {after} and {before} times."
    return " ".join([start, runs, *boundary.evidence])


def _lines_rows(found: Why, boundary: Boundary, explained: Explained) -> list[AnswerRow]:
    release = f"{boundary.package} {boundary.after}"
    commits = [AnswerRow("Commit", commit_line(one), is_code=True) for one in explained.commits]
    if found.shrunk and found.shrunk.ops and not explained.diff:  # the nodes say more
        return commits
    if explained.files and not explained.diff:
        row = AnswerRow(
            "The change", f"{release}, in the compiled code of {some_of(explained.files)}"
        )
    elif explained.diff:
        row = AnswerRow(
            "The lines", f"{release}, {some_of(explained.definitions or explained.files)}"
        )
    else:
        row = AnswerRow("The lines", f"none of {release} were shown to change the result alone")
    return [row, *commits]


def _short(explained: Explained, width: int) -> list[str]:
    changed = [line for line in diff_lines(explained) if not line.startswith(("--- ", "+++ ", "@"))]
    if len(changed) > _LINES_ON_SCREEN:
        changed = [line for line in changed if line.startswith(("+", "-"))]
    lines = [line[: width - 4] for line in changed[:_LINES_ON_SCREEN]]
    return lines + (["[more lines are in the Markdown]"] if changed[_LINES_ON_SCREEN:] else [])


def _advice(found: Why) -> list[AnswerRow]:
    rows: list[AnswerRow] = []
    for remedy in found.remedies:
        if remedy.is_a_switch:  # it stands with the nodes
            continue
        first, later = _ADVICE[remedy.kind]
        rows.append(AnswerRow(later if rows else first, remedy.in_words))
    if found.not_tried:
        rows.append(AnswerRow("Not tried", "; ".join(dict.fromkeys(found.not_tried))))
    return rows
