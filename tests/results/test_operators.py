"""The operator table as data: its regressions, its file, and the one that is stored."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.labs import REPOSITORY

from fixedin.errors import BadInput
from fixedin.reports.operator_words import support_in_words
from fixedin.reports.operators_page import operators_html
from fixedin.reports.operators_text import operators_markdown
from fixedin.results.operator_support import support_of
from fixedin.results.operators import OperatorTable, OpResult, RuntimeRelease
from fixedin.results.operators_json import TABLE_FILE, read_table, table_bytes

LETTERS = dict(
    zip(
        "pwecrufh",
        ["pass", "wrong", "error", "crash", "refused", "untried", "flaky", "hang"],
        strict=True,
    )
)
STORED = read_table(REPOSITORY / "results")


def table_of(*rows):
    """Each row is a test of Op, with a letter for each release; a space is "not run"."""
    releases = []
    for number, letters in enumerate(zip(*rows, strict=True)):
        results = {f"t{n}": OpResult(LETTERS[x]) for n, x in enumerate(letters) if x != " "}
        releases.append(RuntimeRelease("runtime", f"1.{number}", results=results))
    tests = {f"t{number}": "Op" for number in range(len(rows))}
    return OperatorTable("1.24.0", tests).with_results(releases)


@pytest.mark.parametrize(
    ("row", "failing"),
    [
        ("ppeepc", ["1.2", "1.5"]),
        ("pr", ["1.1"]),
        ("pu", []),
        ("p w", ["1.2"]),
        ("pwf", []),
        ("pfpe", ["1.3"]),
    ],
)
def test_what_may_be_a_regression(row, failing):
    assert [drop.failing.version for drop in table_of(row).drops("t0", "runtime")] == failing


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["epp", "eep"], "supported since 1.2; some tests pass since 1.1"),
        (["pep"], "supported since 1.2"),
        (["rpp", "uuu"], "supported since 1.1 or earlier"),
        (["epp", "www"], "partly supported since 1.1"),
        (["ppe"], "no test passes on 1.2"),
        (["rrr"], "not known, since no test passes or fails on 1.2"),
    ],
)
def test_since_when_an_operator_is_supported(rows, words):
    assert support_in_words(support_of(table_of(*rows), "Op", "runtime")) == words


@given(st.lists(st.text([*LETTERS, " "], min_size=4, max_size=4), min_size=1, max_size=3))
def test_a_table_is_read_back_as_it_was_written(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    (folder / TABLE_FILE).write_bytes(table_bytes(table_of(*rows)))
    assert read_table(folder) == table_of(*rows)


def test_a_damaged_table_is_refused(tmp_path):
    (tmp_path / TABLE_FILE).write_text('{"format": 1, "releases": [')
    with pytest.raises(BadInput, match="Restore the file"):
        read_table(tmp_path)


def test_the_stored_table_is_small_and_its_pages_are_made_from_it():
    folder = REPOSITORY / "results"
    assert table_bytes(STORED) == (folder / TABLE_FILE).read_bytes()
    assert len(table_bytes(STORED)) < 1e6
    assert operators_markdown(STORED) == (folder / "operators.md").read_text("utf-8")
    assert operators_html(STORED) == (folder / "operators.html").read_text("utf-8")


def test_a_release_changes_only_the_lines_of_the_tests_that_it_changes():
    *_, last = STORED.columns["onnxruntime"]
    results = {**last.results, "relu": OpResult.WRONG}
    more = STORED.with_results([RuntimeRelease("onnxruntime", "99.0", results=results)])
    old, new = (table_bytes(table).decode().splitlines() for table in (STORED, more))
    changed = [line for line in difflib.unified_diff(old, new, n=0) if line.startswith("+ ")]
    assert len(changed) == 2


def test_an_operator_is_looked_up_with_no_engine_and_no_lab(plain_lab):
    found = plain_lab.json("operators", "--op", "mul", "--op", "LogSoftmax")
    broke = {one["test"]: (one["before"], one["after"]) for one in found["regressions"]}
    assert broke["mul_bcast"] == ("4.6.0.66", "4.7.0.68")
    assert broke["logsoftmax_small_log_probability_float64_axis_0"] == ("4.14.0.94", "5.0.0.93")
    assert found["ran"] == [] and plain_lab.files(".") == {}
    assert "Did you mean 'GatherND'" in plain_lab("operators", "--op", "GathrND", status=2).err
    assert "is not a runtime" in plain_lab("operators", "--sweep", "numpy", status=2).err
