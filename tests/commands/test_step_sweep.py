"""Saved with one release, loaded with another: --sweep STEP:REQ and --with STEP:REQ."""

import json
import shlex

import pytest
from support.labs import script

SAVE = "import store\nopen('saved', 'w').write(str(store.FORMAT))\n"
LOAD = "import store\nassert int(open('saved').read()) <= store.FORMAT, 'too new'\n"
GRID = {
    (f"1.{saved}", f"1.{loaded}"): "pass" if saved <= loaded else "bug"
    for saved in range(3)
    for loaded in range(3)
}
HOLD = (
    "# [tool.fixedin]\n# hold = true\n# ///\nimport"  # a sweep that names the step still moves it
)
RULE = "load.py needs the same store as save.py, or a later one"


@pytest.fixture(autouse=True)
def case(lab, index):
    lab.use(index)
    for number in range(3):
        index.add("store", f"1.{number}", f"2024-03-0{number + 1}", f"FORMAT = {number}")
    lab.write("cases/saved/case.toml", 'title = "Saved"\nsteps = ["save.py", "load.py"]')
    lab.write("cases/saved/save.py", script(SAVE, "store==1.1").replace("# ///\nimport", HOLD))
    lab.write("cases/saved/load.py", script(LOAD, "store==1.0"))


def pairs(document):
    found = {}
    for cell in document["cells"]:
        sides = cell["coordinates"]
        found[sides["save.py:store"], sides["load.py:store"]] = cell["verdict"]
    return found


def test_one_package_is_on_both_axes_and_a_cell_runs_again(quick):
    found = quick("matrix", "saved", "--sweep", "load.py:store", "--sweep", "./save.py:Store").json
    assert pairs(found) == GRID
    assert [rule["text"] for rule in found["rules"]] == [RULE]
    failing = [cell for cell in found["cells"] if cell["verdict"] == "bug"][-1]
    again = quick(*shlex.split(failing["command"])[1:]).json
    assert again["verdict"] == "bug"
    assert [step["versions"]["store"] for step in again["steps"]] == ["1.2", "1.1"]


def test_an_image_file_gives_the_same_grid(lab, quick):
    sides = [f'{{ package = "store", step = "{step}" }}' for step in ("save.py", "load.py")]
    lab.write("images/both.toml", f"sweep = [{', '.join(sides)}]")
    lab.write("cases/other.py", script("import store", "store"))
    quick("matrix")
    stored = json.loads((lab.root / "results/matrix.json").read_text())
    stored["cells"] = [cell for cell in stored["cells"] if cell["verdict"] != "n/a"]
    assert pairs(stored) == GRID
    assert RULE in (lab.root / "results/matrix.md").read_text()
    assert quick("matrix", "--check").json["changes"] == []


def test_one_step_is_swept_and_the_other_stays(quick):
    cells = quick("matrix", "saved", "--sweep", "save.py:store", "--with", "store==1.1").json[
        "cells"
    ]
    assert [(cell["coordinates"], cell["verdict"]) for cell in cells] == [
        ({"save.py:store": "1.0"}, "pass"),
        ({"save.py:store": "1.1"}, "pass"),
        ({"save.py:store": "1.2"}, "bug"),
    ]


@pytest.mark.slow
def test_a_bisect_leaves_the_step_that_has_its_own_pin(lab, quick):
    lab.write("cases/saved/save.py", script(SAVE, "store==1.1"))
    found = quick("bisect", "saved", "store", "--with", "save.py:store==1.2").json
    assert [(one["before"], one["after"]) for one in found["boundaries"]] == [("1.1", "1.2")]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--sweep save:store", "no step 'save'. Did you mean 'save.py'"),
        ("--sweep store --with laod.py:store", "--with: the case has no step 'laod.py'"),
        ("--sweep save.py:store --sweep store", "names store twice"),
        ("--sweep store --sweep store", "as in --sweep load.py:store"),
        ("--sweep save.py:store --with save.py:store==1.0", "store is swept too"),
        ("--sweep save.py:", "is not a requirement"),
    ],
)
def test_bad_steps_are_refused(lab, options, said):
    assert said in lab("matrix", "saved", *options.split(), status=2).err
