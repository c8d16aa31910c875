"""`why` on real engines, with releases from a loopback index."""

import functools
import signal
import threading

import pytest
from support.asking import BAD, GOOD
from support.labs import wait_for

import fixedin


def turn(package, before, after):
    return {"package": package, "before": before, "after": after}


def monthly(index, name, codes, year=2024, **more):
    for number, code in enumerate(codes):
        index.add(name, f"1.{number}", f"{year}-{number + 3:02}-05", code, **more)


@pytest.fixture
def why_pytest(lab, index, bwrap):
    """pytest itself comes from the real index."""
    lab.env["UV_INDEX"] = index.url
    options = ("--bad", "2024-04-20", "--python", "3.12", "--engine", bwrap, "--json")
    return functools.partial(lab, "why", *options, "--", "pytest")


def test_what_broke_it_what_fixed_it_the_lines_and_pins_that_ran(lab, index, why, monkeypatch):
    monthly(index, "widget", [GOOD, GOOD, BAD, BAD, GOOD, GOOD])
    done = why("repro.py", "--with", "widget==1.3", "--out", "answer")
    found = done.json
    assert (found["broke"], found["fixed"]) == (
        turn("widget", "1.1", "1.2"),
        turn("widget", "1.3", "1.4"),
    )
    assert (found["outcome"], found["pins"]) == ("fixed", ["widget>=1.4"])
    assert [one["requirements"] for one in found["remedies"]] == [["widget>=1.4"], ["widget<1.2"]]
    assert found["signature"] == "ValueError: the bug"
    assert "+def check(): pass" in found["details"]["fixed"]["explained"]["diff"]
    assert done.err.index("found: it fails") < done.err.index("found: fixed in widget 1.4")
    log = done.err[: done.err.index("Broke in widget 1.2; fixed")]
    assert log.index("widget>=1.4") < log.index("looking for the changed lines")
    assert len(log.splitlines()) <= 12
    answer = done.err.removeprefix(log)
    assert len(answer.splitlines()) <= 24 and "Not tried:" in answer
    assert (lab.root / "answer/repro.why.md").read_text() == found["markdown"]
    assert "```python\nimport widget" in found["markdown"]
    monkeypatch.setattr("os.environ", lab.env)
    engine = "bwrap" if "engine: bwrap" in done.err else "docker"
    again = fixedin.why(lab.root / "repro.py", requires="widget==1.3", python="3.12", engine=engine)
    assert again == found | {"runs": 0}


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "words"), [("0", "explain"), ("0.0001", "--lines-time")])
def test_the_lines_have_a_limit_of_their_own(index, why, seconds, words):
    monthly(index, "widget", [GOOD, BAD, GOOD])
    found = why("repro.py", "--with", "widget==1.1", "--lines-time", seconds).json
    assert (found["complete"], found["pins"]) == (True, ["widget>=1.2"])
    assert found["details"]["fixed"]["explained"] is None
    assert [one for one in found["not_tried"] if one.startswith("the lines") and words in one]


def test_with_no_versions_given_it_says_how_to_give_them(index, why):
    monthly(index, "widget", [BAD, GOOD])
    assert "--with NAME==VERSION" in why("repro.py", status=1).notes
    assert "--with NAME==VERSION" not in why("repro.py", "--with", "widget==1.1", status=1).notes


@pytest.mark.slow
def test_a_dependency_broke_it_later_and_the_package_fixed_it_with_an_undeclared_one(
    lab, index, why
):
    index.add("widget", "1.0", "2024-03-01", "from base import check", ["base"])
    index.add("widget", "1.1", "2024-07-01", f"import extra\n{GOOD}", ["base"])
    index.add("extra", "1.0", "2024-01-01")
    monthly(index, "base", [GOOD, GOOD, BAD, BAD], year=2024)
    index.add("base", "0.9", "2024-01-01", GOOD)
    found = why("repro.py", "--with", "widget==1.0").json
    assert [one["verdict"] for one in found["tried"]] == ["pass", "bug"]
    assert (found["broke"], found["fixed"]) == (
        turn("base", "1.1", "1.2"),
        turn("widget", "1.0", "1.1"),
    )
    assert found["pins"] == ["widget>=1.1", "extra"]


@pytest.mark.slow
def test_a_release_that_only_pulls_the_culprit_along_is_not_blamed(lab, index, why):
    index.add("widget", "1.0", "2024-03-01", "from base import check", ["base<1.1"])
    index.add("widget", "1.1", "2024-04-10", "from base import check", ["base>=1.1"])
    index.add("base", "1.0", "2024-02-01", GOOD)
    index.add("base", "1.1", "2024-04-05", BAD)
    found = why("repro.py").json
    assert (found["broke"], found["fixed"]) == (turn("base", "1.0", "1.1"), None)
    assert (found["outcome"], found["pins"]) == ("not-fixed", ["base<1.1"])


