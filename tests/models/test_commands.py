"""Each command on a model. Pad before AveragePool is wrong from onnxruntime 1.19.0 to 1.20.1."""

import re
import shlex
import struct
import subprocess

import pytest
from support.github import zipped
from support.labs import script
from support.models import TEXTS
from uv import find_uv_bin

from fixedin.oracles.measures import SHORTEST_SECONDS

AROUND_THE_FIX = "onnxruntime>=1.20.1,<=1.21.0"
NEWEST_OPENCV = "opencv-python-headless>=5.0,<5.2"
FAILING, PASSING = "onnxruntime==1.20.1", "onnxruntime==1.21.0"
STEPS = ("reproduce.py", "model.onnx", "inputs.npz", "expected.npz")
POOL = ["Pad", "AveragePool"]
EXPORT = f"""
    import onnx.parser
    onnx.save(onnx.parser.parse_model({TEXTS["average-pool"]!r}), "made.onnx")
"""


def test_a_matrix_puts_runtimes_side_by_side_and_gives_each_reason(lab, quick):
    sweeps = ("--sweep", AROUND_THE_FIX, "--sweep", NEWEST_OPENCV)
    done = quick("matrix", "gather-nothing.onnx", *sweeps, "--out", "out")
    assert list(done.cells().values()) == ["pass", "pass", "bug", "pass"]
    assert all(len(cell["coordinates"]) == 1 for cell in done.json["cells"])
    first = lab.files("out")
    for text in (done.err, first["matrix.md"].decode(), first["index.html"].decode()):
        words = " ".join(text.replace("\\", "").split())
        assert "runs correctly on onnxruntime 1.20.1, 1.21.0, and on opencv" in words
        assert "opencv-python-headless 5.0.0.93: crashes when run: killed by SIGFPE" in words


def test_the_cells_that_people_would_install_are_run_again(quick):
    cells = quick("matrix", "average-pool.onnx", "--sweep", AROUND_THE_FIX).json["cells"]
    assert [cell["verdict"] for cell in cells] == ["bug", "pass"]
    assert all(sum(cell["counts"].values()) >= 5 for cell in cells)


def test_with_no_sweep_a_matrix_takes_onnxruntime_and_opencv(quick):
    error = quick("matrix", "healthy.onnx", "--with", FAILING, status=2).err
    assert "onnxruntime is swept too" in error
    error = quick("matrix", "healthy.onnx", "--with", "openvino", status=2).err
    assert "names both openvino and onnxruntime" in error


@pytest.mark.slow
def test_why_gives_the_boundaries_and_pins_that_ran(quick):
    found = quick("why", "average-pool.onnx", "--with", FAILING).json
    assert (found["broke"]["before"], found["broke"]["after"]) == ("1.18.1", "1.19.0")
    assert (found["fixed"]["before"], found["fixed"]["after"]) == ("1.20.1", "1.21.0")
    assert found["pins"] == ["onnxruntime>=1.21.0"] and found["reason"].startswith("wrong values")
    assert (found["shrunk"]["ops"], found["shrunk"]["optimizers"]) == (POOL, ["Pad_Fusion"])
    assert found["remedies"][-1]["text"].startswith("Switch off Pad_Fusion")
    assert "compiled code" not in found["markdown"] and "```mermaid" in found["markdown"]


def test_bisect_takes_the_runtime_that_it_is_given(quick):
    found = quick("bisect", "gather-nothing.onnx", "opencv-python-headless", "--range", ">=5,<5.2")
    (boundary,) = found.json["boundaries"]
    assert (boundary["change"], boundary["after"]) == ("fixed", "5.1.0.95")


def test_time_is_that_of_one_inference(quick):
    options = ("--with", PASSING, "--compare", "time", "--reference", FAILING)
    found = quick("run", "healthy.onnx", *options).json
    assert found["value"] < SHORTEST_SECONDS, "which is the least that a whole script is given"


def test_outputs_can_be_compared_with_no_reference(quick):
    options = ("onnxruntime", "--range", ">=1.20.1,<=1.21.0", "--compare", "output")
    done = quick("bisect", "unconfirmed.onnx", *options)
    (boundary,) = done.json["boundaries"]
    assert (boundary["change"], boundary["after"]) == ("changed", "1.21.0")
    assert "[fixedin]" not in done.out + done.err


def test_a_step_may_be_the_model_that_the_step_before_writes(lab, quick):
    lab.write("cases/pool/export.py", script(EXPORT, "numpy", "onnx==1.24.0", python=None))
    lab.write("cases/pool/case.toml", f'steps = ["export.py", "made.onnx --with {FAILING}"]')
    assert quick("run", "pool").json["reason"].startswith("wrong values")
    assert quick("run", "pool", "--with", PASSING).json["verdict"] == "pass"
    assert quick("run", "pool", "--atol", "100").json["verdict"] == "pass"
    lab.write("images/cv.toml", 'packages = ["opencv-python-headless==5.1.0.95"]')
    lab.write("images/ort.toml", f'packages = ["{FAILING}"]')
    assert quick("matrix").cells() == {"pool@cv": "pass", "pool@ort": "bug"}

    lab.write("cases/pool/case.toml", 'steps = ["export.py", "other.onnx"]')
    found = quick("run", "pool", "--with", PASSING).json
    assert found["verdict"] == "other" and "other.onnx: there is no such file" in found["reason"]


