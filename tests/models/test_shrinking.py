"""`shrink` on real runtimes. Pad before AveragePool is wrong from onnxruntime 1.19.0 to 1.20.1."""

import json
import signal
import subprocess

import pytest
from support.labs import script, wait_for
from support.models import TEXTS
from support.projects import commit

FAILING, PASSING = "onnxruntime==1.20.1", "onnxruntime==1.21.0"
POOL = ["Pad", "AveragePool"]
WRITE = """
    import onnx.parser
    onnx.save(onnx.parser.parse_model({text!r}), "made.onnx")
"""
LOAD = """
    import numpy as np, onnxruntime as ort
    session = ort.InferenceSession("made.onnx", providers=["CPUExecutionProvider"])
    (y,) = session.run(None, {{"x": np.ones({shape}, "f")}})
    assert y[0, 0, 0, 0] < 0.5, "the corner leaves out the padding"
"""


def write_case(lab, model, shape):
    writing = WRITE.format(text=TEXTS[model])
    lab.write("cases/pool/export.py", script(writing, "numpy", "onnx==1.24.0", python=None))
    lab.write("cases/pool/load.py", script(LOAD.format(shape=shape), "numpy", FAILING, python=None))
    lab.write("cases/pool/case.toml", 'steps = ["export.py", "load.py"]\nfails_in = "load.py"')


def test_the_small_model_fails_and_passes_as_the_whole_one(lab, engine):
    options = ("--with", FAILING, "--passing", PASSING, "--out", "out", "--engine", engine)
    done = lab("shrink", "hidden-pool.onnx", *options, "--json")
    found = done.json
    assert (found["nodes_before"], found["nodes_after"], found["ops"]) == (62, 2, POOL)
    assert (found["optimizers"], found["complete"]) == (["Pad_Fusion"], True)
    assert found["file"] == "out/hidden-pool.shrunk.onnx" and found["runs"] > 10
    assert found["graph"][0]["takes"] == ["float32[1,4,2,2]"], "its tensors are small too"
    assert "disabled_optimizers=off" in done.err
    given = ("--input", "out/hidden-pool.shrunk.inputs.npz", "--engine", engine)
    given += ("--expected", "out/hidden-pool.shrunk.expected.npz")
    runs = [lab.json("run", found["file"], "--with", pin, *given) for pin in (FAILING, PASSING)]
    assert [run["verdict"] for run in runs] == ["bug", "pass"]


@pytest.mark.parametrize(
    ("model", "failing", "ops", "optimizers"),
    [
        ("pool-in-loop", FAILING, POOL, ["Pad_Fusion"]),
        ("max-pool", FAILING, ["Pad", "MaxPool"], ["Pad_Fusion"]),
        ("two-casts", FAILING, ["Cast", "Cast"], []),
        ("hidden-clip", "opencv-python-headless==4.6.0.66", ["Clip"], []),
        ("gather-nothing", "opencv-python-headless==5.0.0.93", ["GatherND"], []),
    ],
)
def test_each_kind_of_failure_gets_its_smallest_graph(quick, model, failing, ops, optimizers):
    found = quick("shrink", f"{model}.onnx", "--with", failing, "--out", "out").json
    assert (found["ops"], found["optimizers"]) == (ops, optimizers)


def test_why_does_not_shrink_again_what_it_has_shrunk(quick):
    first, again = (quick("why", "hidden-pool.onnx", "--with", FAILING).json for _ in range(2))
    assert first["shrunk"]["ops"] == POOL
    assert (again["runs"], again["shrunk"]) == (0, first["shrunk"] | {"runs": 0})


def test_a_script_is_watched_for_its_model_and_its_inputs(lab, quick):
    write_case(lab, "average-pool", (1, 1, 4, 4))
    error = quick("shrink", "pool", "--model", "mode.onnx", "--out", "out", status=2).err
    assert "Did you mean 'made.onnx'?" in error
    done = quick("shrink", "pool", "--model", "made.onnx", "--out", "out")
    assert (done.json["ops"], done.json["script"]) == (POOL, "load.py")
    assert "load.py itself was not run that way" in " ".join(done.err.split())


