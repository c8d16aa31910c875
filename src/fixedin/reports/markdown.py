"""The matrix as Markdown."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from fixedin.outcomes import Verdict
from fixedin.reports.answers import finding
from fixedin.reports.escaping import escaped, link
from fixedin.reports.explain_answer import explain_markdown
from fixedin.reports.tables import ResultTable, legend, tables
from fixedin.results.matrix import CaseInfo, Cell, Results
from fixedin.results.notes import matrix_notes


def matrix_markdown(results: Results) -> str:
    lines = ["# Which version fixed it"]
    shown = []
    for case in results.cases_as_shown:
        lines += ["", f"## {escaped(case.name)}", "", _answer_line(results, case)]
        for table in tables(results, case):
            if table.caption:
                lines += ["", *(f"- {escaped(rule)}" for rule in table.caption)]
            lines += ["", *_table(table)]
            if table.reasons:
                lines += ["", *(f"- {escaped(reason)}" for reason in table.reasons)]
            shown.append(table)
        for found in results.explanations_of(case):
            subject = f"The change in {escaped(found.package)}" if found.boundaries else "The nodes"
            title = f"<details><summary>{subject}</summary>"
            lines += ["", title, "", *explain_markdown(found), "", "</details>"]
    notes = ["A failing cell links to its log; in a range, to the newest release's."]
    notes += [*legend(shown), *matrix_notes(results)]
    lines += ["", "## Notes", "", *(f"- {escaped(note)}" for note in notes)]
    lines += _described_rows(results, "Workarounds", are_checks=False)
    lines += _described_rows(results, "Checks", are_checks=True)
    return "\n".join(lines) + "\n"


def _described_rows(results: Results, title: str, are_checks: bool) -> list[str]:
    items = []
    for case in results.cases_as_shown:
        for row in case.rows:
            if row.name and row.about and row.is_a_check is are_checks:
                name = f"{case.name}, {row.name}" if are_checks else f"{case.name} {row.label}"
                items.append(f"- {escaped(f'{name}: {row.about}')}")
    return ["", f"## {title}", "", *items] if items else []


def _answer_line(results: Results, case: CaseInfo) -> str:
    title = "" if case.title == case.name else escaped(case.title)
    source = link(title or "report", case.issue) if case.issue else title
    about = f" ({source})" if source else ""
    return f"**{escaped(finding(results, case))}**{about}"


def _table(table: ResultTable) -> list[str]:
    headings = []
    for _, group in groupby(table.headings, lambda heading: heading.package):
        first, *rest = group
        headings += [first.text, *(replace(heading, package="").text for heading in rest)]
    lines = [list(map(escaped, [table.down, *headings])), [":--", *[":-:"] * len(headings)]]
    for row in table.rows:
        lines.append([escaped(row.label), *(_entry(table, cell) for cell in row.cells)])
    return ["|" + "|".join(line) + "|" for line in lines]


def _entry(table: ResultTable, cell: Cell | None) -> str:
    if cell is None:
        return " "
    text = "**bug**" if cell.verdict is Verdict.BUG else table.word(cell)
    return link(text, cell.log_file) if cell.log_file else text
