"""`upgrade` on real containers, with a loopback index."""

import pytest
from support.labs import script

SUITE = """
import gadget, widget

def test_widget():
    widget.check()

def test_gadget():
    gadget.check()
"""


def held_in(found):
    return {one["package"]: (one["version"], one["first_bad"]) for one in found["held"]}


def caps_in(found):
    return {one["package"]: (one["version"], one["by"]) for one in found["capped"]}


@pytest.fixture
def project(lab, index):
    """widget breaks in 1.2. gadget has a broken window, and works again in 1.3."""
    index.history("widget", "ppbb")
    index.history("gadget", "poop")
    lab.write("requirements.txt", "widget==1.0\ngadget==1.0\n")
    lab.write("check.py", "import gadget, widget\nwidget.check()\ngadget.check()\n")


def test_it_steps_over_a_broken_window_and_holds_a_lasting_break(lab, upgrade, project):
    found = upgrade("--", "python", "check.py").json
    assert found["upgraded"] == {"widget": "1.1", "gadget": "1.3"}
    assert held_in(found) == {"widget": ("1.1", "1.2")}
    assert found["held"][0]["error"] == "ValueError: the bug"
    assert "-widget==1.0\n-gadget==1.0\n+widget==1.1\n+gadget==1.3\n" in found["diff"]
    assert found["complete"] and found["written"] == []
    assert (lab.root / "requirements.txt").read_text() == "widget==1.0\ngadget==1.0\n"


def test_only_the_named_packages_move(upgrade, project):
    found = upgrade("Gadget", "check.py").json
    assert (found["upgraded"], found["held"], found["capped"]) == ({"gadget": "1.3"}, [], [])
    assert "Did you mean 'widget'" in upgrade("widgte", "check.py", status=2).err


def test_a_declared_cap_is_not_a_failure(lab, index, upgrade):
    index.history("widget", "pppp")
    index.history("gadget", "pppp")
    index.add("holder", "1.0", "2024-03-01", requires=["gadget<1.3"])
    lab.write("pyproject.toml", '[project]\nname="app"\nversion="1"\ndependencies=["widget<1.2"]')
    lab.write("requirements.txt", "widget==1.0\ngadget==1.0\nholder==1.0\n")
    lab.write("check.py", "import gadget, widget")
    found = upgrade("check.py").json
    assert found["upgraded"] == {"widget": "1.1", "gadget": "1.2"} and not found["held"]
    assert caps_in(found) == {"widget": ("1.1", "project"), "gadget": ("1.2", "holder")}


@pytest.mark.slow
def test_no_package_goes_to_a_pre_release_for_the_sake_of_another(lab, index, upgrade):
    index.history("core", "ppp")
    for number, version in enumerate(["1.0", "1.1", "2.0b1"]):
        index.add("model", version, "2024-03-05", requires=[f"core==1.{number}"])
    lab.write("requirements.txt", "core==1.0\nmodel==1.0\n")
    lab.write("check.py", "import core, model")
    found = upgrade("check.py").json
    assert found["upgraded"] == {"core": "1.1", "model": "1.1"}
    assert caps_in(found) == {"core": ("1.1", "model")}


@pytest.mark.slow
def test_of_two_that_pin_each_other_the_declared_one_is_held(lab, index, upgrade):
    index.history("core", "pb")
    for version in ("1.0", "1.1"):
        index.add("model", version, "2024-03-05", "from core import check", [f"core=={version}"])
    lab.write("requirements.txt", "model==1.0\n")
    lab.write("check.py", "import model\nmodel.check()")
    found = upgrade("check.py").json
    assert (held_in(found), caps_in(found)) == (
        {"model": ("1.0", "1.1")},
        {"core": ("1.0", "model")},
    )


def test_a_start_that_fails_gets_no_answer_and_nothing_is_written(lab, upgrade, project):
    lab.write("requirements.txt", "widget==1.2\ngadget==1.0\n")
    done = upgrade("--write", "check.py", status=1)
    assert "does not pass with the versions that you have now" in done.err
    assert (lab.root / "requirements.txt").read_text() == "widget==1.2\ngadget==1.0\n"


@pytest.mark.slow
def test_nothing_is_written_when_the_time_is_up(lab, upgrade, project):
    lab.write("check.py", "import time, gadget\ntime.sleep(0 if gadget.VERSION == '1.0' else 600)")
    found = upgrade("--write", "--max-time", "6", "check.py", status=None).json
    assert not found["complete"] and found["written"] == []
    assert "Nothing was written" in found["error"]
    assert (lab.root / "requirements.txt").read_text() == "widget==1.0\ngadget==1.0\n"


@pytest.mark.slow
def test_with_compare_output_a_release_that_changes_the_result_is_held(lab, index, upgrade):
    for number, value in enumerate([1, 1, 2]):
        index.add("widget", f"1.{number}", f"2024-03-0{number + 1}", f"VALUE = {value}")
    path = lab.write("show.py", script("import widget\nprint(widget.VALUE)\n", "widget==1.0"))
    assert upgrade("show.py").json["upgraded"] == {"widget": "1.2"}
    found = upgrade("show.py", "--compare", "output", "--write").json
    assert held_in(found) == {"widget": ("1.1", "1.2")}
    assert path.read_text() == script("import widget\nprint(widget.VALUE)\n", "widget==1.1")


@pytest.mark.slow
def test_tests_that_fail_at_the_start_are_left_out_and_a_warning_is_shown(lab, index, upgrade):
    warn = "import warnings; warnings.warn('check() will go; use verify()', DeprecationWarning)"
    index.add("widget", "1.0", "2024-03-01", "def check(): pass")
    index.add("widget", "1.1", "2024-03-02", f"def check(): {warn}")
    index.add("widget", "1.2", "2024-03-03", "def verify(): pass")
    index.history("gadget", "bb")
    lab.env["UV_INDEX"] = lab.env.pop("UV_DEFAULT_INDEX")  # pytest comes from the usual index
    lab.write("requirements.txt", "widget==1.0\ngadget==1.0\n")
    lab.write("test_app.py", SUITE)
    found = upgrade("widget", "gadget").json
    assert found["upgraded"] == {"widget": "1.1", "gadget": "1.1"}
    assert found["left_out"] == ["test_app.py::test_gadget"]
    (held,) = found["held"]
    assert held["tests"] == ["test_app.py::test_widget"]
    assert "use verify()" in held["warning"]
    assert "That covers only what those tests run" in found["markdown"]


@pytest.mark.slow
def test_python_moves_only_when_it_is_asked_to(lab, index, quick):
    lab.use(index)
    index.add("widget", "1.0", "2024-03-01")
    index.add("widget", "2.0", "2024-03-02", tag="py312-none-any")
    lab.write("requirements.txt", "widget==1.0\n")
    lab.write(".python-version", "3.11\n")
    lab.write("check.py", "import widget")
    assert caps_in(quick("upgrade", "check.py").json) == {"widget": ("1.0", "python")}
    found = quick("upgrade", "check.py", "--python", "3.12", "--write").json
    assert found["upgraded"] == {"widget": "2.0"}
    assert (lab.root / ".python-version").read_text() == "3.12\n"
