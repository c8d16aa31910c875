"""What an earlier release stored must open, whole. The files in tests/stored are never remade."""

import gzip
import json
import shutil

from support.labs import REPOSITORY

from fixedin.monitor import Monitor
from fixedin.results.bisection_json import bisection_json
from fixedin.results.folder import read_results
from fixedin.results.matrix_json import matrix_json
from fixedin.storage.cache import Cache
from fixedin.storage.records import Records

FORMAT_1 = REPOSITORY / "tests/stored/format-1"


def test_a_format_1_lab_runs_from_its_locks_and_agrees_with_its_results(lab, quick):
    shutil.copytree(FORMAT_1, lab.root, dirs_exist_ok=True)
    done = quick("matrix")
    assert "demo: fixed in six 1.16.0; attribute holds" in done.err, "its bisection still counts"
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
