"""Indexes that give no upload times, give them for some packages, or give wrong ones."""

import pytest
from support.labs import script

COPIED = "2025-06-01"
DAYS = {
    "right": lambda name, day: day,
    "none": lambda name, day: None,
    "some": lambda name, day: None if name == "core" else day,
    "copied": lambda name, day: COPIED,
}


def fill(index, dates):
    """core 1.3 broke widget, and the traceback does not show core."""
    for number in range(6):
        day = f"2024-0{number + 1}-01"
        index.add("core", f"1.{number}", DAYS[dates]("core", day), f"OK = {number < 3}")
        code = "import core\ndef check(): assert core.OK, 'the bug'"
        index.add("widget", f"2.{number}", DAYS[dates]("widget", day), code, requires=["core"])


@pytest.mark.slow
@pytest.mark.parametrize("dates", DAYS)
def test_why_finds_the_same_break_whatever_the_dates(lab, index, quick, dates):
    lab.use(index)
    fill(index, dates)
    lab.write("a.py", script("import widget\nwidget.check()", "widget"))
    done = quick("why", "a.py")
    broke = done.json["broke"]
    assert (broke["package"], broke["before"], broke["after"]) == ("core", "1.2", "1.3")
    assert ("by the order of versions" in done.notes) is (dates != "right")


@pytest.mark.slow
def test_two_undated_breaks_are_both_found(lab, index, quick):
    lab.use(index)
    for number in range(4):
        for name in ("left", "right"):
            index.add(name, f"1.{number}", None, f"OK = {number < 2}")
    lab.write("a.py", script("import left, right\nassert left.OK and right.OK", "left", "right"))
    breaks = quick("why", "a.py").json["breaks"]
    assert {one["package"]: one["after"] for one in breaks} == {"left": "1.2", "right": "1.2"}


@pytest.mark.slow
def test_with_no_dates_no_day_is_named_as_the_earliest(lab, index, quick):
    lab.use(index)
    index.history("widget", "bbb")
    index.set_dates(False)
    lab.write("a.py", script("import widget\nwidget.check()", "widget"))
    markdown = quick("why", "a.py", status=None).json["markdown"]
    assert "widget 1.0" in markdown and "far back" not in markdown


@pytest.mark.parametrize("dates", ["none", "some", "copied"])
def test_a_date_does_not_hide_an_undated_package(lab, index, quick, dates):
    lab.use(index)
    fill(index, dates)
    lab.write("a.py", script("import widget", "widget"))
    found = quick("run", "a.py", "--as-of", "2024-02-15").json
    assert (found["verdict"], found["versions"]["core"]) == ("pass", "1.5")
    assert "core" in found["steps"][0]["undated"]


def test_a_private_package_beside_the_usual_index_leaves_the_others_dated(lab, index, quick):
    lab.env["UV_INDEX"] = index.url
    index.add("fixedin-private", "1.0", None, requires=["six"])
    lab.write("a.py", script("import six", "fixedin-private"))
    assert quick("run", "a.py", "--as-of", "2020-06-01").json["versions"]["six"] == "1.15.0"


def test_upload_times_in_html_count(lab, index, quick):
    lab.use(index)
    index.only_html = True
    fill(index, "right")
    lab.write("a.py", script("import widget", "widget==2.1"))
    done = quick("run", "a.py")
    assert (done.json["versions"]["core"], "upload times" in done.notes) == ("1.1", False)


def test_a_package_in_quarantine_is_not_called_misspelt(lab, index, quick):
    lab.use(index)
    fill(index, "right")
    index.quarantined.add("widget")
    lab.write("a.py", script("import widget", "widget"))
    assert "has put widget in quarantine" in lab("run", "a.py", status=2).err


def test_an_index_that_only_pip_would_use_is_mentioned(lab, index, quick):
    lab.use(index)
    fill(index, "right")
    lab.write("a.py", script("import widget", "widget"))
    assert "PIP_" not in quick("run", "a.py", env={"PIP_INDEX_URL": index.url + "/"}).notes
    notes = quick("run", "a.py", env={"PIP_INDEX_URL": f"{index.root}/other"}).notes
    assert "set UV_DEFAULT_INDEX too" in notes
