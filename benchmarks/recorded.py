"""`nox -s recorded`: hard questions on real packages. corpus/README.md has the method."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from benchmarks.measuring import FIXEDIN, REPOSITORY


def ask(folder: Path, question: dict[str, Any], engine: str | None) -> dict[str, Any]:
    """In a copy, so that the project is that folder alone."""
    command, *arguments = question["arguments"]
    options = ["--json", "--rerun", *([f"--engine={engine}"] if engine else [])]
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(folder, Path(temporary, folder.name))
        words = [*FIXEDIN, command, *options, *arguments]
        done = subprocess.run(words, cwd=copy, env=env, stdout=subprocess.PIPE, text=True)
    return dict(json.loads(done.stdout or "{}"))


def misses(question: dict[str, Any], answer: dict[str, Any]) -> Iterator[str]:
    breaks = [f"{one['package']} {one['after']}" for one in answer.get("breaks", ())]
    found = {**answer, "breaks": breaks}
    if not answer.get("complete"):
        yield "it did not finish"
    for key in ("breaks", "pins", "cause_sets"):
        if key in question and sorted(found.get(key, ())) != sorted(question[key]):
            yield f"{key}: {found.get(key)}, and not {question[key]}"
    for key in question.get("has", ()):
        if not answer.get(key):
            yield f"it has no {key}"
    if "most_runs" in question and answer.get("runs", 0) > question["most_runs"]:
        yield f"{answer['runs']} runs, and not at most {question['most_runs']}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="nox -s recorded --", description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"], metavar="GLOB", help="only these")
    parser.add_argument("--engine", choices=("docker", "bwrap"))
    arguments = parser.parse_args()
    has_missed = False
    for path in sorted(REPOSITORY.glob("corpus/recorded/*/question.toml")):
        folder = path.parent
        if any(fnmatchcase(folder.name, glob) for glob in arguments.globs):
            question = tomllib.loads(path.read_text())
            answer = ask(folder, question, arguments.engine)
            (folder / "answer.json").write_text(json.dumps(answer, indent=1) + "\n")
            missed = "; ".join(misses(question, answer))
            print(f"{folder.name}: {missed or 'right'}, in {answer.get('runs')} runs", flush=True)
            has_missed = has_missed or bool(missed)
    return 1 if has_missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
