"""What one release of one runtime is said to do with a model. The bugs are real."""

import pytest

from fixedin.outside import host

RIGHT = "onnxruntime==1.21.0"
FUSES_WRONGLY = "onnxruntime==1.20.1"
OPENCV = "opencv-python-headless==5.1.0.95"


def verdict(quick, model, *options):
    found = quick("run", f"{model}.onnx", *options).json
    return found["verdict"], found["reason"]


def test_a_healthy_model_passes_on_each_engine(lab, engine):
    found = lab.json("run", "healthy.onnx", "--with", RIGHT, "--engine", engine)
    assert (found["verdict"], found["reason"]) == ("pass", "")
    assert found["versions"]["onnxruntime"] == "1.21.0"
    assert any("OpenCV" in note and "agree" in note for note in found["notes"])


@pytest.mark.parametrize(
    "runtime",
    [
        OPENCV,
        "openvino==2026.5.1",
        pytest.param("onnxruntime==1.4.0", marks=pytest.mark.slow),
        pytest.param("opencv-python-headless==4.1.2.30", marks=pytest.mark.slow),
        pytest.param("openvino==2022.3.2", marks=pytest.mark.slow),
    ],
)
def test_each_runtime_runs_it_from_its_oldest_release_on(quick, runtime):
    found = quick("run", "healthy.onnx", "--with", runtime).json
    assert (found["verdict"], found["reason"]) == ("pass", "")
    assert "onnxruntime" not in found["versions"] or runtime.startswith("onnxruntime")


@pytest.mark.parametrize(
    ("model", "runtime", "reason"),
    [
        ("average-pool", FUSES_WRONGLY, "wrong values: with inputs of both signs, the output 'y'"),
        ("max-pool", RIGHT, "wrong values: with negative inputs"),
        ("two-casts", RIGHT, "wrong values"),  # with its optimisations off too
        ("new-ir", RIGHT, "refused for its opset or IR version: Unsupported model IR version: 11"),
        (
            "gather-nothing",
            "opencv-python-headless==5.0.0.93",
            "crashes when run: killed by SIGFPE",
        ),
        ("unconfirmed", OPENCV, "cannot load: "),
    ],
)
def test_each_kind_of_bug_is_told_apart(quick, model, runtime, reason):
    said, why = verdict(quick, model, "--with", runtime)
    assert said == "bug" and why.startswith(reason), why


def test_one_implementation_alone_makes_no_release_wrong(quick):
    said, why = verdict(quick, "unconfirmed", "--with", FUSES_WRONGLY)
    assert said == "other" and why.startswith("only differs: ")
    said, why = verdict(quick, "unconfirmed", "--with", RIGHT)
    assert said == "pass" and "no two implementations confirm" in why


@pytest.mark.parametrize("runtime", [RIGHT, "openvino==2026.5.1"])
def test_a_random_node_makes_no_release_wrong(quick, runtime):
    said, why = verdict(quick, "random", "--with", runtime)
    assert said == "pass" and "'y' was not compared" in why and "'noise'" in why


@pytest.mark.parametrize("runtime", [RIGHT, OPENCV, "openvino==2026.5.1"])
def test_inputs_outside_an_operators_domain_are_left_out(quick, runtime):
    assert verdict(quick, "hidden-nan", "--with", runtime) == ("pass", "")


def test_a_setting_that_was_guessed_makes_no_release_wrong(quick):
    said, why = verdict(quick, "takes-an-axis", "--with", RIGHT)
    assert said == "other" and "CumSum" in why and "--input" in why
    assert verdict(quick, "takes-a-threshold", "--with", RIGHT)[0] == "pass"


def test_where_no_runtime_accepts_it_the_node_is_named(quick):
    said, why = verdict(quick, "cannot-reshape", "--with", RIGHT, "--repeat", "2")
    assert said == "other" and why.startswith("the model or its inputs are at fault")
    assert "the node '<b>the|culprit' (Reshape)" in why and "--shape" in why
    found = quick("why", "cannot-reshape.onnx", "--with", RIGHT, status=1).json
    assert (found["outcome"], found["pins"]) == ("not-reproduced", [])
    assert "culprit" in found["markdown"]


def test_other_sizes_are_tried_where_the_first_are_refused(quick):
    done = quick("run", "needs-two.onnx", "--with", RIGHT)
    assert (done.json["verdict"], done.json["reason"]) == ("pass", "")
    assert "'x' is 2x3" in done.notes
    assert verdict(quick, "needs-two", "--with", RIGHT, "--shape", "x=1x3")[0] == "other"


def test_the_users_inputs_replace_the_made_ones(quick):
    assert verdict(quick, "max-pool", "--with", RIGHT, "--input", "positive.npz") == ("pass", "")


@pytest.mark.parametrize("inputs", ["x.npz", "x.npy"])
def test_the_users_outputs_decide(quick, inputs):
    given = ("--with", RIGHT, "--input", inputs, "--expected")
    assert verdict(quick, "healthy", *given, "y.npz") == ("pass", "")
    done = quick("run", "healthy.onnx", *given, "y-off.npz")
    assert done.json["verdict"] == "bug" and "off by up to 0.05" in done.json["reason"]
    assert "agree with each other" in done.notes
    assert verdict(quick, "healthy", *given, "y-off.npz", "--atol", "0.1") == ("pass", "")


def test_external_data_is_linked_into_the_container_and_not_copied(lab, quick, bwrap):
    assert verdict(quick, "external", "--with", RIGHT) == ("pass", "")
    command = ("shell", "external.onnx", "--with", RIGHT, "--engine", bwrap, "-c")
    assert int(lab(*command, "stat -c %h /case/weights.data").out) > 1
    assert lab(*command, "ls -A /work").out == ""


@pytest.mark.skipif(host.gpu() is not None, reason="this is what happens with no GPU")
@pytest.mark.parametrize("runtime", ["tensorrt", "onnxruntime-gpu==1.21.0"])
def test_a_gpu_runtime_is_unavailable_with_no_gpu(quick, runtime):
    assert verdict(quick, "healthy", "--with", runtime) == ("unavailable", "needs a GPU")


def test_a_gpu_provider_that_falls_back_is_no_gpu_result(lab, bwrap):
    """The CPU build has no CUDA provider, so it would fall back."""
    task = '{"role": "run", "file": "healthy.onnx", "runtime": "onnxruntime_gpu", "mode": "check"}'
    start = f"python /case/.fixedin/start.py '{task}'"
    done = lab("shell", "healthy.onnx", "--with", RIGHT, "--engine", bwrap, "-c", start, status=1)
    assert "not tried: onnxruntime fell back to the CPU" in done.out


@pytest.mark.slow
def test_tensorrt_for_rtx_says_only_that_it_builds(quick):
    runtime = ("--with", "tensorrt-rtx==1.7.1.116")
    assert verdict(quick, "healthy", *runtime) == ("pass", "it parses and builds, and was not run")
    said, why = verdict(quick, "unconfirmed", *runtime)
    assert said == "bug" and why.startswith("cannot load: ")
