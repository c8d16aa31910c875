"""The answer of a `why`: one screen for a terminal, and Markdown to paste into an issue."""

from __future__ import annotations

from fixedin.reports.escaping import code, code_block, escaped
from fixedin.reports.explain_answer import commit_line, diff_lines, painted
from fixedin.reports.terminal import note_lines, wrapped
from fixedin.results.explanation import Explained
from fixedin.results.why import Turn, Why
from fixedin.text import clipped, one_line, printable, some_of

_LINES_ON_SCREEN = 10
_MOST_SCRIPT_CHARACTERS = 6000
_LABEL_WIDTH = 13
_ADVICE = {
    "upgrade": "Upgrade",
    "pin": "Pin",
    "python": "Use",
    "add": "Install",
    "workaround": "Workaround",
}

Row = tuple[str, str]


def headline(found: Why) -> str:
    if found.outcome == "not-reproduced":
        return "Not reproduced. That is no all-clear: see what was tried"
    verbs = (
        ("output changed", "output changed") if found.compare == "output" else ("broke", "fixed")
    )
    parts = [
        f"{verb} in {turn.package} {turn.after}"
        for verb, turn in zip(verbs, (found.broke, found.fixed), strict=True)
        if turn
    ]
    if found.outcome == "interrupted":
        return "; ".join(["Interrupted; the same command goes on from here", *parts])
    if not found.broke and not found.fixed:
        parts.append("reproduced, and no release was found that breaks or fixes it")
    elif not found.fixed and found.compare != "output":
        parts.append("not fixed yet" if found.outcome == "not-fixed" else "no fix was found")
    line = "; ".join(parts)
    return line[0].upper() + line[1:]


def why_text(found: Why, colour: bool, width: int) -> str:
    lines = [headline(found)]

    def add(rows: list[Row]) -> None:
        for label, text in rows:
            line = f"  {label + ':':<{_LABEL_WIDTH}}{one_line(text, 600)}"
            lines.append(wrapped(line, " " * (_LABEL_WIDTH + 2), width))

    add(_findings(found))
    # The fix says most about what to do, and the screen has room for one diff.
    shown = [turn for turn in (found.fixed, found.broke) if turn and turn.explained]
    for turn in sorted(shown, key=lambda turn: not (turn.explained and turn.explained.diff))[:1]:
        assert turn.explained
        add(_lines_rows(turn, turn.explained))
        lines += [f"    {painted(line, colour)}".rstrip() for line in _short(turn.explained, width)]
    add(_advice(found))
    return "\n".join([*lines, *note_lines(list(dict.fromkeys(found.notes)))])


def why_markdown(found: Why) -> str:
    lines = [f"### {escaped(headline(found))}", "", *_items(_findings(found) + _advice(found))]
    for turn in (found.broke, found.fixed):
        if turn and turn.explained:
            lines += ["", *_items(_lines_rows(turn, turn.explained))]
            lines += [f"- {escaped(sentence)}" for sentence in turn.explained.evidence]
            if turn.explained.diff:
                opening, *rest = code_block(diff_lines(turn.explained))
                lines += ["", f"{opening}diff", *rest]
    if found.script:
        script = clipped(printable(found.script), _MOST_SCRIPT_CHARACTERS).rstrip("\n")
        opening, *rest = code_block(script.split("\n"))
        lines += ["", "The reproducer:", "", f"{opening}python", *rest]
    for note in dict.fromkeys(found.notes):
        lines += ["", f"Note: {escaped(note)}"]
    return "\n".join([*lines, ""])


def _items(rows: list[Row]) -> list[str]:
    as_code = ("Fails with", "Prints", "Commit")
    return [
        f"- **{label}:** {code(text) if label in as_code else escaped(text)}"
        for label, text in rows
    ]


def _findings(found: Why) -> list[Row]:
    if found.place is None:
        rows = [
            ("Tried", f"{attempt.place}: {attempt.verdict}: {attempt.reason}".removesuffix(": "))
            for attempt in found.tried
        ]
        return rows + [("Missing", text) for text in found.missing]
    versions = some_of([f"{name} {version}" for name, version in found.versions.items()], 8)
    rows = [("Prints" if found.compare else "Fails with", one_line(found.reason, 240))]
    rows = [] if found.compare in ("time", "memory") else rows
    rows.append(("Where", f"{found.place}: {versions}"))
    rows += [("Tests", some_of(found.tests))] if found.tests else []
    is_output = found.compare == "output"
    labels = ("Earlier", "Later") if is_output else ("Broke in", "Fixed in")
    sides = ((found.broke, found.before, "Earlier"), (found.fixed, found.since, "Later"))
    for label, (turn, seen, other_label) in zip(labels, sides, strict=True):
        if turn:
            rows.append((label, _turn_in_words(turn)))
        elif seen:
            rows.append((other_label, seen))
    return rows


def _turn_in_words(turn: Turn) -> str:
    day = f" ({turn.date})" if turn.date else ""
    start = f"{turn.package} {turn.after}{day}, after {turn.before}. Each ran {turn.runs} times."
    return " ".join([start, *turn.evidence])


def _lines_rows(turn: Turn, explained: Explained) -> list[Row]:
    release = f"{turn.package} {turn.after}"
    if explained.files and not explained.diff:
        rows = [("The change", f"{release}, in the compiled code of {some_of(explained.files)}")]
    elif explained.diff:
        rows = [("The lines", f"{release}, {some_of(explained.definitions or explained.files)}")]
    else:
        rows = [("The lines", f"none of {release} were shown to turn the verdict alone")]
    return rows + [("Commit", commit_line(commit)) for commit in explained.commits]


def _short(explained: Explained, width: int) -> list[str]:
    changed = [line for line in diff_lines(explained) if not line.startswith(("--- ", "+++ ", "@"))]
    if len(changed) > _LINES_ON_SCREEN:
        changed = [line for line in changed if line.startswith(("+", "-"))]
    lines = [line[: width - 4] for line in changed[:_LINES_ON_SCREEN]]
    return lines + (["[more lines are in the Markdown]"] if changed[_LINES_ON_SCREEN:] else [])


def _advice(found: Why) -> list[Row]:
    rows: list[Row] = []
    for remedy in found.remedies:
        label = _ADVICE[remedy.kind]
        rows.append((f"Or {label.lower()}" if rows and len(label) < 8 else label, remedy.text))
    not_tried = "; ".join(dict.fromkeys(found.not_tried))
    return rows + ([("Not tried", not_tried)] if not_tried else [])
