"""`shrink` beside Polygraphy's `debug reduce`, on five failures, in one run."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download
from support.graphs import among_harmless
from uv import find_uv_bin

from benchmarks.measuring import FIXEDIN, JOBS, Ratio, say, timed

_OPENCV = "opencv-python-headless"
_TOOLS = (
    "polygraphy==0.53.6",
    "onnx-graphsurgeon",
    "colored",
    "onnx==1.17.0",
    "onnxruntime==1.20.1",
)
_TOKENS = ("input_ids:[1,16]", "attention_mask:[1,16]", "token_type_ids:[1,16]")
_WRITE = "import sys, onnx.parser; onnx.save(onnx.parser.parse_model(sys.argv[2]), sys.argv[1])"
_TO_FP16 = """
import sys, onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
onnx.save(convert_float_to_float16(onnx.load(sys.argv[1]), keep_io_types=True), sys.argv[2])
"""
_COUNT = """
import sys, onnx
def count(graph):
    inner = [one.g for node in graph.node for one in node.attribute if one.HasField("g")]
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count, inner))
print(count(onnx.load(sys.argv[1]).graph))
"""
# Polygraphy's check. It exits 1 where one release gives the error, and the other passes.
_CHECK = """
import subprocess, sys
bad, good, kind, error = sys.argv[1:]
def run(python):
    return subprocess.run([python, "try.py", kind], capture_output=True, text=True)
failed = run(bad)
sys.exit(failed.returncode != 0 and error in failed.stderr and run(good).returncode == 0)
"""
_TRY = """
import sys
import numpy as np
model = "polygraphy_debug.onnx"
if sys.argv[1] == "opencv":
    import cv2
    sys.exit(cv2.dnn.readNetFromONNX(model).empty())
import onnxruntime as ort
options = ort.SessionOptions()
options.intra_op_num_threads = 1
session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
if sys.argv[1] == "values":
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    plain = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    made = np.random.RandomState(0).randn
    feeds = {x.name: made(*x.shape).astype("f") for x in session.get_inputs()}
    for got, expected in zip(session.run(None, feeds), plain.run(None, feeds)):
        np.testing.assert_allclose(got, expected, atol=1e-3)
"""


@dataclass(frozen=True)
class Failure:
    name: str
    failing: str
    passing: str
    kind: str  # what `_TRY` does
    error: str
    shapes: tuple[str, ...] = ()  # for Polygraphy; not where the error needs symbolic sizes


_POOL = ("onnxruntime==1.20.1", "onnxruntime==1.21.0", "values", "Not equal to tolerance")
_FAILURES = (
    Failure("average-pool", *_POOL),
    Failure("average-pool-in-loop", *_POOL),
    Failure("clip", f"{_OPENCV}==4.6.0.66", f"{_OPENCV}==4.7.0.72", "opencv", "input_size()"),
    Failure(
        "minilm-fp16", "onnxruntime==1.24.4", "onnxruntime==1.22.1", "load", "by a name", _TOKENS
    ),
    Failure(
        "minilm-int8",
        f"{_OPENCV}==5.0.0.93",
        f"{_OPENCV}==5.1.0.95",
        "opencv",
        "isDynamic",
    ),
)


def measure(folder: Path, rounds: int) -> list[Ratio]:
    tools = _venv(folder, *_TOOLS)
    _write_models(folder, tools)
    (folder / "check.py").write_text(_CHECK)
    (folder / "try.py").write_text(_TRY)
    ratios = []
    for failure in _FAILURES:
        contenders = {
            "Polygraphy": partial(_reduce, folder, tools, failure),
            "bubblewrap": partial(_shrink, folder, failure, "bwrap"),
            "Docker engine": partial(_shrink, folder, failure, "docker"),
        }
        seconds, nodes = defaultdict(list), {}
        for _ in range(rounds + 1):  # the first downloads, and writes bytecode
            for who, run in contenders.items():
                shutil.rmtree(folder / "cache/records", ignore_errors=True)
                taken, small = timed(run)
                seconds[who].append(taken)
                nodes[who] = int(_python(tools, _COUNT, folder / small))
        say(f"{failure.name}: {nodes}, {dict(seconds)}")
        medians = {who: statistics.median(taken[1:]) for who, taken in seconds.items()}
        theirs = medians.pop("Polygraphy")
        their_nodes = nodes.pop("Polygraphy")
        title = f"{failure.name}: nodes, ours / Polygraphy's"
        ratios.append(Ratio(title, max(nodes.values()), their_nodes, "nodes", at_most=1))
        for who, ours in medians.items():
            ratios.append(Ratio(f"{failure.name}: Polygraphy / {who}", theirs, ours, "s", 3))
    return ratios


def _write_models(folder: Path, tools: Path) -> None:
    writer = _venv(folder, "onnx==1.24.0")
    for name in ("average-pool", "average-pool-in-loop", "clip"):
        _python(writer, _WRITE, folder / f"{name}.onnx", among_harmless(name, 200))
    download = partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2", local_dir=folder)
    shutil.move(download("onnx/model_quantized.onnx"), folder / "minilm-int8.onnx")
    _python(tools, _TO_FP16, download("onnx/model.onnx"), folder / "minilm-fp16.onnx")


def _shrink(folder: Path, failure: Failure, engine: str) -> str:
    sides = ["--with", failure.failing, "--passing", failure.passing]
    options = ["--out", "small", "--engine", engine, "-j", str(JOBS), "--json"]
    env = os.environ | {"FIXEDIN_CACHE": str(folder / "cache")}
    command = [*FIXEDIN, "shrink", f"{failure.name}.onnx", *sides, *options]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{failure.name} was not shrunk:\n{done.stderr[-3000:]}")
    return str(json.loads(done.stdout)["file"])


def _reduce(folder: Path, tools: Path, failure: Failure) -> str:
    sides = [
        _venv(folder, pin, "numpy<2" if "==4." in pin else "numpy")
        for pin in (failure.failing, failure.passing)
    ]
    shapes = ["--model-input-shapes", *failure.shapes] if failure.shapes else []
    command = [tools.with_name("polygraphy"), "debug", "reduce", f"{failure.name}.onnx"]
    command += ["-o", "reduced.onnx", "--mode", "bisect", *shapes]
    command += ["--check", tools, "check.py", *sides, failure.kind, failure.error]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return "reduced.onnx"


def _venv(folder: Path, *requirements: str) -> Path:
    home = folder / "venvs" / requirements[0]
    if not home.exists():
        uv = [find_uv_bin(), "--quiet", "--cache-dir", folder / "uv"]
        subprocess.run([*uv, "venv", "--python", "3.11", home], check=True)
        subprocess.run([*uv, "pip", "install", "--python", home, *requirements], check=True)
    return home / "bin/python"


def _python(python: Path, code: str, *arguments: str | Path) -> str:
    done = subprocess.run([python, "-c", code, *arguments], check=True, capture_output=True)
    return done.stdout.decode()
