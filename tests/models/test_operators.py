"""`operators` on real runtimes. One test of AveragePool passes on OpenCV 5.0 and fails on 5.1."""

import pytest

OLDER, BOTH = "opencv-python-headless==5.0.0.93", "opencv-python-headless>=5.0,<=5.1.0.95"
BROKEN = "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def results_by_version(document):
    by_version = {}
    for op in document["operators"]:
        for test, results in op["tests"].items():
            for version, result in results.items():
                by_version.setdefault(version, {})[test] = result
    return by_version


@pytest.mark.slow
def test_a_new_release_runs_alone_and_its_regression_fails_a_check(lab, quick):
    usual = ("operators", "--op", "AveragePool", "--out", "table")
    first = quick(*usual, "--sweep", OLDER).json
    assert first["regressions"] == [] and first["totals"][0]["pass"] > 15

    before = lab.files("table")
    added = quick(*usual, "--sweep", BOTH).json
    assert added["ran"] == [{"package": "opencv-python-headless", "version": "5.1.0.95"}]
    (found,) = added["regressions"]
    assert (found["test"], found["op"], found["new"]) == (BROKEN, "AveragePool", True)
    assert (found["before"], found["after"], found["runs"]) == ("5.0.0.93", "5.1.0.95", 5)
    assert quick(*usual, "--sweep", BOTH, "--check").json["ran"] == []

    for name, content in before.items():
        lab.write(f"table/{name}", content)
    checked = quick(*usual, "--sweep", BOTH, "--check", status=1).json
    assert [one["test"] for one in checked["regressions"]] == [BROKEN]
    assert lab.files("table") == before


@pytest.mark.slow
def test_each_way_to_end_is_told_apart_and_a_crash_costs_one_test(quick):
    ops = [word for op in ("Gemm", "Cast", "LogSoftmax") for word in ("--op", op)]
    sweeps = ("--sweep", OLDER, "--sweep", "onnxruntime==1.20.1")
    ran = results_by_version(quick("operators", *ops, *sweeps, "--out", "table").json)
    assert ran["5.0.0.93"]["gemm_linear_empty_batch_no_bias_expanded"] == "crash"
    assert ran["5.0.0.93"]["logsoftmax_small_log_probability_float64_axis_0"] == "error"
    assert ran["5.0.0.93"]["logsoftmax_axis_0"] == ran["1.20.1"]["logsoftmax_axis_0"] == "pass"
    assert ran["5.0.0.93"]["cast_FLOAT_to_BFLOAT16"] == "untried"
    assert ran["1.20.1"]["gemm_alpha"] == "refused"
    assert "wrong" in ran["5.0.0.93"].values()


@pytest.mark.slow
def test_a_regression_becomes_a_reproducer_that_ran(lab, quick):
    done = quick("operators", "--export", BROKEN, "--out", "out").json
    assert done["failing"]["opencv-python-headless"] == "5.1.0.95"
    assert done["passing"]["opencv-python-headless"] == "5.0.0.93"
    assert b"It passes on 5.0.0.93, and fails on 5.1.0.95" in lab.files("out")["ISSUE.md"]


def test_inspect_and_why_give_a_hint_from_the_stored_table(lab, quick):
    hint = "OpenCV 5.0.0.93 passes no test of DynamicQuantizeLinear; the first that does is 5.1"
    assert hint in quick("inspect", "dynamic-quantize.onnx").notes
    assert hint in quick("why", "dynamic-quantize.onnx", "--with", OLDER, "--max-time", 20).notes
