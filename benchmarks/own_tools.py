"""Real projects and notebooks, run by their own tools and by the lab: do the outcomes agree?

Their own tools run them on this machine, with no container, so give only what you trust.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from fixedin.commands.run import run
from fixedin.errors import FixedinError
from fixedin.lab.casefile import load_case
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.outcomes import Result, Verdict
from fixedin.probing.failing_tests import lacking_in
from fixedin.request.adjustments import Adjustments
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench
from fixedin.suites import SuiteRun
from fixedin.text import without_ansi

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_PYTEST = "pytest -rA --tb=no --show-capture=no --color=no -p no:randomly"
_OUTCOME = re.compile(r"(?m)^(PASSED|FAILED|ERROR) ([^\s:]+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*)?$")
_SECONDS = 600
_COMMANDS = {
    "uv": f"uv run --python {sys.executable} {_PYTEST}",
    "conda": "micromamba create -qy -p ../env -f environment.y*ml"
    " && ../env/bin/pip install -q pytest && ../env/bin/pip install -q --no-deps -e ."
    f" && micromamba run -p ../env {_PYTEST}",
    "poetry": f"poetry install -q && poetry run {_PYTEST}",
    "tox": "tox run -q -e py --notest --workdir ../tox"
    f" && . ../tox/py/bin/activate && ../tox/py/bin/{_PYTEST}",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s own_tools --", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="projects' folders, and notebooks")
    differences = 0
    for path in parser.parse_args().paths:
        with tempfile.TemporaryDirectory(prefix="fixedin-own-") as folder:
            compare = _of_a_project if path.is_dir() else _of_a_notebook
            agrees, words = compare(path.absolute(), Path(folder))
        print(f"{'same' if agrees else 'DIFFERENT'}  {path.name}: {words}", flush=True)
        differences += not agrees
    sys.exit(bool(differences))


def _of_a_project(project: Path, folder: Path) -> tuple[bool, str]:
    tool = _tool_of(project)
    copy = shutil.copytree(project, folder / project.name, symlinks=True)
    theirs = _outcomes(_shell(_COMMANDS[tool], copy).stdout)
    runner = "uv run --frozen " if (project / "uv.lock").is_file() else ""
    python = None if tool == "conda" else _PYTHON
    command = (runner + _PYTEST).split()
    result = _lab(None, Adjustments(command=command, project=project, python=python))
    tests = result.tests or SuiteRun()
    lacking = lacking_in(result)
    different = [test for test in theirs if test not in lacking and _differs(test, theirs, tests)]
    different += [test for test in tests.failing if test not in theirs and test not in lacking]
    words = f"{tool}, {len(theirs)} tests; the lab says {result.verdict} {result.reason}"
    if lacking:
        words += f"; it names what {len(lacking)} lack"
    if different:
        words += f"; {len(different)} differ, such as {different[0]}"
    return bool(theirs) and not different, words


def _differs(test: str, theirs: dict[str, str], ours: SuiteRun) -> bool:
    if theirs[test] == "PASSED":
        return _stable(test) not in map(_stable, ours.passed)
    return _stable(test) not in map(_stable, ours.failing)


@cache
def _stable(test: str) -> str:
    """A test's id may hold an object's address, or the time of day."""
    return re.sub(r"0x[0-9a-f]+|\d\d:\d\d:\d\d", "", test)


def _of_a_notebook(notebook: Path, folder: Path) -> tuple[bool, str]:
    """Jupyter gets the lab's own guess of the packages."""
    copy = shutil.copytree(notebook.parent, folder / "copy")
    packages = ("nbclient", "ipykernel", *load_case(notebook).steps[0].requires)
    command = ["uv", "run", "--no-project", "--python", sys.executable]
    command += [f"--with={package}" for package in packages]
    command += ["jupyter", "execute", "--kernel_name=python3", notebook.name]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True, timeout=_SECONDS)
    result = _lab(notebook, Adjustments(python=_PYTHON, as_of="today"))
    error = re.findall(r"(\w+Error)\b", without_ansi(done.stderr))[-1:] if done.returncode else []
    agrees = (result.verdict is Verdict.PASS) == (done.returncode == 0)
    agrees = agrees and all(name in result.reason for name in error)
    theirs = f"fails with {''.join(error)}" if done.returncode else "passes"
    return agrees, f"Jupyter {theirs}; the lab says {result.verdict} {result.reason}"


def _tool_of(project: Path) -> str:
    settings = project / "pyproject.toml"
    text = settings.read_text() if settings.is_file() else ""
    if (project / "uv.lock").is_file() or "[tool.uv" in text:
        return "uv"
    if any(project.glob("environment.y*ml")):
        return "conda"
    return "poetry" if "[tool.poetry" in text else "tox"


def _shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    env["POETRY_VIRTUALENVS_PATH"] = str(folder.parent / "poetry")
    return subprocess.run(
        command, shell=True, cwd=folder, env=env, capture_output=True, text=True, timeout=_SECONDS
    )


def _lab(case: Path | None, changes: Adjustments) -> Result:
    try:
        with Workbench(Lab.at(None), Options(), Monitor()) as bench:
            return run(bench.context, case, changes, 1)[0]
    except FixedinError as problem:
        return Result(Verdict.UNAVAILABLE, str(problem))


def _outcomes(output: str) -> dict[str, str]:
    return {test: outcome for outcome, test in _OUTCOME.findall(output)}


main()
