"""Timing, running the lab as a user does, and one row of the benchmark's table."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

REPOSITORY = Path(__file__).resolve().parents[1]
JOBS = 2
FIXEDIN = [sys.executable, "-m", "fixedin"]
ENGINES = {"docker": "Docker", "bwrap": "bubblewrap"}
MADE_BY_A_RUN = ("environments", "records", "locks", "wheels")  # what is left was downloaded


@dataclass(frozen=True)
class Ratio:
    measure: str
    over: float
    under: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        value = self.over / self.under
        met = (self.at_least or 0) <= value <= (self.at_most or value)
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = ", ".join(f"{words} {bound}" for words, bound in bounds.items() if bound)
        verdict = ("yes" if met else "no") if target else ""
        figures = f"{self.over:.2f} / {self.under:.2f} {self.unit}"
        return f"| {self.measure} | {figures} | {value:.2f} | {target or 'none'} | {verdict} |"


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    value = work()
    return time.perf_counter() - began, value


def median_seconds(work: Callable[[], object], rounds: int) -> float:
    return statistics.median(timed(work)[0] for _ in range(rounds))


def fixedin(folder: Path, cache: Path, *arguments: str, **variables: str) -> Any:
    """Runs a command that must succeed, and returns its JSON."""
    command = [*FIXEDIN, *arguments, "--json"]
    env = os.environ | {"FIXEDIN_CACHE": str(cache), **variables}
    env.pop("VIRTUAL_ENV", None)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{arguments[0]} exited {done.returncode}:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def forget(cache: Path, *parts: str) -> None:
    for part in parts:
        shutil.rmtree(cache / part, ignore_errors=True)
    os.sync()  # nobody pays for the writes of the contender before


def python_of(cache: Path, version: str) -> str:
    return str(next(cache.glob(f"pythons/{version}-*")) / "bin/python3")


def matrix_command(lab: Path, *options: str) -> list[str]:
    return [*FIXEDIN, "matrix", "--lab", str(lab), "-j", str(JOBS), "--json", *options]


def matrix(lab: Path, cache: Path, *options: str, prefix: Sequence[str] = ()) -> list[Any]:
    """The cells that apply."""
    cells = matrix_document(lab, cache, *options, prefix=prefix)["cells"]
    return [cell for cell in cells if cell["verdict"] != "n/a"]


def matrix_document(lab: Path, cache: Path, *options: str, prefix: Sequence[str] = ()) -> Any:
    env = os.environ | {"FIXEDIN_CACHE": str(cache)}
    command = [*prefix, *matrix_command(lab, *options)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"the matrix exited {done.returncode}:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
