import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support.results import HOSTILE, bisection, result, results

from fixedin.reports.answers import answer
from fixedin.reports.bisect_answer import bisect_markdown, bisect_text, headline
from fixedin.reports.html import matrix_html
from fixedin.reports.markdown import matrix_markdown
from fixedin.reports.publish import publish
from fixedin.reports.tabular import matrix_csv, matrix_junit
from fixedin.reports.terminal import matrix_text, run_text
from fixedin.reports.timeline import timelines
from fixedin.results.changes import changes, updated
from fixedin.results.folder import read_results
from fixedin.results.merging import merged


def said(made, *bisections):
    return answer(replace(made, bisections=bisections), made.cases[0])


@pytest.mark.parametrize(
    ("letters", "text"),
    [
        ("bbpp", "fixed in widget 1.2"),
        ("obop", "fixed by widget 1.3"),
        ("b  p", "fixed by widget 1.3"),
        ("pbpb", "broke in widget 1.3, not fixed up to widget 1.3"),
        ("bbou", "not fixed up to widget 1.1 (no verdict after it)"),
        ("bfff", "not fixed up to widget 1.0 (no verdict after it)"),
        ("oopp", "not reproduced: passes in widget 1.2.5 to 1.3"),
        ("uuuu", "never observed: unavailable: needs a GPU"),
        ("nnnn", "not run in any image: kept to other cases"),
    ],
)
def test_the_answer_claims_only_what_ran(letters, text):
    assert said(results(letters)) == text


def test_a_timeline_tells_tested_from_inferred():
    probes = {"1.0.1": "b", "1.1.1": "b", "1.1.2": "p", "1.1.9": "p"}
    found = bisection(
        probes, ("fixed", "1.1.1", "1.1.2"), unprobed=["1.0.4", "1.0.5", "1.1.7", "1.2"]
    )
    made = replace(results("b"), bisections=(found,))
    (line,) = timelines(made, made.cases[0])
    assert [(p.release.version, p.verdict) for p in line.points if not p.tested] == [
        ("1.0.4", "bug"),
        ("1.1.7", "pass"),
    ]
    assert len(line.points) == 7, "the matrix ran 1.0.5, and nothing is inferred past the last run"


def test_workarounds_say_where_they_hold():
    assert said(results("bbbb", a="pppp", b="popp", c="oooo")).split("; ")[1:] == [
        "a holds in all 4 columns",
        "b holds in widget 1.0, 1.2.5 to 1.3",
        "c holds nowhere",
    ]


def test_a_bisection_sharpens_the_answer_only_if_it_fits():
    fix = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1"))
    assert said(results("bp"), fix) == "fixed in widget 1.1.1"
    assert said(results("bp"), replace(fix, digest="edited")) == "fixed in widget 1.1"
    assert said(results("bbp"), fix) == "fixed in widget 1.2"
    assert said(results("pp"), fix) == "fixed in widget 1.1.1"
    through = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1", (), ("dep",)))
    assert "through dep" in said(results("bp"), through)


def test_a_bisects_answer_is_short_and_honest():
    edges = [(("regressed", "fixed")[n % 2], f"1.{n}", f"1.{n + 1}") for n in range(8)]
    many = bisection({f"1.{n}": "pb"[n % 2] for n in range(9)}, *edges)
    full = replace(many, workarounds={"a": {"1.1": "pass"}}, changelog="https://example.org")
    assert len(bisect_text(full).split("\n")) < 15
    assert bisect_markdown(full).count("control") == 8
    assert "never seen passing earlier" in headline(bisection({"1.0": "b"}))
    assert "not fixed up to 1.0" in headline(bisection({"1.0": "b", "1.1": "o"}))
    assert (
        bisection({"1": "b", "2": "p", "3": "b"}, ("fixed", "1", "2"), ("regressed", "2", "3")).pin
        == ">=2,<3"
    )


def test_a_grid_fits_100_columns_and_hides_empty_rows():
    text = matrix_text(results("bp" * 40, case="long-" * 15, hidden="n" * 80, shown="p" * 80))
    grid = text.split("\n\n", 1)[1]
    assert max(map(len, grid.split("\n"))) <= 100
    assert grid.count("B") == 41
    assert "hidden" not in text and "+ shown" in grid


