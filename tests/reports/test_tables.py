from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.results import bisection, grid, results

from fixedin.reports.answers import finding
from fixedin.reports.markdown import matrix_markdown
from fixedin.reports.tables import tables
from fixedin.reports.terminal import matrix_text
from fixedin.results.merging import merged


def headings(made):
    return [heading.text for heading in tables(made, made.cases[0])[0].headings]


def test_an_answer_then_its_own_columns_folded():
    assert matrix_text(results("nobbbp", fix="nopppp", unused="nnnnnn")).split("\n") == [
        "demo: fixed in widget 1.5; fix holds in widget 1.2.5 to 1.5",
        "               widget",
        "               1.1.5   1.2.5     1.5.5",
        "                       to 1.4.5",
        "  as reported  other   bug       pass",
        "  + fix        other   pass      pass",
        "  other: the bug",
        "  bug: the bug",
        "  other in the row fix: the bug",
        "",
        "other: it failed, but not with the bug's signature.",
        "A range stands for the columns that ran in it, not for every release.",
    ]


def test_a_narrow_terminal_keeps_a_version_with_its_package():
    lines = matrix_text(results("bp"), width=22).split("\n")
    assert lines[:2] == ["demo: fixed in", "    widget 1.1"]


def test_a_grid_is_folded_both_ways():
    made = grid("pppu", "bbpp", "bbpp")
    assert matrix_text(made).split("\n")[1:8] == [
        "  onnx 1.0 passes with every onnxruntime that ran",
        "  onnx 1.1 needs onnxruntime 1.2 or later, and so does 1.2",
        "                  onnxruntime",
        "  onnx            1.0.5        1.2.5  1.3.5",
        "                  to 1.1.5",
        "  1.0.5           pass         pass   -",
        "  1.1.5 to 1.2.5  bug          pass   pass",
    ]
    page = MarkdownIt().enable("table").render(matrix_markdown(made))
    assert ">onnxruntime 1.0.5 to 1.1.5</th>" in page and page.count("<td") == 8
    assert "<li>onnx 1.1 needs onnxruntime 1.2 or later" in page


def test_no_range_covers_a_release_that_a_bisect_saw_fail():
    made = replace(results("ppp"), bisections=(bisection({"1.1.0": "b"}),))
    assert headings(made) == ["widget 1.0.5", "widget 1.1.5 to 1.2.5"]


def test_no_range_covers_a_column_that_was_not_run():
    assert headings(results("p pp")) == ["widget 1.0.5", "widget 1.2.5 to 1.3.5"]


def test_neither_a_range_nor_a_boundary_spans_minors_that_the_sweep_leaves_out():
    made = results("bbp")
    made = replace(made, images=tuple(replace(image, after_gap=True) for image in made.images))
    assert headings(made) == ["widget 1.0.5", "widget 1.1.5", "widget 1.2.5"]
    assert finding(made, made.cases[0]) == "fixed by widget 1.2"


@given(st.lists(st.sampled_from(["pp", "bp", "ou", "  "]), min_size=1, max_size=30))
def test_folding_loses_no_verdict_and_fits_80_columns(columns):
    own, fix = ("".join(column[row] for column in columns) for row in (0, 1))
    made = results(own, case="long-" * 15, **{"f" * 60: fix})
    unfolded = {}
    for table in tables(made, made.cases[0]):
        for number, heading in enumerate(table.headings):
            first, last = (
                int(v.split(".")[1]) for v in (heading.first, heading.last or heading.first)
            )
            letters = "".join(row.cells[number].verdict[0] for row in table.rows)
            unfolded |= dict.fromkeys(range(first, last + 1), letters)
    assert unfolded == {n: column for n, column in enumerate(columns) if column.strip()}
    assert max(map(len, matrix_text(made).split("\n"))) <= 80


def test_the_default_matrixs_cases_come_first():
    extra = results("b", case="a-extra")
    extra = replace(extra, cases=(replace(extra.cases[0], optional=True),))
    made, _ = merged(results("b", case="founding"), [("", extra)])
    for text in (matrix_text(made), matrix_markdown(made)):
        assert text.index("founding") < text.index("a-extra")
