"""`blame` on starlette's own tests, beside a loop that makes a venv for each of its probes."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from benchmarks.measuring import (
    ENGINES,
    JOBS,
    MADE_BY_A_RUN,
    Ratio,
    fixedin,
    forget,
    median_seconds,
    python_of,
    say,
    timed,
)
from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.monitor import Monitor
from fixedin.running.services import Options, Services
from fixedin.storage.lockfile import load_lock

_TEST = "tests/test_responses.py::test_text_response"
_BLAME = [
    *("blame", _TEST, "--with", "pytest", "--with", "httpx", "--with", "trio", "--python", "3.11"),
    *("--good", "2024-02-05", "--bad", "2025-01-15", "-j", str(JOBS)),
]


def measure(folder: Path, rounds: int) -> list[Ratio]:
    cache, project = folder / "cache", folder / "starlette"
    _unpack_starlette(project)
    _blame(project, cache, "docker")  # downloads everything
    stored = median_seconds(partial(_blame, project, cache, "docker"), rounds)
    probes = _probes(cache)
    say(f"{len(probes)} probes, and {len(list(cache.glob('records/*/*')))} runs")
    contenders = {
        "Docker": partial(_blame, project, cache, "docker"),
        "bubblewrap": partial(_blame, project, cache, "bwrap"),
        "pip": partial(_loop, project, cache, probes, with_uv=False),
        "uv": partial(_loop, project, cache, probes, with_uv=True),
    }
    for name in ("pip", "uv"):
        _loop(project, cache, probes if name == "uv" else probes[:2], name == "uv")  # downloads
    times = defaultdict(list)
    for _ in range(rounds):
        for name, work in contenders.items():
            forget(cache, *MADE_BY_A_RUN)
            times[name].append(timed(work)[0])
            say(f"  {name}: {times[name][-1]:.2f} s")
    seconds = {name: statistics.median(taken) for name, taken in times.items()}
    ratios = []
    for loop, at_least in (("pip", 3), ("uv", 1.5)):
        for engine in ENGINES.values():
            measure = f"`blame`: {loop} loop / {engine}"
            ratios.append(Ratio(measure, seconds[loop], seconds[engine], "s", at_least))
    return [*ratios, Ratio("`blame` again, all stored / 3 s", stored, 3, "s", at_most=1)]


def _unpack_starlette(target: Path) -> None:
    services = Services(Lab(target), Options(), Monitor())
    release = services.index.published("starlette", "0.36.3")
    services.sources.unpack(services.sources.of_release(release.archive), target)
    services.cache.close()


def _blame(project: Path, cache: Path, engine: str) -> None:
    causes = fixedin(project, cache, *_BLAME, "--engine", engine)["cause"]
    if [(cause["package"], cause["first_bad"]) for cause in causes] != [("httpx", "0.27.0")]:
        raise SystemExit(f"blame gave another answer: {causes}")
    if len(list(cache.glob("wheels/*"))) != 1:
        raise SystemExit("the project was not built exactly once")


def _probes(cache: Path) -> list[Lock]:
    """Each environment that the tests ran in."""
    locks = {lock.digest: lock for lock in map(load_lock, cache.glob("locks/*/*.lock"))}
    installed = (lock for lock in locks.values() if (cache / "environments" / lock.digest).exists())
    return [lock for lock in installed if "starlette" in lock.versions]


def _loop(project: Path, cache: Path, probes: list[Lock], with_uv: bool) -> None:
    """Each probe runs once, where fixedin repeats those that its answer rests on."""
    venv = project.with_name("venv")
    python = venv / "bin/python"
    downloads = str(project.with_name("downloads"))
    env = os.environ | {"UV_CACHE_DIR": f"{downloads}/uv", "PIP_CACHE_DIR": f"{downloads}/pip"}
    run = partial(subprocess.run, cwd=project, env=env, capture_output=True)
    for lock in probes:
        shutil.rmtree(venv, ignore_errors=True)
        base = python_of(cache, lock.python)
        pins = [f"{package.name}=={package.version}" for package in lock.from_index]
        if with_uv:
            run([find_uv_bin(), "venv", "--python", base, venv], check=True)
            run([find_uv_bin(), "pip", "install", "--python", python, *pins, "."], check=True)
        else:
            run([base, "-m", "venv", venv], check=True)
            run([python, "-m", "pip", "install", *pins, "."], check=True)
        passes = (
            run([python, "-m", "pytest", "-p", "no:cacheprovider", _TEST], check=False).returncode
            == 0
        )
        if passes != (lock.versions["httpx"] == "0.26.0"):
            sys.exit(f"the loop disagrees with the lab on {pins}")