def test_explain_keeps_the_nodes_beside_a_boundary(lab, quick):
    write_case(lab, "average-pool", (1, 1, 4, 4))
    lab.write("images/ort.toml", f'packages = ["{FAILING}"]')
    quick("matrix")
    done = quick("explain", "pool", "onnxruntime", "--between", "1.20.1", "1.21.0")
    (boundary,) = done.json["boundaries"]
    assert boundary["shrunk"][0]["passing"] == "onnxruntime 1.21.0"
    files = lab.files("results")
    for text in (done.err, files["matrix.md"].decode(), files["index.html"].decode()):
        assert "fixed for Pad then AveragePool" in text and "compiled code of" not in text


def test_the_nodes_and_the_optimizer_rank_the_commits(lab, quick, tmp_path):
    quick("run", "average-pool.onnx", "--with", FAILING)
    installed = next(lab.cache.glob("environments/*/lib/*/site-packages/onnxruntime-1.20.1.*"))
    sources = installed.parent.glob("onnxruntime/capi/*.py")
    repository = tmp_path / "repository"
    commit(repository, {f"onnxruntime/capi/{path.name}": path.read_text() for path in sources})
    git = ["git", "-C", repository]
    subprocess.run([*git, "tag", "v1.20.1"], check=True)
    names = ("wrong_values_output", "pad_fusion", "session_inputs")
    shas = {name: commit(repository, {f"core/{name}.cc": name}) for name in names}
    subprocess.run([*git, "tag", "v1.21.0"], check=True)
    between = ("--between", "1.20.1", "1.21.0", "--repo", repository)
    (boundary,) = quick("explain", "average-pool.onnx", "onnxruntime", *between).json["boundaries"]
    assert boundary["commits"][0]["sha"] == shas["pad_fusion"]
    assert not any(one["tested"] for one in boundary["commits"])


def test_a_model_that_no_runtime_accepts_is_the_exporters_fault(lab, quick):
    write_case(lab, "cannot-reshape", (2, 3))
    found = quick("shrink", "pool").json
    assert (found["file"], found["ops"]) == (None, [])
    assert found["fault"].startswith("The fault is the exporter's, in the model that export.py")
    assert "the node '<b>the|culprit' (Reshape)" in found["fault"]
    (stored,) = json.loads(lab.files("results")["explain/pool.onnxruntime.json"])["shrunk"]
    assert stored["fault"] == found["fault"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("healthy.onnx", "--with", FAILING), 1, "passes, so there is nothing to shrink"),
        (("new-ir.onnx", "--with", FAILING), 1, "No node is to blame"),
        (("max-pool.onnx", "--with", FAILING, "--passing", PASSING), 1, "1.21.0 gives bug"),
        (("unused-weight.onnx", "--with", "cv2==4.6.0.66"), 1, "a weight that no node uses"),
        (("max-pool.onnx", "--with", FAILING, "--signature", "SIGFPE"), 1, "not with its bug"),
        (("plain.py",), 2, "has no model"),
        (("healthy.onnx", "--model", "other.onnx"), 2, "does not load 'other.onnx'"),
    ],
)
def test_what_cannot_be_shrunk_says_why_and_writes_nothing(lab, quick, arguments, status, words):
    lab.write("plain.py", script("assert False"))
    assert words in quick("shrink", *arguments, "--out", "out", status=status).err
    assert not (lab.root / "out").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_leaves_the_users_files_as_they_were(lab, stop):
    before = lab.files(".")
    process = lab.start("shrink", "pool-in-loop.onnx", "--with", FAILING, "--engine", "bwrap")
    wait_for(lambda: any(lab.cache.glob("running/*/*/case/.fixedin/smaller/*")))
    process.send_signal(stop)
    lab.finish(process, status=None)
    assert lab.files(".") == before
