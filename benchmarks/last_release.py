"""`why` on some of the corpus's bugs, beside the release before this one."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from benchmarks.corpus import options_of
from benchmarks.measuring import JOBS, MADE_BY_A_RUN, REPOSITORY, Ratio, forget, say, timed

_RELEASE = "cf52236"
_EVERY = 7  # of the bugs, in the order of their names


def measure(folder: Path, rounds: int) -> list[Ratio]:
    pythons = {"now": sys.executable, _RELEASE: _installed(folder / "venv")}
    times: dict[str, list[float]] = {name: [] for name in pythons}
    for bug in sorted(REPOSITORY.glob("corpus/*/bug.toml"))[::_EVERY]:
        answers = []
        for name, python in pythons.items():
            cache = folder / f"cache-{name}"
            why = partial(_why, python, bug, cache)
            why()  # downloads the wheels
            forget(cache, *MADE_BY_A_RUN)
            seconds, found = timed(why)
            forget(cache, "uv", "unpacked", *MADE_BY_A_RUN)
            times[name].append(seconds)
            answers.append((found["broke"], found["fixed"]))
            say(f"  {bug.parent.name}, {name}: {seconds:.1f} s")
        if answers[0] != answers[1]:
            raise SystemExit(f"The answers for {bug.parent.name} differ: {answers}")
    now, before = map(statistics.median, times.values())
    return [Ratio(f"`why`, median of the corpus: now / {_RELEASE}", now, before, "s", at_most=0.5)]


def _installed(venv: Path) -> str:
    uv = [find_uv_bin(), "--quiet", "--no-cache"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    source = f"git+{REPOSITORY.as_uri()}@{_RELEASE}"
    subprocess.run([*uv, "pip", "install", "--python", venv, source], check=True)
    return str(venv / "bin/python")


def _why(python: str, bug: Path, cache: Path) -> Any:
    options = options_of(tomllib.loads(bug.read_text())["given"])
    options += ["--engine", "bwrap", "-j", str(JOBS), "--json"]
    env = os.environ | {"FIXEDIN_CACHE": str(cache)}
    env.pop("VIRTUAL_ENV", None)
    command = [python, "-m", "fixedin", "why", "script.py", *options]
    return json.loads(subprocess.run(command, cwd=bug.parent, env=env, capture_output=True).stdout)
