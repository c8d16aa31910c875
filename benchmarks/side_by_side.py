"""The same work by the lab and by its peers: wheels already here, no environment built yet."""

from __future__ import annotations

import base64
import os
import shutil
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import FIXEDIN, REPOSITORY, Ratio, matrix, say, timed
from benchmarks.peers import Column, DockerBuilds, NoxWithUv
from fixedin.storage.lockfile import load_lock

Passes = dict[str, bool]


def measure(folder: Path, rounds: int) -> list[Ratio]:
    ratios = []
    for name, prepare in (("OpenCV", _opencv), ("onnxruntime", _onnxruntime)):
        lab = folder / name / "lab"
        (lab / "images").mkdir(parents=True)
        seconds = _contest(folder / name, folder / "cache", prepare(lab), rounds)
        say(f"{name}: " + ", ".join(f"{who} {s:.2f} s" for who, s in seconds.items()))
        comparisons = [
            ("(a) / Docker engine", "builds", "docker", 10, None),
            ("(b) / Docker engine", "nox", "docker", 1, None),
            ("(b) / bubblewrap", "nox", "bwrap", 2, None),
            ("bubblewrap, built / floor", "built", "floor", None, 1.2),
        ]
        ratios += [
            Ratio(f"{name}: {text}", seconds[over], seconds[under], "s", least, most)
            for text, over, under, least, most in comparisons
        ]
    return ratios


def _opencv(lab: Path) -> Path:
    """The model of opencv-reshape-mul, exported once, on OpenCV 4.1 to 4.7."""
    case = lab / "cases/load"
    case.mkdir(parents=True)
    for name in ("model.onnx", "input.npy", "expected.npy"):
        shell = [*FIXEDIN, "shell", "opencv-reshape-mul", "--lab", str(REPOSITORY)]
        encoded = subprocess.check_output([*shell, "-c", f"base64 {name}"])
        (case / name).write_bytes(base64.b64decode(encoded))
    (case / "case.toml").write_text('steps = ["load.py"]')
    # Headless, since peer (b) runs on the host, which may lack libGL.
    sweep = 'sweep = { package = "opencv-python-headless", versions = ">=4.1,<4.8" }'
    (lab / "images/opencv.toml").write_text(sweep)
    return Path(shutil.copy(REPOSITORY / "cases/opencv-reshape-mul/load.py", case))


def _onnxruntime(lab: Path) -> Path:
    case = lab / "cases/fusion"
    case.mkdir(parents=True)
    (case / "case.toml").write_text('steps = ["fusion.py"]')
    sweep = 'sweep = { package = "onnxruntime", versions = ">=1.14,<1.33" }'
    (lab / "images/onnxruntime.toml").write_text(sweep)
    source = REPOSITORY / "cases/ort-pad-averagepool-fusion.py"
    return Path(shutil.copy(source, case / "fusion.py"))


def _contest(folder: Path, cache: Path, script: Path, rounds: int) -> dict[str, float]:
    lab = folder / "lab"
    say(f"{folder.name}: fetching wheels and Pythons")
    matrix(lab, cache, "--engine", "bwrap")
    cells = matrix(lab, cache, "--engine", "docker")
    expected = {cell["image"]: cell["verdict"] == "pass" for cell in cells}
    columns = []
    for cell in cells:
        lock = load_lock(lab / "images/locks" / cell["steps"][0]["lock_file"])
        columns.append(Column(cell["image"], lock, next(cache.glob(f"pythons/{lock.python}-*"))))
    base = f"fixedin/base:{next(cache.glob('bases/*/digest')).read_text()[:12]}"
    nox = NoxWithUv(folder / "nox", columns, script, folder / "uv")
    times = defaultdict(list)

    def enter(who: str, work: Callable[[], Passes]) -> None:
        os.sync()  # nobody pays for the writes of the contender before
        seconds, passes = timed(work)
        if passes != expected:
            raise SystemExit(f"{who} disagrees with the lab:\n{passes}\n{expected}")
        times[who].append(seconds)
        say(f"  {who}: {seconds:.2f} s")

    def lab_on(engine: str) -> Passes:
        ran = matrix(lab, cache, "--engine", engine, "--rerun")
        return {cell["image"]: cell["verdict"] == "pass" for cell in ran}

    with closing(DockerBuilds(folder / "builds", columns, script, base)) as builds:
        nox.download()
        for number in range(rounds):
            say(f"{folder.name}: round {number + 1}")
            builds.reset()
            enter("builds", builds.run)
            nox.reset()
            enter("nox", nox.run)
            enter("floor", nox.floor)
            for engine in ("docker", "bwrap"):
                shutil.rmtree(cache / "environments")
                enter(engine, lambda engine=engine: lab_on(engine))
            lab_on("bwrap")  # an environment's second use compiles its bytecode
            enter("built", lambda: lab_on("bwrap"))
    return {who: statistics.median(seconds) for who, seconds in times.items()}
