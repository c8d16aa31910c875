import json
import re

import pytest
from support.labs import script


def printing(lab, index, *values, body="print(widget.VALUE)"):
    lab.use(index)
    for number, value in enumerate(values):
        index.add("widget", f"1.{number}", f"2024-03-{number + 1:02}", f"VALUE = {value}")
    lab.write("repro.py", script(f"import widget\n{body}", "widget"))


@pytest.fixture
def compare(quick):
    return lambda *more, **options: quick(
        "bisect", "repro.py", "widget", "--compare", "output", *more, **options
    )


def groups(done):
    return [(group["first"], group["last"], group["output"]) for group in done.json["groups"]]


@pytest.mark.slow
def test_releases_are_grouped_by_what_they_print(lab, index, compare):
    noise = "import tempfile, warnings; warnings.warn(widget.VERSION)\n"
    body = noise + "print(widget.VALUE, object(), tempfile.mkdtemp())"
    printing(lab, index, 1, 1, 1, 2, 1, 1, 1, 1, body=body)
    done = compare("--out", "out")
    rest = " <object object at <address>> /tmp/<temporary>"
    assert groups(done) == [
        ("1.0", "1.2", "1" + rest),
        ("1.3", "1.3", "2" + rest),
        ("1.4", "1.7", "1" + rest),
    ]
    assert (done.json["outcome"], done.json["pin"]) == ("changed", None)
    assert [(b["change"], b["after"], b["runs"]) for b in done.json["boundaries"]] == [
        ("changed", "1.3", [11, 11]),
        ("changed", "1.4", [11, 11]),
    ]
    assert "widget: the output changed in 1.3 (2024-03-04), and in 1.4" in done.err
    assert "Difference:  line 1: '1 <object" in done.err
    markdown = lab.files("out")["repro.widget.md"].decode()
    assert "1.4 to 1.7  1 <object" in markdown
    assert "| output 2 |" in markdown
    assert not re.search(r"\bpass\b", markdown), "nothing says which output is right"


@pytest.mark.slow
def test_three_outputs_and_a_release_that_fails(lab, index, compare):
    printing(lab, index, 1, 1, 2, "1 / 0", 3, 3)
    done = compare()
    assert groups(done) == [("1.0", "1.1", "1"), ("1.2", "1.2", "2"), ("1.4", "1.5", "3")]
    assert done.json["boundaries"][1]["untested"] == ["1.3"]
    assert "ZeroDivisionError" in done.notes
    assert "1.2 -> 1.4 (between them, 1.3 failed: ZeroDivisionError: division by zero)" in done.err
    assert "(5 compared, in 3 groups by output; 1 failed)" in done.err
    assert "untested" not in done.err


@pytest.mark.slow
def test_a_drift_inside_the_tolerance(lab, index, compare):
    printing(lab, index, 1.0, 1.0004, 1.0008, 1.0012, 1.0016)
    inside = compare("--rtol", "1e-2")
    assert (inside.json["outcome"], inside.json["boundaries"]) == ("unchanged", [])
    assert "differ by less than the tolerance" in inside.notes
    adding_up = compare("--atol", "1e-3")
    assert [boundary["after"] for boundary in adding_up.json["boundaries"]] == ["1.3"]
    assert "small changes since the start of the group add up" in adding_up.notes
    assert len(compare().json["boundaries"]) == 4


def test_random_output_gives_no_boundary_and_says_what_varied(lab, index, compare, quick):
    printing(lab, index, 1, 2, 3, body="import os; print(widget.VALUE); print('id', os.urandom(9))")
    done = compare(status=1)
    assert (done.json["boundaries"], len(done.json["probes"])) == ([], 1)
    assert "its output differs from run to run: line 2: 'id b" in done.notes
    assert "the rest were not run" in done.err
    assert "--compare" not in quick("bisect", "repro.py", "widget", status=1).notes


@pytest.mark.slow
def test_output_at_the_size_limit(lab, index, compare):
    half = "('x' * 1023 + '\\n') * 16_000"
    body = f"print({half} + str(widget.VALUE) + {half} + 'y' * (widget.VALUE // 9 << 21))"
    printing(lab, index, 1, 2, 9, body=body)
    done = compare()
    (boundary,) = done.json["boundaries"]
    assert boundary["after"] == "1.1" and boundary["difference"].startswith("line 16001: '1x")
    assert "1.2), other: output limit of 32 MiB exceeded" in done.notes
    assert len(done.out) < 100_000