@pytest.mark.slow
def test_a_culprit_whose_good_release_needs_an_older_dependency_is_found(lab, index, why):
    index.add("base", "1.0", "2024-01-05", "old = 1")
    index.add("base", "2.0", "2024-03-05", "old = 1")
    index.add("base", "2.1", "2024-04-05")
    index.add("widget", "1.0", "2024-02-01", f"from base import old\n{GOOD}", ["base"])
    index.add("widget", "1.1", "2024-03-05", BAD, ["base>=2"])
    found = why("repro.py", "--as-of", "2024-04-20").json
    assert found["broke"] == turn("widget", "1.0", "1.1")
    assert found["pins"] == ["widget<1.1", "base==2.0"]


@pytest.mark.slow
@pytest.mark.parametrize(("middle", "broke"), [(BAD, turn("widget", "1.0", "1.1")), (GOOD, None)])
def test_a_break_is_found_among_releases_that_need_an_older_dependency(
    lab, index, why, middle, broke
):
    """As with numpy 2. With no release that fails beside the old one, nothing is named."""
    index.add("base", "1.0", "2024-01-05", "old = 1")
    index.add("base", "2.0", "2024-06-05")
    index.add("widget", "1.0", "2024-02-01", f"from base import old\n{GOOD}", ["base"])
    index.add("widget", "1.1", "2024-03-05", f"from base import old\n{middle}", ["base"])
    index.add("widget", "1.2", "2024-06-10", BAD, ["base>=2"])
    found = why("repro.py", "--as-of", "2024-07-01").json
    assert found["broke"] == broke
    assert found["pins"] == (["widget<1.1", "base==1.0"] if broke else [])


@pytest.mark.slow
def test_a_fix_by_a_cap_and_a_failure_of_another_kind_are_said_to_be_so(lab, index, why):
    index.add("widget", "1.0", "2024-03-01", "from base import check", ["base"])
    index.add("widget", "1.1", "2024-07-01", "from base import check", ["base<1.1"])
    index.add("base", "1.0", "2024-02-01", GOOD)
    index.add("base", "1.1", "2024-04-05", "def check(): raise KeyError('else')")
    index.add("base", "1.2", "2024-05-05", BAD)
    lab.write("freeze.txt", "widget==1.0\nbase==1.2\n")
    found = why("repro.py", "--bad", "freeze.txt").json
    assert (found["broke"], found["fixed"]) == (
        turn("base", "1.0", "1.1"),
        turn("widget", "1.0", "1.1"),
    )
    assert "1.1 fails in another way (KeyError: 'else')" in found["details"]["broke"]["evidence"][0]
    assert "through its requirements: base 1.2 -> 1.0" in found["details"]["fixed"]["evidence"][0]
    assert found["pins"] == ["widget>=1.1", "base==1.0"]


@pytest.mark.slow
def test_a_pin_admits_no_release_that_was_seen_to_fail(lab, index, why):
    monthly(index, "widget", [BAD, GOOD, "def check(): raise KeyError('else')"])
    found = why("repro.py", "--as-of", "2024-03-20").json
    assert (found["broke"], found["pins"]) == (None, ["widget==1.1"])


@pytest.mark.slow
def test_a_yanked_release_is_run_and_said_to_be_yanked(lab, index, why):
    index.add("widget", "1.0", "2024-03-05", GOOD)
    index.add("widget", "1.1", "2024-04-05", BAD, yanked=True)
    index.add("widget", "1.2", "2024-05-05", BAD)
    found = why("repro.py").json
    assert found["broke"] == turn("widget", "1.0", "1.1")
    assert "1.1 is yanked" in found["details"]["broke"]["evidence"][0]


@pytest.mark.slow
def test_the_active_environment_is_where_it_fails(lab, index, why):
    monthly(index, "widget", [GOOD, BAD, GOOD])
    lab.write("env/pyvenv.cfg", "version = 3.12.1\n")
    metadata = "Name: Widget\nVersion: 1.1\n"
    lab.write("env/lib/python3.12/site-packages/widget-1.1.dist-info/METADATA", metadata)
    found = why("repro.py", env={"VIRTUAL_ENV": str(lab.root / "env")}).json
    assert found["tried"][0]["place"] == "as in the active environment"
    assert found["fixed"] == turn("widget", "1.1", "1.2")


@pytest.mark.slow
def test_a_script_that_only_prints_has_its_outputs_compared(lab, index, why):
    monthly(index, "widget", [f"def check(): print({value})" for value in (1, 2, 2, 1)])
    done = why("repro.py", "--with", "widget==1.1")
    assert (done.json["broke"], done.json["compare"]) == (turn("widget", "1.0", "1.1"), "output")
    assert "Output changed in widget 1.1; output changed in widget 1.3" in done.err
    assert "Which is right is not known" in done.notes


