"""The job summary, as Markdown, from the JSON that fixedin printed."""

from __future__ import annotations

from collections import Counter
from typing import Any

from fixedin.reports.escaping import code_block, escaped, table_row
from fixedin.text import clipped, printable

Document = dict[str, Any]

_MOST_ROWS = 200
_MOST_CHARACTERS = 250_000  # GitHub drops a summary over 1 MiB, and a character takes up to 4 bytes
_LOG_LINES = 20


def summary(document: Document, status: int, log: str) -> str:
    if "markdown" in document:
        text = str(document["markdown"])
    elif "changes" in document:
        text = _check_summary(document, status)
    else:
        text = failure_summary(document.get("error") or log)
    return clipped(text, _MOST_CHARACTERS)


def failure_summary(message: str) -> str:
    last_lines = printable(message).strip().split("\n")[-_LOG_LINES:]
    return "\n".join(["### fixedin gave no answer", "", *code_block(last_lines), ""])


def _check_summary(document: Document, status: int) -> str:
    cells = document["cells"]
    changes = document["changes"]
    lines = [f"### {_headline(len(changes), status)}"]
    if cells:
        counts = Counter(cell["verdict"] for cell in cells)
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        lines += ["", f"Cells: {tally}."]

    rows = []
    for change in sorted(changes, key=_is_routine):
        verdicts = [change["was"] or "absent", change["now"] or "absent"]
        rows.append([change["change"], *_place(change), *verdicts])
    lines += _table(["change", "case", "image", "was", "now"], rows)

    errors = [[*_place(cell), cell["reason"]] for cell in cells if cell["verdict"] == "error"]
    lines += _table(["case", "image", "why fixedin could not run it"], errors)

    for note in document["notes"]:
        lines += ["", f"Note: {escaped(note)}"]
    return "\n".join([*lines, ""])


def _headline(differences: int, status: int) -> str:
    if differences == 1:
        return "1 cell differs from the stored results"
    if differences:
        return f"{differences} cells differ from the stored results"
    if status == 0:
        return "No verdict differs from the stored results"
    return "The check is incomplete"


def _is_routine(change: Document) -> bool:
    return change["change"] in ("new", "gone")


def _place(cell: Document) -> list[str]:
    case = f"{cell['case']} + {cell['workaround']}" if cell["workaround"] else cell["case"]
    return [case, cell["image"]]


def _table(head: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return []
    lines = ["", *map(table_row, [head, ["---"] * len(head), *rows[:_MOST_ROWS]])]
    if len(rows) > _MOST_ROWS:
        lines += ["", f"The job's log has {len(rows) - _MOST_ROWS} more."]
    return lines
