"""The matrix as one offline page."""

from __future__ import annotations

import shlex
from contextlib import suppress

import regex

from fixedin.errors import BadInput
from fixedin.oracles.failures import searchable
from fixedin.oracles.patterns import first_match
from fixedin.outcomes import Verdict
from fixedin.reports import answers, explain_answer, shrink_answer
from fixedin.reports.bisect_answer import boundary_line, pin_line
from fixedin.reports.chart import charts
from fixedin.reports.compared_answer import not_compared, span_of
from fixedin.reports.graph_drawing import picture
from fixedin.reports.reasons import short_reason
from fixedin.reports.tables import legend, tables
from fixedin.reports.timeline import timelines
from fixedin.results.matrix import Cell, Results
from fixedin.results.notes import matrix_notes
from fixedin.text import printable


def matrix_html(results: Results) -> str:
    from fixedin.reports import page_template  # Jinja is slow to import

    script = (page_template.FOLDER / "page.js").read_text("utf-8")
    signatures = {
        (case.name, row.name): row.signature for case in results.cases for row in case.rows
    }
    cells = results.applicable_cells
    folded = {case.name: tables(results, case) for case in results.cases}
    return page_template.load().render(
        results=results,
        cells=cells,
        folded=folded,
        unfolded={case.name: tables(results, case, folded=False) for case in results.cases},
        packages=sorted({package for image in results.images for package in image.subjects}),
        verdicts=[kind for kind in Verdict if any(cell.verdict is kind for cell in cells)],
        legend=legend([table for own in folded.values() for table in own]),
        notes=matrix_notes(results),
        answers=answers,
        explain_answer=explain_answer,
        shrink_answer=shrink_answer,
        picture=picture,
        timelines=timelines,
        charts=charts,
        span_of=span_of,
        printable=printable,
        boundary_line=boundary_line,
        not_compared=not_compared,
        pin_line=pin_line,
        anchor=_anchor,
        short_reason=short_reason,
        command=_command,
        log_parts=lambda cell: _log_parts(cell, signatures[cell.case, cell.workaround]),
        style=(page_template.FOLDER / "page.css").read_text("utf-8"),
        script=script,
        script_hash=page_template.script_hash(script),
    )


def _anchor(cell: Cell) -> str:
    return f"{cell.row}@{cell.image}".replace(" ", "~")


def _command(cell: Cell) -> str:
    if cell.command:
        return cell.command
    row = ["--workaround", cell.workaround] if cell.workaround else []
    return shlex.join(["fixedin", "run", cell.case, *row, "--image", cell.image, "--rerun"])


def _log_parts(cell: Cell, signature: str | None) -> tuple[str, str, str]:
    """The log before the match, the match, and after it. An echoed source line is no match."""
    log = printable(cell.result.log)
    if signature and cell.verdict is not Verdict.OTHER:
        evidence = set(searchable(log).split("\n"))
        start = 0
        shown = None
        with suppress(regex.error, BadInput):
            while match := first_match(signature, log, start):
                line_start = log.rfind("\n", 0, match.start()) + 1
                if log[line_start:].partition("\n")[0] in evidence:
                    shown = match
                start = max(match.end(), start + 1)
                if start > len(log):
                    break
        if shown:
            return log[: shown.start()], shown[0], log[shown.end() :]
    return log, "", ""
