"""The matrix for other programs: JUnit XML and CSV."""

from __future__ import annotations

import csv
import io
from collections import Counter
from xml.etree import ElementTree

from fixedin.outcomes import Verdict
from fixedin.results.matrix import Cell, Results
from fixedin.text import one_line, printable

_JUNIT_TAGS = {Verdict.ERROR: "error", Verdict.UNAVAILABLE: "skipped", Verdict.PASS: None}


def matrix_junit(results: Results) -> str:
    """A suite a case, a test a cell. `bug`, `other` and `flaky` are failures of that type."""
    root = ElementTree.Element("testsuites", name="fixedin")
    by_case: dict[str, list[Cell]] = {}
    for cell in results.applicable_cells:
        by_case.setdefault(cell.case, []).append(cell)
    for case, cells in by_case.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(cells), name=case)
        for cell in cells:
            test = ElementTree.SubElement(suite, "testcase", classname=cell.row, name=cell.image)
            if tag := _JUNIT_TAGS.get(cell.verdict, "failure"):
                detail = ElementTree.SubElement(test, tag, message=printable(cell.result.reason))
                if tag != "skipped":
                    detail.set("type", cell.verdict.value)
                    detail.text = printable(cell.result.log)
    root.attrib |= _totals(results.applicable_cells)
    del root.attrib["skipped"]  # the schema of Jenkins's xUnit plugin allows it only on a suite
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def matrix_csv(results: Results) -> str:
    titles = {case.name: case.title for case in results.cases}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["case", "workaround", "image", "verdict", "reason", "versions", "title"])
    for cell in results.applicable_cells:
        versions = " ".join(f"{name}=={version}" for name, version in cell.result.versions.items())
        row = [cell.case, cell.workaround or "", cell.image, cell.verdict, cell.result.reason]
        writer.writerow(map(_inert, [*row, versions, titles[cell.case]]))
    return text.getvalue()


def _totals(cells: list[Cell]) -> dict[str, str]:
    tags = Counter(_JUNIT_TAGS.get(cell.verdict, "failure") for cell in cells)
    counts = {"failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    return {key: str(count) for key, count in ({"tests": len(cells)} | counts).items()}


def _inert(text: str) -> str:
    """A spreadsheet would take these first characters for a formula."""
    line = one_line(text, 30_000)
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
