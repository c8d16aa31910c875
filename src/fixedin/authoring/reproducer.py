"""The files of an export: a reproducer that runs with tox, Docker or uv, and no fixedin."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.version import Version

from fixedin import names
from fixedin.authoring.requirement_files import (
    architecture_of,
    for_any_platform,
    for_one_platform,
    portable_pins,
    shareable_indexes,
)
from fixedin.lab.header import with_header
from fixedin.lab.script import script_text
from fixedin.locked import Lock
from fixedin.model import Case, Step, Trial
from fixedin.oracles.failures import scrubbed
from fixedin.outcomes import Result
from fixedin.reports.bisect_answer import bisect_markdown
from fixedin.reports.escaping import code, code_block, escaped, link, table_row
from fixedin.results.bisection import Bisection
from fixedin.running.jobs import command_of
from fixedin.text import printable, versions_in_words

_LOG_LINES = 30
# virtualenv drops old Pythons. Below these releases it still makes their environments.
_VIRTUALENV_LIMITS = {"3.6": "20.22", "3.7": "20.27", "3.8": "21", "3.9": "21"}
_RUN_PYTEST = """

if __name__ == "__main__":
    import pytest

    raise SystemExit(pytest.main([__file__]))
"""
_NEEDS_LIBGL = ("opencv-python", "opencv-contrib-python")
_INSTALL_LIBGL = (
    "RUN python -c \"import ctypes; ctypes.CDLL('libGL.so.1')\" 2>/dev/null || (apt-get update && "
    "apt-get install -y --no-install-recommends libgl1 libglib2.0-0 libsm6 libxext6 libxrender1)"
)


@dataclass(frozen=True)
class Stage:
    """One step of one side, in its own environment."""

    name: str
    step: Step
    lock: Lock
    after: str | None
    is_exact: bool  # whether the patch release of Python was asked for
    indexes: tuple[str, ...]  # those that the image or the script names

    @property
    def python(self) -> str:
        return self.lock.python if self.is_exact else self.lock.minor

    @property
    def requirements(self) -> str:
        return f"requirements/{self.name}.txt"

    @property
    def versions(self) -> str:
        return f"requirements/{self.name}-any-platform.txt"

    @property
    def conda_builds(self) -> str:
        return f"requirements/{self.name}-conda.txt"

    @property
    def command(self) -> list[str]:
        return ["python", *command_of(self.step, ".")]


@dataclass(frozen=True)
class ExportedSide:
    name: str  # failing, passing
    trial: Trial
    locks: Sequence[Lock]
    result: Result

    @property
    def stages(self) -> Iterator[Stage]:
        after = None
        for number, (placed, lock) in enumerate(zip(self.trial.steps, self.locks, strict=True), 1):
            name = self.name if number == len(self.locks) else f"{self.name}-step{number}"
            is_exact = bool(names.exact_python(placed.spec.python))
            indexes = shareable_indexes(placed.spec.index)
            yield Stage(name, placed.step, lock, after, is_exact, indexes)
            after = name


def reproducer_files(
    case: Case, sides: Sequence[ExportedSide], bisection: Bisection | None
) -> dict[str, str]:
    """All but the steps' own files, which go in `steps/`. The failing side comes first."""
    stages = [stage for side in sides for stage in side.stages]
    files = {"tox.ini": _tox(sides), "Dockerfile": _dockerfile(sides)}
    for stage in stages:
        files[stage.requirements] = for_one_platform(stage.lock, stage.indexes)
        files[stage.versions] = for_any_platform(stage.lock, stage.indexes)
        if stage.lock.conda:
            builds = [f"{one.name}={one.version}={one.build}\n" for one in stage.lock.conda]
            files[stage.conda_builds] = "".join(builds)
    if single := _single_file(sides[0]):
        files["reproduce.py"] = single
    files["ISSUE.md"] = _issue(case, sides, bisection, "reproduce.py" in files)
    return files


def _variables(side: ExportedSide) -> list[str]:
    """Their names alone: a value may be secret."""
    return [name for name, _ in side.trial.steps[-1].step.variables]


def _tox(sides: Sequence[ExportedSide]) -> str:
    stages = [(side.name, stage) for side in sides for stage in side.stages]
    oldest = min((stage.lock.minor for _, stage in stages), key=Version)
    limit = _VIRTUALENV_LIMITS.get(oldest)
    lines = [
        "[tox]",
        *([f"requires = virtualenv<{limit}"] if limit else []),
        f"env_list = {', '.join(stage.name for _, stage in stages)}",
        "skip_missing_interpreters = false",
        "",
        "[testenv]",
        "package = skip",
        "change_dir = steps",
        "install_command = python -I -m pip install --no-deps {opts} {packages}",
        "set_env = PYTHONFAULTHANDLER = 1",
    ]
    if variables := _variables(sides[0]):
        lines.append(f"pass_env = {', '.join(variables)}")
    for side, stage in stages:
        command = re.sub(r"([{}#\[\]])", r"\\\1", shlex.join(stage.command))
        lines += ["", f"[testenv:{stage.name}]", f"labels = {side}"]
        lines += [f"depends = {stage.after}"] if stage.after else []
        lines += [f"base_python = python{stage.lock.minor}"]
        lines += [f"deps = -r {stage.versions}"] if stage.lock.packages else []
        lines += [f"commands = {command}"]
    return "\n".join(lines) + "\n"


