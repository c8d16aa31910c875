"""A real model on 18 onnxruntime minors, beside a plain loop over venvs that are ready."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from uv import find_uv_bin

from benchmarks.measuring import FIXEDIN, JOBS, Ratio, python_of, say, timed

_SWEEP = "onnxruntime>=1.15,<1.33"
_PLAIN = """
import sys
import numpy as np
import onnxruntime as ort

options = ort.SessionOptions()
options.intra_op_num_threads = 1
session = ort.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
for seed in range(3):
    ids = np.random.RandomState(seed).randint(0, 30522, (1, 16))
    feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    print(session.run(None, feeds)[0].sum())
"""


def measure(folder: Path, rounds: int) -> list[Ratio]:
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=folder)
    cache = folder / "cache"
    say("fetching wheels and Pythons")
    cells = _matrix(model, cache, "bwrap")
    _matrix(model, cache, "docker")
    pythons = [_venv(folder / cell["image"], cache, cell["versions"]) for cell in cells]
    _loop(pythons, model)  # writes their bytecode
    times = defaultdict(list)
    for _ in range(rounds):
        times["loop"].append(timed(partial(_loop, pythons, model))[0])
        for engine in ("bwrap", "docker"):
            shutil.rmtree(cache / "environments")
            for use in ("first", "second", "third"):  # the second compiles bytecode
                shutil.rmtree(cache / "records")
                times[engine, use].append(timed(partial(_matrix, model, cache, engine))[0])
        say(", ".join(f"{who} {taken[-1]:.1f} s" for who, taken in times.items()))
    seconds = {who: statistics.median(taken) for who, taken in times.items()}
    return [
        Ratio(
            f"MiniLM: {name}{words} / loop", seconds[engine, use], seconds["loop"], "s", None, 1.5
        )
        for use, words in (("first", ""), ("third", ", built"))
        for engine, name in (("bwrap", "bubblewrap"), ("docker", "Docker"))
    ]


def _matrix(model: str, cache: Path, engine: str) -> list[Any]:
    options = ["--sweep", _SWEEP, "--engine", engine, "-j", str(JOBS), "--json"]
    env = os.environ | {"FIXEDIN_CACHE": str(cache)}
    done = subprocess.run([*FIXEDIN, "matrix", model, *options], env=env, capture_output=True)
    cells = json.loads(done.stdout)["cells"]
    if [cell["verdict"] for cell in cells] != ["pass"] * 18:
        raise SystemExit(f"MiniLM did not pass on 18 minors:\n{done.stderr.decode()[-3000:]}")
    return list(cells)


def _venv(folder: Path, cache: Path, versions: dict[str, str]) -> Path:
    uv = [find_uv_bin(), "--quiet", "--cache-dir", folder.with_name("uv")]
    python = python_of(cache, versions["python"])
    pins = [f"{name}=={version}" for name, version in versions.items() if name != "python"]
    subprocess.run([*uv, "venv", "--python", python, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *pins], check=True)
    return folder / "bin/python"


def _loop(pythons: list[Path], model: str) -> None:
    for python in pythons:
        subprocess.run([python, "-c", _PLAIN, model], check=True, capture_output=True)
