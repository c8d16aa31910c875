"""`nox -s corpus`: `why` on real bugs whose answers are known. corpus/README.md has the method."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tomllib
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.version import Version

from benchmarks.measuring import FIXEDIN, REPOSITORY, timed
from fixedin.storage.cache import cache_root
from fixedin.storage.lockfile import load_lock

RIGHT, NO_ANSWER, WRONG = "right", "no answer", "wrong"


@dataclass(frozen=True)
class Scored:
    name: str
    score: str
    answer: str
    runs: int
    megabytes: float
    seconds: float

    def __str__(self) -> str:
        figures = f"{self.runs} | {self.megabytes:.0f} | {self.seconds:.0f}"
        return f"| {self.name} | {self.score} | {self.answer} | {figures} |"


def score(truth: dict[str, Any], answer: dict[str, Any]) -> str:
    """Naming any release that the labels lack is wrong. Leaving one out is no answer."""
    scores = {_score_of_side(truth.get(side, []), answer.get(side)) for side in ("broke", "fixed")}
    if WRONG in scores or (answer.get("outcome") == "not-fixed" and truth.get("fixed")):
        return WRONG
    is_reproduced = answer.get("outcome") in ("fixed", "not-fixed", "no-fix-found")
    return RIGHT if scores == {RIGHT} and is_reproduced else NO_ANSWER


def _score_of_side(labels: list[dict[str, str]], turn: dict[str, str] | None) -> str:
    if turn is None:
        return NO_ANSWER if labels else RIGHT
    return RIGHT if _key(turn) in map(_key, labels) else WRONG


def _key(turn: dict[str, str]) -> tuple[str, Version, Version]:
    return turn["package"].lower(), Version(turn["before"]), Version(turn["after"])


def options_of(given: dict[str, Any]) -> list[str]:
    options = [f"--with={text}" for text in given.get("with", [])]
    for key in ("python", "as_of", "bad_output"):
        options += [f"--{key.replace('_', '-')}={given[key]}"] if key in given else []
    return options


def run_one(folder: Path, cache: Path, more: list[str]) -> Scored:
    truth = tomllib.loads((folder / "bug.toml").read_text())
    command = [*FIXEDIN, "why", "script.py", *options_of(truth["given"]), "--json", *more]
    env = os.environ | {"FIXEDIN_CACHE": str(cache)}
    env = {name: value for name, value in env.items() if name != "VIRTUAL_ENV"}
    before = _wheels(cache)
    seconds, done = timed(
        lambda: subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    )
    (cache / "corpus").mkdir(parents=True, exist_ok=True)
    (cache / "corpus" / f"{folder.name}.log").write_text(done.stderr)
    os.sync()
    answer = json.loads(done.stdout or "{}")
    size = sum(size for wheel, size in _wheels(cache).items() if wheel not in before)
    words = [
        "{side} {package} {after}".format(side=side, **answer[side])
        for side in ("broke", "fixed")
        if answer.get(side)
    ]
    said = "; ".join(words) or answer.get("outcome") or f"exit {done.returncode}"
    return Scored(
        folder.name, score(truth, answer), said, answer.get("runs", 0), size / 1e6, seconds
    )


def _wheels(cache: Path) -> dict[tuple[str, ...], int]:
    """The size of each wheel that the cache's environments hold."""
    sizes = {}
    for lock in map(load_lock, cache.glob("locks/*/*.lock")):
        if (cache / "environments" / lock.digest).is_dir():
            sizes |= {package.sha256: package.size for package in lock.from_index}
    return sizes


def main() -> int:
    parser = argparse.ArgumentParser(prog="nox -s corpus --", description="Scores `why`.")
    parser.add_argument("globs", nargs="*", default=["*"], metavar="GLOB", help="only these bugs")
    parser.add_argument("--engine", choices=("docker", "bwrap"))
    parser.add_argument("--rerun", action="store_true", help="ignore stored runs and locks")
    arguments = parser.parse_args()
    more = [f"--engine={arguments.engine}"] if arguments.engine else []
    more += ["--rerun"] if arguments.rerun else []
    folders = sorted(path.parent for path in REPOSITORY.glob("corpus/*/bug.toml"))
    chosen = [
        one for one in folders if any(fnmatchcase(one.name, glob) for glob in arguments.globs)
    ]
    if not chosen:
        parser.error("no bug has such a name. See the folder corpus.")
    print("| bug | score | answer | runs | MB | seconds |\n|---|---|---|---|---|---|")
    rows = []
    for folder in chosen:
        rows.append(run_one(folder, cache_root(), more))
        print(rows[-1], flush=True)
    counts = Counter(row.score for row in rows)
    print("\n" + ", ".join(f"{counts[kind]} {kind}" for kind in (RIGHT, NO_ANSWER, WRONG)))
    print(
        f"Medians: {statistics.median(row.runs for row in rows):.0f} runs and "
        f"{statistics.median(row.seconds for row in rows):.0f} s. "
        f"{sum(row.megabytes for row in rows):.0f} MB of wheels were new to the cache. "
        f"The logs are in {cache_root() / 'corpus'}."
    )
    return 1 if counts[WRONG] else 0


if __name__ == "__main__":
    raise SystemExit(main())