def _dockerfile(sides: Sequence[ExportedSide]) -> str:
    # The failing side is last, so that it is the default target and keeps no other from building.
    stages = [stage for side in reversed(sides) for stage in side.stages]
    lines = ["# Each base may be any image whose `python` is of that version and has pip."]
    for python in sorted({stage.python for stage in stages}, key=Version):
        tag = f"{python}-slim"  # which Debian a patch release was built on varies
        if python == names.minor_of(python):
            tag += "-bullseye" if python == "3.6" else "-bookworm"
        lines.append(f"ARG {_base_argument(python)}=python:{tag}")
    if any(stage.lock.conda for stage in stages):
        lines += ["ARG MICROMAMBA=mambaorg/micromamba", "FROM ${MICROMAMBA} AS micromamba"]
    for stage in stages:
        base = f"${{{_base_argument(stage.python)}}}"
        lines += ["", f"FROM --platform={_docker_platform(stage.lock)} {base} AS {stage.name}"]
        lines += (
            [_INSTALL_LIBGL] if any(name in stage.lock.versions for name in _NEEDS_LIBGL) else []
        )
        lines += _conda_lines(stage)
        if stage.lock.packages:
            lines.append(f"COPY {stage.requirements} /requirements.txt")
            lines.append("RUN python -m pip install --no-cache-dir --no-deps -r /requirements.txt")
        source = f"--from={stage.after} /steps" if stage.after else "steps"
        lines += [f"COPY {source} /steps", "WORKDIR /steps", "ENV PYTHONFAULTHANDLER=1"]
        lines += [f"ARG {name}" for name, _ in stage.step.variables]
        # As PID 1 a process ignores the signals that it sends itself, so a shell stands before it.
        lines.append(
            "RUN " + json.dumps(["/bin/sh", "-c", f"{shlex.join(stage.command)}; exit $?"])
        )
    return "\n".join(lines) + "\n"


def _conda_lines(stage: Stage) -> list[str]:
    if not stage.lock.conda:
        return []
    return [
        "COPY --from=micromamba /bin/micromamba /usr/local/bin/",
        f"COPY {stage.conda_builds} /conda.txt",
        "RUN micromamba create --yes --prefix /opt/conda --channel conda-forge --file /conda.txt",
        "ENV PATH=$PATH:/opt/conda/bin LD_LIBRARY_PATH=/opt/conda/lib",
    ]


def _docker_platform(lock: Lock) -> str:
    """The hashes are of this platform's wheels. Another machine emulates it."""
    return "linux/amd64" if architecture_of(lock) == "x86_64" else "linux/arm64"


def _base_argument(minor: str) -> str:
    return f"PYTHON_{minor.replace('.', '_')}"


def _single_file(side: ExportedSide) -> str | None:
    (stage, *others) = side.stages
    step = stage.step
    if others or len(step.files) > 1 or step.seeds or step.folders or step.args or step.node:
        return None
    text = script_text(step.source)
    if step.pytest:
        text += _RUN_PYTEST
    python = f"=={stage.python}" if stage.is_exact else f"=={stage.python}.*"
    return with_header(text, portable_pins(stage.lock, "=="), python, stage.indexes)


def _issue(
    case: Case, sides: Sequence[ExportedSide], bisection: Bisection | None, single: bool
) -> str:
    failing = sides[0]
    lines = [f"# {escaped(case.title)}", ""]
    lines += [f"See also {link('the first report', case.issue)}.", ""] if case.issue else []
    lines += [f"On {failing.result.where}, this fails with {code(failing.result.reason)}", ""]
    if failing.trial.bad_output:
        pattern = code(failing.trial.bad_output)
        lines += [f"The bug is output that matches {pattern}, whatever the exit status.", ""]
    lines += ["| | step | versions | result |", "|---|---|---|---|"]
    for side in sides:
        for step in side.result.steps:
            versions = versions_in_words(step.versions)
            lines.append(table_row([side.name, step.step, versions, step.status or "not run"]))
    lines += ["", "No passing version is known."] if len(sides) == 1 else []
    pythons = sorted({lock.minor for side in sides for lock in side.locks}, key=Version)
    commands = [f"tox -m {side.name}  # needs python{', python'.join(pythons)}" for side in sides]
    commands += [f"docker build --target {side.name} ." for side in sides]
    commands += ["uv run reproduce.py  # the failing versions"] if single else []
    for stage in failing.stages:
        if stage.lock.conda:
            command = f"conda create -n {stage.name} -c conda-forge --file {stage.conda_builds}"
            lines += ["", f"It needs programs. For tox and uv, first activate {code(command)}."]
    if variables := _variables(failing):
        lines += ["", f"It needs these variables set: {', '.join(map(code, variables))}."]
    lines += ["", "## To reproduce", "", "In this folder, any of:", "", "```sh", *commands, "```"]
    log = "\n".join(scrubbed(printable(failing.result.log)).rstrip().split("\n")[-_LOG_LINES:])
    lines += ["", "## Output", "", *code_block([log], "text")]
    lines += ["", "## Which releases", "", bisect_markdown(bisection)] if bisection else [""]
    return "\n".join(lines)
