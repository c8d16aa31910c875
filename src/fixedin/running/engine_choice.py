"""Which engine runs the containers: the one that the user named, or the first that works."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable

from fixedin.engines.protocol import Engine
from fixedin.errors import Fixable, LabError
from fixedin.monitor import Monitor

ENGINES = ("docker", "podman", "bwrap")


def worth_trying() -> list[str]:
    """In order. bubblewrap is fetched, and Docker's client needs no program."""
    has_podman = shutil.which("podman") or "CONTAINER_HOST" in os.environ
    return [name for name in ENGINES if name != "podman" or has_podman]


def first_working(wanted: str | None, connect: Callable[[str], Engine], monitor: Monitor) -> Engine:
    problems: list[LabError] = []
    for name in [wanted] if wanted else worth_trying():
        try:
            engine = connect(name)
        except LabError as problem:
            problems.append(problem)
            continue
        reasons = "".join(f" ({str(problem).rstrip('.')})" for problem in problems)
        monitor.note(f"engine: {engine.name}{reasons}")
        return engine
    advice = "Install Docker Engine or Podman, if you have neither."
    if wanted:
        advice = "`fixedin doctor` says which engines work."
    raise LabError(" ".join(["No container engine.", *map(_with_its_fix, problems), advice]))


def _with_its_fix(problem: LabError) -> str:
    sentence = f"{str(problem).rstrip('.')}."
    return f"{sentence} Try `{problem.fix}`." if isinstance(problem, Fixable) else sentence
