"""Which cells a matrix runs, and what it fetches for them."""

import json

import pytest
from support.labs import script


def with_optional_parts(lab, index):
    lab.widget_matrix(index)
    lab.write("images/widget.toml", 'sweep = { package = "widget", optional = ">=1.2" }')
    lab.write("images/old.toml", 'packages = ["widget==1.0"]\noptional = true')
    lab.write("cases/extra/case.toml", 'steps = ["step.py"]\noptional = true')
    lab.write("cases/extra/step.py", script("import widget", "widget"))


def places(done):
    return {key for key in done.cells("image") if "/" not in key}


def wheels(index):
    return {path.split("/")[-1].split("-")[0] for path in index.requests if "/files/" in path}


@pytest.mark.slow
def test_what_is_optional_needs_all_or_a_glob(lab, index, quick):
    with_optional_parts(lab, index)
    default = quick("matrix")
    assert places(default) == {"demo@widget-1.0", "demo@widget-1.1"}
    assert "8 optional cells were left out" in default.notes
    assert places(quick("matrix", "--case", "ex*")) == {"extra@widget-1.0", "extra@widget-1.1"}
    assert places(quick("matrix", "--image", "old")) == {"demo@old"}
    assert len(places(quick("matrix", "--image", "widget"))) == 3
    whole = quick("matrix", "--all")
    assert len(places(whole)) == 8 and "optional" not in whole.notes


@pytest.mark.slow
def test_optional_cells_keep_their_results_and_locks(lab, index, quick):
    with_optional_parts(lab, index)
    quick("matrix", "--all")
    lab("lock")
    before = lab.files(".")
    quick("matrix")
    lab("lock")
    assert lab.files(".") == before
    assert quick("matrix", "--check").json["changes"] == []
    (lab.root / "images/old.toml").unlink()
    changes = quick("matrix", "--check", status=1).json["changes"]
    assert {(change["image"], change["change"]) for change in changes} == {("old", "gone")}


def test_marking_a_case_optional_keeps_what_it_gave(lab, index, quick):
    lab.widget_matrix(index)
    lab.write("cases/extra/step.py", script("import widget", "widget"))
    lab.write("cases/extra/case.toml", 'steps = ["step.py"]')
    quick("matrix")
    lab.write("cases/extra/case.toml", 'steps = ["step.py"]\noptional = true')
    quick("matrix")
    cells = json.loads(lab.files("results")["matrix.json"])["cells"]
    assert [cell["verdict"] for cell in cells if cell["case"] == "extra"] == ["pass"] * 3


def test_a_package_on_demand_comes_only_for_a_case_that_names_it(lab, index, quick):
    lab.widget_matrix(index, "p")
    index.add("heavy", "1.0", "2024-03-01")
    index.add("heavy-extras", "1.0", "2024-03-01")
    lab.write(
        "images/widget.toml",
        'packages = ["widget==1.0", "heavy==1.0", "heavy-extras==1.0"]\n'
        'on_demand = ["heavy", "heavy-extras"]',
    )
    lab.write("cases/big.py", script("import heavy_extras", "heavy"))
    light = quick("matrix", "--case", "demo")
    assert light.cells()["demo@widget"] == "pass"
    assert wheels(index) == {"widget"}
    assert quick("matrix", "--case", "big").cells() == {"big@widget": "pass"}


def test_nothing_is_fetched_for_a_cell_whose_base_is_missing(lab, index, engine):
    lab.widget_matrix(index, "p")
    index.add("exporter", "1.0", "2024-03-01")
    lab.write("cases/demo/export.py", script("", "exporter"))
    lab.write("images/widget.toml", 'packages = ["widget==1.0"]\nbase = "fixedin/absent"')
    assert set(lab("matrix", "--engine", engine, "--json").cells().values()) == {"unavailable"}
    assert wheels(index) == set()
