import json
import subprocess
import sys

import pytest
from support.labs import REPOSITORY, script

import fixedin

VERDICTS = {
    "demo@widget-1.0": "bug",
    "demo@widget-1.1": "bug",
    "demo@widget-1.2": "pass",
    **{f"demo/avoid@widget-1.{n}": "pass" for n in range(3)},
}


def ran(done):
    return sorted(key for key, cached in done.cells("cached").items() if not cached)


def test_verdicts_results_and_locks(lab, index, engine):
    lab.widget_matrix(index)
    done = lab("matrix", "--engine", engine, "--json")
    assert done.cells() == VERDICTS
    assert f"engine: {engine}" in done.err
    assert "demo: fixed in widget 1.2; avoid holds in all 3 columns" in done.err
    assert done.cells("versions")["demo@widget-1.1"]["widget"] == "1.1"
    assert len(list(lab.cache.glob("environments/*/lib/*/*/widget-1.1.dist-info"))) == 1
    results = lab.files("results")
    logs = [results[f"logs/demo/widget-1.{n}.log"].split(b"\n") for n in (0, 1)]
    assert logs[0][1] == logs[1][1], "the export prints random bytes, and must have run once"
    assert b"(logs/demo/widget-1.1.log)" in results["matrix.md"]
    assert b"://" not in b"".join(lab.files("images/locks").values())
    assert str(lab.root.parent).encode() not in b"".join(results.values())


@pytest.mark.slow
def test_a_second_run_needs_no_container_and_no_index(lab, index, quick):
    lab.vary_set_order()
    lab.widget_matrix(index)
    quick("matrix")
    before = lab.files(".")
    index.requests.clear()
    assert ran(quick("matrix")) == []
    assert index.requests == []
    assert len(ran(quick("matrix", "--rerun"))) == 6
    assert lab.files(".") == before, "the same verdicts must give the same bytes"


@pytest.mark.slow
def test_an_edit_reruns_only_the_cells_that_it_feeds(lab, index, quick):
    lab.widget_matrix(index)
    quick("matrix")
    lab.write("cases/demo/README.md", "words")
    lab.write("cases/demo/safe.py", script("import widget", "widget==1.0"))
    assert ran(quick("matrix")) == [f"demo/avoid@widget-1.{n}" for n in range(3)]
    case = lab.root / "cases/demo/case.toml"
    case.write_text(case.read_text().replace('"the bug"', '"another"'))
    done = quick("matrix")
    assert (ran(done), done.cells()["demo@widget-1.0"]) == ([], "other")
    lab.write("cases/demo/data.txt", "any step may read this")
    assert len(ran(quick("matrix"))) == 6


@pytest.mark.slow
def test_a_filtered_run_keeps_the_rest_and_a_removed_row_goes(lab, index, quick):
    lab.widget_matrix(index)
    quick("matrix", "--image", "widget-1.0")
    assert list(quick("matrix", "--image", "*.2").cells()) == [
        "demo@widget-1.2",
        "demo/avoid@widget-1.2",
    ]
    assert len(json.loads(lab.files("results")["matrix.json"])["cells"]) == 4
    lab.write("cases/demo/case.toml", 'steps = ["export.py", "safe.py"]')
    quick("matrix")
    assert sorted(lab.files("results")) == ["index.html", "matrix.json", "matrix.md"]


@pytest.mark.slow
def test_check_writes_nothing_and_tells_of_a_fixing_release(lab, index, quick):
    lab.widget_matrix(index, "bb")
    before = lab.files(".")
    quick("matrix", "--check", status=1)
    assert lab.files(".") == before
    quick("matrix")
    index.add("widget", "1.2", "2024-04-01", "def check(): pass")
    assert quick("matrix", "--check").json["changes"] == []
    assert "widget-1.2" not in lab("lock").out
    assert "added widget-1.2" in lab("lock", "--upgrade").out
    before = lab.files(".")
    changes = quick("matrix", "--check", status=1).json["changes"]
    assert [(c["workaround"], c["image"], c["change"]) for c in changes] == [
        (None, "widget-1.2", "newly fixed"),
        ("avoid", "widget-1.2", "new"),
    ]
    assert lab.files(".") == before


@pytest.mark.slow
def test_cells_that_cannot_run_or_do_not_apply(lab, index, quick):
    lab.widget_matrix(index, "bu")
    index.add("gadget", "1.0", "2024-03-01")
    lab.write("images/gadget.toml", 'packages = ["gadget==1.0"]')
    lab.write("images/elsewhere.toml", 'packages = ["widget==1.0"]\ncases = ["other-*"]')
    cells = quick("matrix").cells()
    assert [cells[f"demo@{name}"] for name in ("widget-1.1", "gadget", "elsewhere")] == [
        "unavailable",
        "n/a",
        "n/a",
    ]
    index.status = 503
    assert quick("matrix", "--check").cells() == cells


