"""Time to the answer: a cold bisect beside its floor, and `why` from an empty and a warm cache."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import tomllib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from benchmarks.corpus import options_of
from benchmarks.measuring import FIXEDIN, JOBS, REPOSITORY, Ratio, say, timed
from fixedin.locked import Lock
from fixedin.storage.lockfile import load_lock

_SCRIPT = REPOSITORY / "cases/ort-pad-averagepool-fusion.py"
_BUG = REPOSITORY / "corpus/typer-help-make-metavar"
_MADE_BY_A_RUN = ("environments", "records", "locks")


def measure(folder: Path, rounds: int) -> list[Ratio]:
    return [*_bisect_against_its_floor(folder, rounds), _why_cold_and_warm(folder)]


def _bisect_against_its_floor(folder: Path, rounds: int) -> list[Ratio]:
    cache = folder / "cache"
    script = Path(shutil.copy(_SCRIPT, folder))
    bisect = ["bisect", script.name, "onnxruntime", "--range", ">=1.14"]
    probes = _fixedin(folder, cache, *bisect)["probes"]  # this also fetches the base and Pythons
    runs = [(_lock_of(cache, probe), sum(probe["counts"].values())) for probe in probes]
    contenders = {
        "Docker engine": partial(_fixedin, folder, cache, *bisect, "--engine", "docker"),
        "bubblewrap": partial(_fixedin, folder, cache, *bisect, "--engine", "bwrap"),
        "floor": partial(_floor, cache, script, runs),
        "floor with one run each": partial(_floor, cache, script, [(lock, 1) for lock, _ in runs]),
    }
    _fixedin(folder, cache, "run", script.name, "--engine", "bwrap")  # fetches bubblewrap
    times = defaultdict(list)
    for _ in range(rounds):
        for name, work in contenders.items():
            _forget(cache, "uv", *_MADE_BY_A_RUN)
            times[name].append(timed(work)[0])
            say(f"  {name}: {times[name][-1]:.2f} s")
    seconds = {name: statistics.median(taken) for name, taken in times.items()}
    return [
        Ratio(f"cold bisect: {lab} / {floor}", seconds[lab], seconds[floor], "s", at_most=at_most)
        for floor, at_most in (("floor", 1.3), ("floor with one run each", None))
        for lab in ("Docker engine", "bubblewrap")
    ]


def _why_cold_and_warm(folder: Path) -> Ratio:
    cache = folder / "why-cache"
    given = tomllib.loads((_BUG / "bug.toml").read_text())["given"]
    why = partial(_fixedin, _BUG, cache, "why", "script.py", *options_of(given))
    cold, _ = timed(why)
    _forget(cache, *_MADE_BY_A_RUN)
    return Ratio(f"why {_BUG.name}: empty cache / warm wheels", cold, timed(why)[0], "s")


def _forget(cache: Path, *parts: str) -> None:
    for part in parts:
        shutil.rmtree(cache / part, ignore_errors=True)
    os.sync()


def _fixedin(folder: Path, cache: Path, *arguments: str) -> Any:
    command = [*FIXEDIN, *arguments, "-j", str(JOBS), "--json"]
    env = os.environ | {"FIXEDIN_CACHE": str(cache)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{arguments[0]} exited {done.returncode}:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def _lock_of(cache: Path, probe: Any) -> Lock:
    return load_lock(next(cache.glob(f"locks/*/{probe['steps'][0]['lock_file']}")))


def _floor(cache: Path, script: Path, runs: list[tuple[Lock, int]]) -> None:
    """It is told which releases to run, resolves nothing and isolates nothing."""
    env = os.environ | {"UV_CACHE_DIR": str(cache / "uv"), "OMP_NUM_THREADS": "1"}

    def install(lock: Lock) -> None:
        pins = [f"{package.name}=={package.version}" for package in lock.packages]
        target = ["--target", str(cache / "environments" / lock.digest), "--no-deps", "--quiet"]
        command = [find_uv_bin(), "pip", "install", "--python", _python(cache, lock), *target]
        subprocess.run([*command, *pins], env=env, check=True)
        run(lock)

    def run(lock: Lock) -> None:
        paths = {"PYTHONPATH": str(cache / "environments" / lock.digest)}
        command = [_python(cache, lock), str(script)]
        done = subprocess.run(command, cwd=script.parent, env=env | paths, capture_output=True)
        if done.returncode and b"corner average" not in done.stderr:
            raise SystemExit(done.stderr.decode()[-2000:])

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(install, [lock for lock, _ in runs]))
        list(pool.map(run, [lock for lock, count in runs for _ in range(count - 1)]))


def _python(cache: Path, lock: Lock) -> str:
    return str(next(cache.glob(f"pythons/{lock.python}-*")) / "bin/python3")
