"""Locks hold what was asked for, and do not outlive what they were made from."""

import pytest
from support.index import Index
from support.labs import script

CHECK = "import widget; widget.check()"


@pytest.mark.slow
def test_a_patch_release_of_python_is_that_one_or_unavailable(lab, quick):
    lab.write("repro.py", "import sys; assert sys.version_info[:3] == (3, 12, 3)")
    result = quick("run", "repro.py", "--python", "3.12.3").json
    assert (result["verdict"], result["versions"]["python"]) == ("pass", "3.12.3")
    result = quick("run", "repro.py", "--python", "3.12.99").json
    assert result["verdict"] == "unavailable"
    assert "no Python 3.12.99" in result["reason"]


@pytest.mark.parametrize(
    ("history", "pin"),
    [
        ({"1.0": "b", "1.1": "b", "1.1+fix1": "p"}, "==1.1+fix1"),
        ({"1.1": "b", "1.1+fix1": "p", "1.2": "p"}, ">=1.2"),
        ({"1.1": "p", "1.1+fix1": "b"}, "<=1.1,!=1.1+fix1"),
        ({"1.0.0+cpu": "b", "1.1.0+cpu": "p", "1.2.0+cpu": "b"}, ">=1.1.0,<1.2.0"),
    ],
)
def test_local_versions_are_releases_of_their_own(lab, index, quick, history, pin):
    lab.use(index)
    for day, (version, letter) in enumerate(history.items(), 1):
        index.add("widget", version, f"2024-03-0{day}", f"def check(): assert {letter == 'p'}")
    lab.write("repro.py", script(CHECK, "widget"))
    found = quick("bisect", "repro.py", "widget", "--range", "<=1.2.0", "--all").json
    assert {
        probe["versions"]["widget"]: probe["verdict"][0] for probe in found["probes"]
    } == history
    assert found["pin"] == pin


def test_a_wheel_that_was_rebuilt_under_its_name_runs(lab, index, quick):
    lab.use(index)
    lab.env["UV_FIND_LINKS"] = "wheels"
    lab.write("cases/c.py", script(CHECK, "widget==1.0"))
    lab.write("images/i.toml", 'packages = ["widget==1.0"]')
    for letter, verdict in (("b", "bug"), ("p", "pass")):
        built = Index()
        built.history("widget", letter)
        built.stop()
        for name, content in built.files.items():
            lab.write(f"wheels/{name}", content)
        assert quick("run", "c", "--python", "3.12").json["verdict"] == verdict
        assert quick("matrix").cells() == {"c@i": verdict}


def breaks_with_a_later_dependency(index):
    index.add("dep", "1", "2024-01-01", "def check(): pass")
    index.add("dep", "2", "2024-06-01", "def check(): raise ValueError('the bug')")
    index.add("widget", "1.0", "2024-03-01", "from dep import check", ["dep"])


@pytest.mark.slow
def test_an_index_without_upload_times_is_named_and_its_locks_do_not_last(lab, index, quick):
    lab.use(index)
    breaks_with_a_later_dependency(index)
    index.set_dates(False)
    lab.write("cases/c.py", script(CHECK, "widget==1.0"))
    lab.write("images/i.toml", 'packages = ["widget==1.0"]')
    commands = [["run", "c"], ["bisect", "c", "widget"], ["matrix"]]
    for done in (*(quick(*command) for command in commands), lab("doctor", "--json")):
        assert "upload times" in done.notes and "upload times" in done.err
    index.set_dates(True)
    assert quick("run", "c").json["verdict"] == "pass"
    assert quick("bisect", "c", "widget", status=1).json["probes"][0]["verdict"] == "pass"
    done = quick("matrix")
    assert (done.cells(), done.notes) == ({"c@i": "pass"}, "")
    assert b"undated" not in b"".join(lab.files("images/locks").values())


@pytest.mark.slow
@pytest.mark.parametrize("first", [["matrix"], ["bisect", "c", "widget"]])
def test_stored_results_without_upload_times_give_way(lab, index, quick, first):
    lab.use(index)
    breaks_with_a_later_dependency(index)
    index.add("widget", "0.9", "2024-02-01", "def check(): raise ValueError('the bug')")
    index.add("widget", "1.0.1", "2024-03-02", "from dep import check", ["dep"])
    index.set_dates(False)
    lab.write("cases/c.py", script(CHECK, "widget"))
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    quick("matrix")
    assert quick("bisect", "c", "widget").json["outcome"] == "not-fixed"
    index.set_dates(True)
    done = quick(*first).json
    assert b"fixed in widget 1.0" in lab.files("results")["matrix.md"]
    assert first == ["matrix"] or done["pin"] == ">=1.0"


def test_a_second_index_gives_the_dates(lab, index, quick):
    lab.use(index)
    mirror = Index()
    for served in (index, mirror):
        breaks_with_a_later_dependency(served)
    mirror.set_dates(False)
    lab.write("repro.py", script(CHECK, "widget==1.0"))
    done = quick("run", "repro.py", env={"UV_INDEX": mirror.url})
    mirror.stop()
    assert (done.json["verdict"], done.json["versions"]["dep"]) == ("pass", "1")
    assert "upload times" not in done.notes
    assert not [path for path in index.requests if path.startswith("/files/")]