def test_a_misspelt_package_is_refused_though_no_cell_would_use_it(lab, index, quick):
    lab.widget_matrix(index)
    typo = lab.write("images/typo.toml", 'packages = ["nunpy==1.26.4"]')
    assert "typo.toml: packages: the index has no package 'nunpy'" in quick("matrix", status=2).err
    typo.unlink()
    lab.write("cases/typo.py", script("", "nunpy"))
    assert "Did you mean 'numpy'?" in quick("matrix", status=2).err


def test_without_a_gpu_nothing_is_fetched_for_its_cells(lab, index, monkeypatch):
    lab.widget_matrix(index)
    lab.write("images/widget.toml", 'packages = ["widget==1.0"]\ngpu = true')
    monkeypatch.setattr("fixedin.outside.host.gpu", lambda: None)
    monkeypatch.setattr("os.environ", lab.env)
    cells = fixedin.matrix(lab=lab.root)["cells"]
    assert {(cell["verdict"], cell["reason"]) for cell in cells} == {("unavailable", "needs a GPU")}
    assert index.requests == []


@pytest.mark.slow
def test_shards_merge_to_the_whole(lab, index, quick):
    lab.vary_set_order()
    lab.widget_matrix(index)
    lab.write("cases/demo/export.py", script("open('model', 'w').write('weights')"))
    quick("matrix", "--out", "whole")
    shards = [quick("matrix", "--shard", f"{n}/4", "--out", f"s{n}").cells() for n in range(1, 5)]
    assert [len(shard) for shard in shards] == [2, 2, 2, 0]
    assert all(len({key.split("@")[1] for key in shard}) <= 1 for shard in shards)
    lab("merge", "s3", "s1/matrix.json", "s4", "s2")
    assert lab.files("results") == lab.files("whole")


@pytest.mark.slow
def test_nox_passes_on_arguments_stdout_and_exit_status(lab, index):
    lab.widget_matrix(index)

    def nox(*arguments):
        command = [sys.executable, "-m", "nox", "-f", REPOSITORY / "noxfile.py", "--no-venv"]
        command += ["-s", "matrix", "--", *arguments]
        return subprocess.run(command, cwd=lab.root, env=lab.env, capture_output=True, text=True)

    assert len(json.loads(nox("--json").stdout)["cells"]) == 6
    assert nox("--case", "absent").returncode == 2


def test_a_check_in_which_nothing_could_run_fails(lab, index, quick, bwrap):
    lab.widget_matrix(index, "bp")
    quick("matrix")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }\nbase = "absent"')
    done = lab("matrix", "--check", "--engine", bwrap, "--json", status=1)
    assert "Nothing was checked" in done.notes
    assert "No verdict differs" not in done.err


@pytest.mark.parametrize(
    ("image", "header", "words"),
    [
        ('cases = ["demo"]', "", "images/widget.toml lists only other cases under `cases`"),
        ("", '# [tool.fixedin]\n# images = ["no"]\n', "cases/new.py lists only other images"),
    ],
)
def test_a_case_that_no_image_applies_to_is_named(lab, index, quick, image, header, words):
    lab.widget_matrix(index, "p")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }\n' + image)
    lab.write("cases/new.py", script("", "widget").replace("# ///\n", header + "# ///\n"))
    done = quick("matrix", "--case", "new")
    assert words in done.notes and words in done.err


@pytest.mark.slow
def test_the_verdicts_of_an_edited_workaround_are_dropped(lab, index, quick):
    lab.widget_matrix(index)
    quick("matrix")
    quick("matrix", "--image", "widget-1.0", "--out", "older")
    quick("bisect", "demo", "widget")
    lab.write("cases/demo/safe.py", script("import widget; widget.check()", "widget==1.0"))
    assert "2 stored verdicts were dropped" in quick("matrix", "--image", "widget-1.2").notes
    conflicts = lab.json("merge", "older", status=1)["conflicts"]
    assert [conflict["workaround"] for conflict in conflicts] == ["avoid"]
    results = lab.files("results")
    assert b"|+ avoid| |pass|" in results["matrix.md"]
    assert json.loads(results["bisect/demo.widget.json"])["workarounds"] == {}


@pytest.mark.slow
def test_sweeps_of_different_ranges_merge_to_one_answer(lab, index, quick):
    lab.vary_set_order()
    lab.widget_matrix(index, "bbpp")
    for name, versions in (("old", "<1.2"), ("new", ">=1.2")):
        lab.write(
            "images/widget.toml", f'sweep = {{ package = "widget", versions = "{versions}" }}'
        )
        quick("matrix", "--out", name)
    lab("merge", "old", "new", "--out", "one")
    lab("merge", "new", "old", "--out", "other")
    assert lab.files("one") == lab.files("other")
    assert b"fixed in widget 1.2" in lab.files("one")["matrix.md"]
