import json
from dataclasses import replace

from support.labs import REPOSITORY
from support.results import HOSTILE, bisection, results

from fixedin.reports.publish import publish
from fixedin.results.bisection_json import bisection_json
from fixedin.results.explanation import explanation_json
from fixedin.results.folder import bisection_name, json_lines, read_results
from fixedin.results.matrix_json import matrix_json


def test_report_and_merge_commands(plain_lab):
    for name, own in (("results", "bp"), ("theirs", "pp")):
        publish(plain_lab.root / name, lambda _, own=own: results(own, HOSTILE))
    plain_lab("report", "--out", "site")
    assert set(plain_lab.files("site")) == {
        *("index.html", "matrix.md", "junit.xml", "matrix.csv", "logs/demo/widget-1.0.log")
    }
    assert plain_lab("report", "--format", "csv").out.startswith("case,workaround,image")
    assert (
        "newly broken: demo in widget-1.0" in plain_lab("report", "--check", "theirs", status=1).out
    )
    before = plain_lab.files("results")
    assert len(plain_lab.json("merge", "theirs", status=1)["conflicts"]) == 1
    assert plain_lab.files("results") == before
    assert not plain_lab.cache.exists(), "nothing ran"


def test_results_from_elsewhere_cannot_write_outside(plain_lab):
    cell = {"case": "../../out", "workaround": None, "image": "i", "verdict": "bug"}
    plain_lab.write("theirs/matrix.json", json.dumps({"format": 1, "cells": [cell]}))
    assert "cannot be a name" in plain_lab("merge", "theirs", status=2).err
    plain_lab.write("theirs/matrix.json", json.dumps({"format": 2, "cells": []}))
    assert "newer fixedin" in plain_lab("merge", "theirs", status=2).err


def test_results_are_read_back_whole(tmp_path):
    fix = bisection({"1.1.0": "b", "1.1.1": "p"}, ("fixed", "1.1.0", "1.1.1"))
    written = publish(tmp_path, lambda _: replace(results("bpoun", w="ppppp"), bisections=(fix,)))
    assert read_results(tmp_path) == written
    assert read_results(tmp_path).bisections[0] == replace(
        fix, probes=tuple(replace(p, result=replace(p.result, log="")) for p in fix.probes)
    )


def test_the_committed_results_are_written_back_byte_for_byte():
    """This holds every stored key and its place, so a new field cannot be stored unnoticed."""
    folder = REPOSITORY / "results"
    stored = read_results(folder)
    documents = {"matrix.json": matrix_json(stored)}
    for found in stored.bisections:
        documents[f"bisect/{bisection_name(found, 'json')}"] = bisection_json(found)
    for found in stored.explanations:
        documents[f"explain/{found.case}.{found.package}.json"] = explanation_json(found)
    assert stored.bisections and stored.explanations
    for name, document in documents.items():
        assert json_lines(document) == (folder / name).read_bytes(), name
        assert json.loads(json_lines(document)) == document, name
