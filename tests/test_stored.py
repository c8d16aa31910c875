"""What an earlier release stored must open, whole. The files in tests/stored are never remade."""

import gzip
import json
import re
import shutil
from inspect import signature

import pytest
from support.labs import REPOSITORY

import fixedin
from fixedin.cli.dispatch import build_parser
from fixedin.monitor import Monitor
from fixedin.results.bisection_json import bisection_json
from fixedin.results.explanation import explanation_json
from fixedin.results.folder import read_results
from fixedin.results.matrix_json import matrix_json
from fixedin.storage.cache import Cache
from fixedin.storage.records import Records

FORMAT_1 = REPOSITORY / "tests/stored/format-1"
STORED = REPOSITORY / "tests/stored"
RELEASES = ["f708af6", "cf52236"]


@pytest.mark.slow
def test_a_format_1_lab_runs_from_its_locks_and_agrees_with_its_results(lab, quick):
    shutil.copytree(FORMAT_1, lab.root, dirs_exist_ok=True)
    done = quick("matrix")
    assert "demo: fixed in six 1.16.0" in done.err, "its bisection still counts"
    assert lab.files("images") == {
        str(path.relative_to(FORMAT_1 / "images")): path.read_bytes()
        for path in (FORMAT_1 / "images").rglob("*.*")
    }
    stored = json.loads((FORMAT_1 / "results/matrix.json").read_text())["cells"]
    for old, new in zip(stored, done.json["cells"], strict=True):
        assert all(old[key] == new[key] for key in ("verdict", "versions", "digest"))


def test_format_1_results_open_whole():
    results = read_results(FORMAT_1 / "results")
    documents = {
        "matrix.json": matrix_json(results),
        "bisect/demo.six.json": bisection_json(results.bisections[0]),
    }
    for name, opened in documents.items():
        stored = json.loads((FORMAT_1 / "results" / name).read_text())
        assert contains(opened, stored)
    assert "six.moves" in results.cells[0].result.log


def contains(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(contains, new, old))
    return new == old


def opened_record(path, cache):
    (cache / "records/ab").mkdir(parents=True)
    (cache / "records/ab/abc-0.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    return Records(Cache(cache, Monitor())).get("abc-0")


def test_a_format_1_record_opens(tmp_path):
    outcome = opened_record(FORMAT_1 / "record.json", tmp_path)
    assert outcome.exit_code == 1
    assert outcome.output.endswith("No module named 'six.moves'\n")


def test_a_record_of_a_test_suite_opens(tmp_path):
    tests = opened_record(STORED / "cf52236/record.json", tmp_path).tests
    assert (tests.passed, tests.skipped) == ({"test_moves.py::test_plain"}, 1)
    assert tests.failing == ["test_moves.py::test_moves"]
    assert "six.moves" in tests.failed[0].error


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_labs_results_open_whole(release):
    folder = STORED / release / "lab/results"
    results = read_results(folder)
    opened = {"matrix.json": matrix_json(results)}
    for found in results.bisections:
        opened[f"bisect/{found.case}.{found.package}.json"] = bisection_json(found)
    for found in results.explanations:
        opened[f"explain/{found.case}.{found.package}.json"] = explanation_json(found)
    for path in folder.rglob("*.json"):
        assert contains(opened[str(path.relative_to(folder))], json.loads(path.read_text())), path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "pins"),
    [("f708af6", [">=1.16.0", ">=1.16.0"]), ("cf52236", [">=1.16.0", None, None])],
)
def test_a_released_lab_passes_its_check_and_keeps_its_locks(lab, quick, release, pins):
    shutil.copytree(STORED / release / "lab", lab.root, dirs_exist_ok=True)
    written = lab.files(".")
    stored = json.loads(written["results/matrix.json"])
    checked = quick("matrix", "--check")
    assert checked.json["changes"] == []
    assert [answer["pin"] for answer in checked.json["answers"]] == pins
    for old, new in zip(stored["cells"], checked.json["cells"], strict=True):
        if old["case"] == "notebook":  # it now runs in IPython, beside the same packages
            assert old["versions"].items() <= new["versions"].items()
            continue
        assert [step["lock"] for step in old["steps"]] == [step["lock"] for step in new["steps"]]
        # In f708af6 `python = "3.12.3"` meant any 3.12, so there the question itself has changed.
        assert old["digest"] == new["digest"] or old["image"] == "patch"
    assert ("Python 3.12.3 was asked for" in checked.notes) is (release == "f708af6")
    quick("matrix")
    lab("lock")
    now = lab.files(".")
    for name, data in written.items():
        if name.startswith("images/"):
            assert now[name] == data
        elif name.startswith(("results/bisect/", "results/explain/")):
            assert contains(json.loads(now[name]), json.loads(data)), name


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_lab_names_no_address_or_machine(release):
    for path in (STORED / release).rglob("*.*"):
        assert not re.search(r"://|/home/|/dev/shm/", path.read_text()), path


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    inner = (key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*inner)


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_flag_and_parameter_is_still_there(release):
    surface = json.loads((STORED / release / "surface.json").read_text())
    parsers = build_parser()[1].parsers
    for command, flags in surface["flags"].items():
        assert set(flags) <= set(parsers[command]._option_string_actions)
    for name, parameters in surface["functions"].items():
        assert list(signature(getattr(fixedin, name)).parameters)[: len(parameters)] == parameters


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_every_released_json_key_is_still_there(lab, engines, release):
    surface = json.loads((STORED / release / "surface.json").read_text())
    shutil.copytree(STORED / release / "lab", lab.root, dirs_exist_ok=True)
    lab.write("good.txt", "six==1.16.0")
    lab.write("bad.txt", "six==1.15.0")
    for command, keys in surface["keys"].items():
        assert set(keys) <= key_paths(lab.json(*command.split())), command