def test_a_plain_bisect_says_when_only_the_output_differs(lab, index, quick):
    printing(lab, index, True, True, False)
    notes = quick("bisect", "repro.py", "widget", status=1).notes
    assert "differs between 1.1 and 1.2, at line 1: 'True' -> 'False'" in notes


@pytest.mark.slow
def test_a_script_that_prints_the_version_or_nothing_is_told_so(lab, index, compare):
    printing(lab, index, 1, 1, body="print('widget', widget.VERSION)")
    assert "seems to print the release's number" in compare().notes
    lab.write("repro.py", script("import widget", "widget"))
    assert "prints nothing" in compare().notes


def test_a_change_that_a_dependency_made_is_said_to_be_its(lab, index, compare):
    lab.use(index)
    for number, day in enumerate(["2024-03-01", "2024-04-01"]):
        index.add("helper", f"1.{number}", day, f"VALUE = {number}")
        index.add("widget", f"1.{number}", day, "from helper import VALUE", ["helper"])
    lab.write("repro.py", script("import widget; print(widget.VALUE)", "widget"))
    assert "changed in 1.1 (2024-04-01) but only through helper" in compare().err


@pytest.mark.slow
def test_a_case_file_watches_the_output(lab, index, quick):
    printing(lab, index, 1.0, 1.0001)
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write(
        "cases/value/case.toml",
        'steps = ["show.py"]\ncompare = "output"\nrtol = 1e-3\nreference = ["widget==1.0"]\n'
        '[workarounds.fixed]\nsteps = ["safe.py"]',
    )
    lab.write("cases/value/show.py", (lab.root / "repro.py").read_text())
    lab.write("cases/value/safe.py", script("print(1.0)", "widget"))
    assert set(quick("matrix").cells().values()) == {"pass"}
    index.add("widget", "1.2", "2024-04-01", "VALUE = '<b>2'")
    lab("lock", "--upgrade")
    checked = quick("matrix", "--check", status=1)
    assert "newly broken: value in widget-1.2" in checked.err
    assert checked.cells("reason")["value@widget-1.2"].endswith("line 1: '1.0' -> '<b>2'")
    assert checked.cells()["value/fixed@widget-1.2"] == "pass"
    assert "the output differs from the reference's in widget 1.2" in quick("matrix").err
    for _ in range(2):
        quick("bisect", "value", "widget")
    results = lab.files("results")
    assert b"the output changes in widget 1.2" in results["matrix.md"]
    assert b"<pre>&lt;b&gt;2</pre>" in results["index.html"]
    lab.vary_set_order()
    lab("merge", "results", "--out", "copy")
    assert lab.files("copy") == results
    assert len(json.loads(results["bisect/value.widget.json"])["groups"]) == 2
    assert "has to fail by itself" in lab("export", "value", status=2).err


def test_run_and_a_sweep_compare_with_a_reference(lab, index, quick):
    printing(lab, index, 1, 2, "1 / 0")
    run = ("run", "repro.py", "--compare", "output", "--with", "widget==1.1", "--reference")
    assert quick(*run, "widget==1.0").json["verdict"] == "bug"
    broken = quick(*run, "widget==1.2").json
    assert broken["verdict"] == "unavailable" and "the reference gives other" in broken["reason"]
    swept = quick("matrix", "repro.py", "--sweep", "widget", "--compare", "output")
    assert list(swept.cells().values()) == ["pass", "bug", "other"]
    assert "The reference is widget==1.0" in swept.notes


@pytest.mark.slow
def test_stderr_counts_only_where_nothing_else_is_printed(lab, index, engine):
    printing(lab, index, 1, 2, body="import os; os.system(f'missing{widget.VALUE}'); print('same')")
    command = ("bisect", "repro.py", "widget", "--compare", "output", "--engine", engine, "--json")
    done = lab(*command)
    assert groups(done) == [("1.0", "1.1", "same")]
    assert "stderr was not compared: sh: line 1: missing1: command not found" in done.notes
    lab.write("repro.py", script("import logging, widget; logging.error(widget.VALUE)", "widget"))
    assert [group[2] for group in groups(lab(*command))] == ["ERROR:root:1", "ERROR:root:2"]
