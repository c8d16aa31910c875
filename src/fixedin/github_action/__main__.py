"""Runs fixedin as the action's inputs say, and hands the answer to GitHub."""

from __future__ import annotations

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.github_action.inputs import fixedin_arguments, working_directory
from fixedin.github_action.summary import Document, failure_summary, summary


def main() -> int:
    with _workflow_commands_stopped():
        try:
            arguments = fixedin_arguments(os.environ)
            folder = working_directory(os.environ)
        except BadInput as problem:
            print(f"fixedin: {problem}", flush=True)
            _append("GITHUB_STEP_SUMMARY", failure_summary(str(problem)))
            return problem.exit_status
        answer = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "answer.json")
        status, log = _run_fixedin(arguments, folder, answer)
    document = _read(answer)
    _append("GITHUB_STEP_SUMMARY", summary(document, status, log))
    if document:
        _append("GITHUB_OUTPUT", f"json={answer}\n")
    return status


@contextmanager
def _workflow_commands_stopped() -> Iterator[None]:
    """The runner obeys lines such as `::error::`, and the log quotes what packages print."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def _run_fixedin(arguments: list[str], folder: Path, answer: Path) -> tuple[int, str]:
    """Returns its exit status and its messages, which also go to the job's log as they come."""
    command = [sys.executable, "-P", "-m", "fixedin", *arguments]  # -P: no module of the project
    lines = []
    with (
        answer.open("wb") as output,
        subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process,
    ):
        # When the job is cancelled, fixedin removes its containers and says what it knows.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: process.send_signal(received))
        assert process.stderr
        for line in process.stderr:
            print(line, end="", flush=True)
            lines.append(line)
    return process.returncode, "".join(lines)


def _read(answer: Path) -> Document:
    try:
        document: Document = json.loads(answer.read_bytes())
    except ValueError:
        return {}  # fixedin prints no JSON for bad input
    return document


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    raise SystemExit(main())
