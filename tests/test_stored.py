"""What an earlier release stored must open, whole. The files in tests/stored are never remade."""

import gzip
import json
import shutil
from inspect import signature

from support.labs import REPOSITORY

import fixedin
from fixedin.cli.dispatch import build_parser
from fixedin.monitor import Monitor
from fixedin.results.bisection_json import bisection_json
from fixedin.results.folder import read_results
from fixedin.results.matrix_json import matrix_json
from fixedin.storage.cache import Cache
from fixedin.storage.records import Records

FORMAT_1 = REPOSITORY / "tests/stored/format-1"
RELEASED = REPOSITORY / "tests/stored/f708af6"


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


def test_a_format_1_record_opens(tmp_path):
    (tmp_path / "records/ab").mkdir(parents=True)
    packed = gzip.compress((FORMAT_1 / "record.json").read_bytes())
    (tmp_path / "records/ab/abc-0.json.gz").write_bytes(packed)
    outcome = Records(Cache(tmp_path, Monitor())).get("abc-0")
    assert outcome.exit_code == 1
    assert outcome.output.endswith("No module named 'six.moves'\n")


def test_a_lab_of_f708af6_opens_whole_and_passes_its_check(lab, quick):
    shutil.copytree(RELEASED / "lab", lab.root, dirs_exist_ok=True)
    written = lab.files(".")
    stored = json.loads(written["results/matrix.json"])
    assert contains(matrix_json(read_results(lab.root / "results")), stored)
    for found in read_results(lab.root / "results").bisections:
        old = json.loads(written[f"results/bisect/{found.case}.six.json"])
        assert contains(bisection_json(found), old)
    checked = quick("matrix", "--check")
    assert checked.json["changes"] == []
    assert [answer["pin"] for answer in checked.json["answers"]] == [">=1.16.0"] * 2
    for old, new in zip(stored["cells"], checked.json["cells"], strict=True):
        assert [step["lock"] for step in old["steps"]] == [step["lock"] for step in new["steps"]]
        # Its `python = "3.12.3"` meant any 3.12, so there the question itself has changed.
        assert old["digest"] == new["digest"] or old["image"] == "patch"
    assert "Python 3.12.3 was asked for" in checked.notes
    quick("matrix")
    lab("lock")
    locks = {name: data for name, data in written.items() if name.startswith("images/")}
    assert locks.items() <= lab.files(".").items()


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    inner = (key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*inner)


def test_every_flag_function_and_json_key_of_f708af6_is_still_there(lab, engines):
    surface = json.loads((RELEASED / "surface.json").read_text())
    parsers = build_parser()[1].parsers
    for command, flags in surface["flags"].items():
        assert set(flags) <= set(parsers[command]._option_string_actions)
    for name, parameters in surface["functions"].items():
        assert list(signature(getattr(fixedin, name)).parameters)[: len(parameters)] == parameters
    shutil.copytree(RELEASED / "lab", lab.root, dirs_exist_ok=True)
    lab.write("good.txt", "six==1.16.0")
    lab.write("bad.txt", "six==1.15.0")
    for command, keys in surface["keys"].items():
        assert set(keys) <= key_paths(lab.json(*command.split())), command