def test_new_makes_a_case_that_stands_alone(lab, quick):
    given = ("--with", PASSING, "--input", "x.npz", "--expected", "y-off.npz")
    quick("new", "mine", "healthy.onnx", *given)
    quick("new", "large", "external.onnx", "--with", PASSING)
    for name in ("healthy.onnx", "x.npz", "y-off.npz", "external.onnx", "weights.data"):
        (lab.root / name).unlink()
    found = quick("run", "mine").json
    assert (found["verdict"], found["versions"]["onnxruntime"]) == ("bug", "1.21.0")
    assert quick("run", "large").json["verdict"] == "pass"
    assert quick("inspect", "cases/mine").json["packages"]["onnxruntime"] == "1.21.0"


def test_export_writes_a_small_private_model_that_fails_under_uv(lab, quick):
    done = quick("export", "secret.onnx", "--with", FAILING, "--passing", PASSING, "--out", "out")
    failing, passing = done.json["failing"], done.json["passing"]
    assert (failing["onnxruntime"], passing["onnxruntime"]) == ("1.20.1", "1.21.0")
    assert (failing["python"], failing["numpy"]) == (passing["python"], passing["numpy"])
    files = lab.files("out")
    steps = {name for name in files if name.startswith("steps/")}
    assert steps == {f"steps/{name}" for name in STEPS}
    for content in files.values():
        assert b"secret" not in content.lower() and struct.pack("f", 1234.5) not in content
    assert "names, weights and inputs are made up" in done.notes

    text, issue = files["steps/reproduce.py"].decode(), files["ISSUE.md"].decode()
    assert len(text.splitlines()) <= 22 and "fixedin" not in text and text in issue
    assert issue.startswith("# Pad then AveragePool gives wrong values in onnxruntime 1.20.1")
    python = next(lab.cache.glob(f"pythons/{failing['python']}-*")) / "bin/python"
    uv = [find_uv_bin(), "run", "-q", "--python", python, "--cache-dir", lab.cache / "uv"]
    commands = re.findall(r"(?m)^uv run (.*)  # (fails|passes)$", issue)
    assert [ending for _, ending in commands] == ["fails", "passes"]
    for (words, _), status in zip(commands, (1, 0), strict=True):
        command = [*uv, *shlex.split(words)]
        ran = subprocess.run(command, cwd=lab.root / "out", capture_output=True, text=True)
        assert ran.returncode == status and ("Mismatched" in ran.stderr) == bool(status)


def test_export_of_a_crash_needs_no_expected_values(lab, quick):
    sides = ("--with", "opencv-python-headless==5.0.0.93", "--passing", "cv2==5.1.0.95")
    found = quick("export", "gather-nothing.onnx", *sides).json
    assert "steps/inputs.npz" in found["files"] and "steps/expected.npz" not in found["files"]
    assert "SIGFPE" in (lab.root / found["folder"] / "ISSUE.md").read_text()


@pytest.mark.slow
def test_on_a_cluster(quick, cluster):
    address, _ = cluster()
    done = quick("matrix", "average-pool.onnx", "--sweep", AROUND_THE_FIX, "--scheduler", address)
    assert list(done.cells().values()) == ["bug", "pass"]


@pytest.mark.slow
def test_in_baked_images(lab, own_recipe):
    found = lab.json("run", "external.onnx", "--with", PASSING, "--baked")
    assert (found["verdict"], found["reason"]) == ("pass", "")


@pytest.mark.slow
def test_upgrade_takes_a_model_as_its_check(lab, quick):
    lab.write(
        "pyproject.toml", '[project]\nname="app"\nversion="1"\ndependencies=["onnxruntime<1.21"]'
    )
    lab.write("requirements.txt", "onnxruntime==1.18.1\n")
    found = quick("upgrade", "onnxruntime", "average-pool.onnx", "--project", ".").json
    (held,) = found["held"]
    assert (held["version"], held["first_bad"]) == ("1.18.1", "1.19.0")
    assert held["error"].startswith("wrong values")


@pytest.mark.slow
def test_a_report_with_an_attached_model_and_no_code_is_answered(lab, quick, github):
    archive = zipped({"m/model.onnx": (lab.root / "average-pool.onnx").read_bytes()})
    link = github.attach("model.zip", archive)
    github.body = f"This model gives wrong values with onnxruntime 1.20.1: {link}"
    found = quick("why", github.address, "--yes", env=github.env).json
    assert (found["broke"]["after"], found["fixed"]["after"]) == ("1.19.0", "1.21.0")
    assert "gives wrong values" in found["quote"]