def test_hostile_text_stays_text():
    made = results("boue", HOSTILE, fix="pppp")
    found = bisection({"1.0": "b"}, text=HOSTILE)
    for text in (matrix_text(made), run_text(result("b", text=HOSTILE)), bisect_text(found)):
        assert "[bold]x[/bold]" in text
        assert text.replace("\n", "").isprintable()
    for text in (matrix_markdown(made), bisect_markdown(found)):
        page = MarkdownIt().enable("table").render(text)
        assert "<script" not in page and "a|b `c` red" in page
    assert page.count("<td") == 4
    failure = ElementTree.fromstring(matrix_junit(made).encode()).find(".//failure")
    assert "<script>" in failure.get("message") and "]]>" in failure.text
    row = next(csv.DictReader(io.StringIO(matrix_csv(made))))
    assert row["reason"].startswith("'=1+1 <script>") and row["title"].startswith("'=")


def test_junit_counts():
    root = ElementTree.fromstring(matrix_junit(results("pbofuen")).encode())
    assert root.attrib == {
        "name": "fixedin",
        "tests": "6",
        "failures": "3",
        "errors": "1",
        "skipped": "1",
    }


def test_changes_are_named_and_unrunnable_cells_passed_over():
    found = changes(results("bpbopp "), results("pbobuep"), whole=True)
    assert [(each.cell.image[-1], each.kind) for each in found] == [
        ("0", "newly fixed"),
        ("1", "newly broken"),
        ("2", "failing differently"),
        ("3", "failing differently"),
        ("6", "new"),
    ]


def letters(made):
    return "".join(cell.verdict[0] for cell in made.cells)


def test_a_machine_that_cannot_run_a_cell_does_not_erase_it():
    assert letters(updated(results("bpu"), results("uep"), ["demo"])) == "bpp"
    edited = results("uuu")
    edited = replace(edited, cells=tuple(replace(cell, digest="new") for cell in edited.cells))
    assert letters(updated(results("bpu"), edited, ["demo"])) == "uuu"


def test_merge_fills_gaps_and_reports_conflicts():
    joined, conflicts = merged(results("ubp "), results("bppb"), "theirs")
    assert letters(joined) == "bbpb"
    assert [each.problem for each in conflicts] == [
        "pass on linux-x86_64, but bug on linux-x86_64 is kept"
    ]
    joined, conflicts = merged(results("b"), results("b", lock="other"), "theirs")
    assert "another lock" in conflicts[0].problem
    assert joined.cells[0].result.steps[0].lock == "abc"


def test_report_and_merge_commands(plain_lab):
    for name, own in (("results", "bp"), ("theirs", "pp")):
        publish(plain_lab.root / name, lambda _, own=own: results(own, HOSTILE))
    plain_lab("report", "--out", "site")
    assert set(plain_lab.files("site")) == {
        *("index.html", "matrix.md", "junit.xml", "matrix.csv", "logs/demo/widget-1.0.log")
    }
    assert plain_lab("report", "--format", "csv").out.startswith("case,workaround,image")
    assert (
        "newly broken: demo in widget-1.0" in plain_lab("report", "--check", "theirs", status=1).out
    )
    before = plain_lab.files("results")
    assert len(plain_lab.json("merge", "theirs", status=1)["conflicts"]) == 1
    assert plain_lab.files("results") == before
    assert not plain_lab.cache.exists(), "nothing ran"


def test_results_from_elsewhere_cannot_write_outside(plain_lab):
    cell = {"case": "../../out", "workaround": None, "image": "i", "verdict": "bug"}
    plain_lab.write("theirs/matrix.json", json.dumps({"format": 1, "cells": [cell]}))
    assert "cannot be a name" in plain_lab("merge", "theirs", status=2).err
    plain_lab.write("theirs/matrix.json", json.dumps({"format": 2, "cells": []}))
    assert "newer fixedin" in plain_lab("merge", "theirs", status=2).err


def test_results_are_read_back_whole(tmp_path):
    fix = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1"))
    written = publish(tmp_path, lambda _: replace(results("bpoun", w="ppppp"), bisections=(fix,)))
    assert read_results(tmp_path) == written
    assert read_results(tmp_path).bisections[0] == replace(
        fix, probes=tuple(replace(p, result=replace(p.result, log="")) for p in fix.probes)
    )


def test_the_page_is_the_same_whatever_state_its_compiled_template_is_in(tmp_path, monkeypatch):
    made = results("bop", text=HOSTILE)
    monkeypatch.setenv("FIXEDIN_CACHE", str(tmp_path))
    page = matrix_html(made)
    (compiled,) = tmp_path.glob("notes/page-*")
    whole = compiled.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr("jinja2.Environment.compile")
        assert matrix_html(made) == page
    for length in (0, 20, len(whole) // 2):
        compiled.write_bytes(whole[:length])
        assert matrix_html(made) == page
    monkeypatch.setenv("FIXEDIN_CACHE", str(compiled / "under-a-file"))
    assert matrix_html(made) == page
