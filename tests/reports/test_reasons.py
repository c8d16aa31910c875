"""A table says why its cells fail, and tells a check from a workaround."""

from dataclasses import replace

import pytest
from support.results import grid, results

from fixedin.reports.html import matrix_html
from fixedin.reports.markdown import matrix_markdown
from fixedin.reports.tables import tables
from fixedin.reports.terminal import matrix_text

FORMATS = [matrix_text, matrix_markdown, matrix_html]


def with_reasons(made, *reasons):
    cells = list(made.cells)
    for number, reason in enumerate(reasons):
        cells[number] = replace(cells[number], result=replace(cells[number].result, reason=reason))
    return replace(made, cells=tuple(cells))


def reasons(made):
    return [line for table in tables(made, made.cases[0]) for line in table.reasons]


def test_each_kind_of_failure_has_its_columns_and_its_message():
    made = results("oooobp", fix="oppppp")
    made = with_reasons(made, "KeyError: a", "KeyError: a", "KeyError: a", "OSError: b", "E: c")
    assert reasons(made) == [
        "other on widget 1.0.5 to 1.2.5: KeyError: a",
        "other on widget 1.3.5: OSError: b",
        "bug: E: c",
        "other in the row fix: the bug",
    ]


def test_a_message_that_varies_is_not_claimed_for_every_column():
    made = with_reasons(results("oop"), "E: size 3 is wrong", "E: size 4 is wrong")
    assert reasons(made) == ["other (as in widget-1.1): E: size 4 is wrong"]


def test_cells_that_did_not_fail_have_no_line():
    assert reasons(results("pun", fix="ppn")) == []


def test_a_grid_counts_the_cells_that_fail_alike():
    [line] = reasons(grid("pppu", "bbpp", "bbpp"))
    assert line.startswith("bug in 4 cells (as in ") and line.endswith("): the bug")


@pytest.mark.parametrize("written", FORMATS)
def test_every_format_shows_the_reason(written):
    made = with_reasons(results("bp"), "ValueError: too wide")
    assert "bug: ValueError: too wide" in written(made)


@pytest.mark.parametrize("written", FORMATS)
def test_a_check_is_not_shown_as_a_workaround(written):
    made = results("bb", fix="pp", worse="bb")
    case = made.cases[0]
    rows = (*case.rows[:2], replace(case.rows[2], remedy=False))
    text = written(replace(made, cases=(replace(case, rows=rows),)))
    assert "+ fix" in text and "check: worse" in text and "+ worse" not in text
    assert "It is not a workaround" in text and "It is not a workaround" not in written(made)
