"""Time to the answer: the README's `why` beside its bare script, and a bisect beside its floor."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from benchmarks.measuring import (
    ENGINES,
    JOBS,
    MADE_BY_A_RUN,
    REPOSITORY,
    Ratio,
    fixedin,
    forget,
    median_seconds,
    python_of,
    say,
    timed,
)
from fixedin.locked import Lock
from fixedin.storage.lockfile import load_lock

_SCRIPT = REPOSITORY / "cases/ort-pad-averagepool-fusion.py"
_BARE_RUNS = 15
_FLOOR_TARGETS = {"docker": 1.3, "bwrap": 1.15}


def measure_why(folder: Path, rounds: int) -> list[Ratio]:
    cache = folder / "cache"
    script = Path(shutil.copy(_SCRIPT, folder))
    why = partial(fixedin, folder, cache, "why", script.name, "-j", str(JOBS))
    expected = why("--engine", "bwrap")  # downloads everything
    reported = fixedin(folder, cache, "run", script.name, "--engine", "docker")
    bare = _Bare(folder / "bare", cache, script)
    lock = _lock_of(cache, reported)
    bare.install_and_run(lock)
    times = defaultdict(list)
    for _ in range(rounds):
        for engine in ENGINES:
            times["bare"].append(median_seconds(partial(bare.run, lock), _BARE_RUNS))
            forget(cache, *MADE_BY_A_RUN)
            seconds, found = timed(partial(why, "--engine", engine))
            if (found["broke"], found["fixed"]) != (expected["broke"], expected["fixed"]):
                raise SystemExit(f"why gave another answer under {engine}")
            say(f"  {engine}: {seconds:.2f} s for {found['runs']} runs")
            times[engine].append(seconds)
    stored = median_seconds(partial(why, "--engine", "bwrap"), rounds)
    taken = {name: statistics.median(each) for name, each in times.items()}
    return [
        Ratio("`why`: Docker / one bare run", taken["docker"], taken["bare"], "s", at_most=75),
        Ratio("`why`: bubblewrap / one bare run", taken["bwrap"], taken["bare"], "s"),
        Ratio("`why` again, all stored / 3 s", stored, 3, "s", at_most=1),
    ]


def measure_bisect(folder: Path, rounds: int) -> list[Ratio]:
    cache = folder / "cache"
    script = Path(shutil.copy(_SCRIPT, folder))
    question = ("bisect", script.name, "onnxruntime", "--range", ">=1.14", "-j", str(JOBS))
    bisect = partial(fixedin, folder, cache, *question, "--engine")
    probes = bisect("bwrap")["probes"]  # this also fetches the base and the Pythons
    runs = [(_lock_of(cache, probe), sum(probe["counts"].values())) for probe in probes]
    say(f"{sum(count for _, count in runs)} runs in {len(runs)} environments")
    fixedin(folder, cache, "run", script.name, "--engine", "docker")  # loads the base
    times = defaultdict(list)
    for _ in range(rounds):
        forget(folder, "bare")
        times["floor"].append(timed(partial(_Bare(folder / "bare", cache, script).floor, runs))[0])
        for engine in ENGINES:
            forget(cache, "uv", "unpacked", *MADE_BY_A_RUN)
            times[engine].append(timed(partial(bisect, engine))[0])
        say(", ".join(f"{name} {each[-1]:.2f} s" for name, each in times.items()))
    stored = median_seconds(partial(bisect, "bwrap"), rounds)
    taken = {name: statistics.median(each) for name, each in times.items()}
    ratios = []
    for engine, name in ENGINES.items():
        measure = f"cold `bisect`: {name} / floor"
        target = _FLOOR_TARGETS[engine]
        ratios.append(Ratio(measure, taken[engine], taken["floor"], "s", at_most=target))
    return [*ratios, Ratio("`bisect` again, all stored / 3 s", stored, 3, "s", at_most=1)]


def _lock_of(cache: Path, run: Any) -> Lock:
    return load_lock(next(cache.glob(f"locks/*/{run['steps'][0]['lock_file']}")))


class _Bare:
    """Runs the script with no container. It is told the versions, and so resolves nothing."""

    def __init__(self, folder: Path, cache: Path, script: Path) -> None:
        self._folder = folder
        self._cache = cache
        self._script = script
        self._env = os.environ | {"UV_CACHE_DIR": str(folder / "uv"), "OMP_NUM_THREADS": "1"}

    def floor(self, runs: list[tuple[Lock, int]]) -> None:
        repeats = [lock for lock, count in runs for _ in range(count - 1)]
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(self.install_and_run, [lock for lock, _ in runs]))
            list(pool.map(self.run, repeats))

    def install_and_run(self, lock: Lock) -> None:
        pins = [f"{package.name}=={package.version}" for package in lock.packages]
        python = python_of(self._cache, lock.python)
        target = ["--target", str(self._folder / lock.digest), "--no-deps", "--quiet"]
        command = [find_uv_bin(), "pip", "install", "--python", python, *target, *pins]
        subprocess.run(command, env=self._env, check=True)
        self.run(lock)

    def run(self, lock: Lock) -> None:
        env = self._env | {"PYTHONPATH": str(self._folder / lock.digest)}
        command = [python_of(self._cache, lock.python), str(self._script)]
        done = subprocess.run(command, cwd=self._script.parent, env=env, capture_output=True)
        if done.returncode and b"corner average" not in done.stderr:
            raise SystemExit(done.stderr.decode()[-2000:])