@pytest.mark.slow
def test_memory_is_compared_with_the_failing_environment(lab, index, why):
    monthly(index, "widget", [f"def check(): b'x' * ({size} << 20)" for size in (1, 200, 1)])
    found = why("repro.py", "--with", "widget==1.1", "--compare", "memory").json
    assert (found["broke"]["after"], found["fixed"]["after"]) == ("1.1", "1.2")


@pytest.mark.parametrize(
    ("body", "missing"),
    [
        ("open('weights.bin')", "The file weights.bin."),
        ("print(model)", "The name `model`"),
        ("import _helpers", "The module _helpers."),
        ("raise RuntimeError('No CUDA GPUs are available')", "A GPU."),
        ("print(1)", None),
    ],
)
def test_what_is_not_reproduced_is_no_all_clear(lab, index, why, body, missing):
    monthly(index, "widget", [GOOD, GOOD])
    lab.write("repro.py", f"import widget\n{body}")
    done = why("repro.py", "--with", "widget==1.1", status=1)
    found = done.json
    assert (found["outcome"], found["broke"], found["fixed"]) == ("not-reproduced", None, None)
    assert found["tried"] and not found["pins"] and "may still exist" in done.err
    assert [text[: len(missing)] for text in found["missing"]] == ([missing] if missing else [])


@pytest.mark.slow
@pytest.mark.parametrize("conftest", ["", "from widget import absent"])
def test_tests_that_start_nowhere_reproduce_nothing(lab, index, why_pytest, conftest):
    monthly(index, "widget", [GOOD])
    lab.write("requirements.txt", "widget\npytest==8.1.1\n")
    lab.write("conftest.py", conftest)
    done = why_pytest(status=1)
    found = done.json
    assert found["outcome"] == "not-reproduced"
    assert [attempt["verdict"] for attempt in found["tried"]] == ["other"]
    assert found["missing"][0].startswith("Tests that run.") and "Tests that run." in done.err


@pytest.mark.slow
def test_a_test_that_starts_and_fails_on_an_import_is_reproduced(lab, index, why_pytest):
    monthly(index, "widget", [GOOD])
    lab.write("requirements.txt", "widget\npytest==8.1.1\n")
    lab.write("test_it.py", "def test_a(): pass\ndef test_b(): from widget import absent\n")
    found = why_pytest().json
    assert (found["outcome"], found["missing"]) == ("not-fixed", [])


@pytest.mark.slow
def test_tests_that_a_release_keeps_from_starting_are_the_bug(lab, index, why_pytest):
    monthly(index, "widget", [GOOD, ""])
    lab.write("requirements.txt", "widget\npytest==8.1.1\n")
    lab.write("conftest.py", "from widget import check")
    lab.write("test_it.py", "def test_it(): pass")
    assert why_pytest().json["broke"] == turn("widget", "1.0", "1.1")


def test_a_case_has_its_workarounds_run_where_it_fails(lab, index, why):
    lab.widget_matrix(index, "bb")
    found = why("demo").json
    assert found["outcome"] == "not-fixed" and not found["pins"]
    assert [one["text"] for one in found["remedies"]] == ["avoid (Avoid it). It passed."]


@pytest.mark.slow
def test_a_command_is_judged_by_the_tests_that_change(lab, index, why_pytest):
    monthly(index, "widget", [GOOD, BAD])
    lab.write("requirements.txt", "widget\npytest\n")
    lab.write("test_it.py", "import widget\ndef test_a(): widget.check()\ndef test_b(): assert 0\n")
    done = why_pytest("-x")
    assert done.json["broke"] == turn("widget", "1.0", "1.1")
    assert done.json["tests"] == ["test_it.py::test_a"] and "test_it.py::test_b" in done.notes


def test_after_ctrl_c_it_says_what_it_knows_and_goes_on_from_there(lab, index, why, bwrap):
    monthly(index, "widget", [BAD, GOOD])
    index.add("widget", "0.9", "2024-01-05", f"import late\n{GOOD}", ["late"])
    index.add("late", "1.0", "2024-01-01")
    index.held_pages["late"] = held = threading.Event()
    options = ("repro.py", "--with", "widget==1.0")
    # With one job, the older releases are asked for only after the fix is known.
    process = lab.start("why", *options, "--python", "3.12", "--engine", bwrap, "-j1", "--json")
    wait_for(lambda: "/simple/late/" in index.requests)
    process.send_signal(signal.SIGINT)
    stopped = lab.finish(process, 130).json
    assert (stopped["outcome"], stopped["broke"]) == ("interrupted", None)
    assert (stopped["fixed"], stopped["pins"]) == (turn("widget", "1.0", "1.1"), ["widget>=1.1"])
    held.set()
    records = {path: path.stat().st_mtime_ns for path in lab.cache.glob("records/*/*.gz")}
    done = why(*options)
    assert done.json["broke"] == turn("widget", "0.9", "1.0")
    assert records and records == {path: path.stat().st_mtime_ns for path in records}
