"""`nox -s NAME -- ARGS` does what `fixedin NAME ARGS` does, exit status included."""

import hashlib
import signal
import subprocess
import sys
from pathlib import Path

import nox

ROOT = Path(__file__).resolve().parent
IN_PARALLEL = ("-n", "auto", "--maxprocesses", "4")

nox.options.sessions = ["lint", "tests"]
nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True


def install(session: nox.Session, target: str) -> None:
    """Installs again only when pyproject.toml changes, so that a second run needs no network."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if not session.virtualenv.is_sandboxed:
        return
    stamp = Path(session.bin).parent / "fixedin-installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        session.install("--editable", target)
        stamp.write_text(wanted)


def hand_over(session: nox.Session, *arguments: str) -> None:
    """Runs Python where nox was called. nox itself would turn every exit status into 1."""
    python = Path(session.bin, "python") if session.virtualenv.is_sandboxed else sys.executable
    command = [str(Path(python).absolute()), "-P", *arguments, *session.posargs]
    with subprocess.Popen(command, cwd=session.invoked_from) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: process.send_signal(received))
        status = process.wait()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if status:
        sys.exit(status if status > 0 else 128 - status)


def fixedin(session: nox.Session) -> None:
    install(session, ".")
    hand_over(session, "-m", "fixedin", session.name)


@nox.session
def matrix(session: nox.Session) -> None:
    """Run every case in every image, and write the table."""
    fixedin(session)


@nox.session
def why(session: nox.Session) -> None:
    """From a failing script or a report to what broke it, what fixed it, and a pin."""
    fixedin(session)


@nox.session
def bisect(session: nox.Session) -> None:
    """Find the release that broke a case, and the one that fixed it."""
    fixedin(session)


@nox.session
def explain(session: nox.Session) -> None:
    """Go from a boundary to the changed lines, and to the commit."""
    fixedin(session)


@nox.session
def shrink(session: nox.Session) -> None:
    """Go from a whole model to the nodes that fail, and the optimizer to blame."""
    fixedin(session)


@nox.session
def upgrade(session: nox.Session) -> None:
    """Find the newest versions that keep a project's tests passing."""
    fixedin(session)


@nox.session
def operators(session: nox.Session) -> None:
    """Run the ONNX standard's operator tests on every release that the table lacks."""
    fixedin(session)


@nox.session
def images(session: nox.Session) -> None:
    """Bake the images into Docker images."""
    fixedin(session)


@nox.session
def lock(session: nox.Session) -> None:
    """Make the missing locks; with --upgrade, take in new releases."""
    fixedin(session)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, on Docker and on bubblewrap where both work. `-- -m slow` runs the rest."""
    install(session, ".[test]")
    session.run("pytest", *(session.posargs or (*IN_PARALLEL, "-m", "not slow and not docs")))


@nox.session
def docs(session: nox.Session) -> None:
    """Run the README's and the tutorial's commands, and compare their answers."""
    install(session, ".[test]")
    session.run("pytest", "-m", "docs", "tests/docs", *session.posargs)


@nox.session
def lowest(session: nox.Session) -> None:
    """Run the tests with the lowest versions that pyproject.toml allows."""
    session.install("uv")
    lowest_versions = ("--upgrade", "--resolution", "lowest-direct")
    session.run("uv", "pip", "install", *lowest_versions, "--editable", ".[test]")
    session.run("pytest", *(session.posargs or IN_PARALLEL))


@nox.session
def coverage(session: nox.Session) -> None:
    """Run the tests, and say which lines of the package they ran."""
    install(session, ".[test]")
    session.run("coverage", "erase")
    session.run("coverage", "run", "-m", "pytest", *(session.posargs or IN_PARALLEL))
    session.run("coverage", "combine", "--quiet")
    session.run("coverage", "report", "--skip-covered", "--sort=cover")


@nox.session
def bench(session: nox.Session) -> None:
    """Measure fixedin beside what a user would build instead."""
    install(session, ".[bench]")
    session.run("python", "-m", "benchmarks", *session.posargs, env={"PYTHONPATH": f"{ROOT}/tests"})


@nox.session
def corpus(session: nox.Session) -> None:
    """Run `why` on real bugs whose answers are known, and score it."""
    install(session, ".")
    session.run("python", "-m", "benchmarks.corpus", *session.posargs)


@nox.session
def own_tools(session: nox.Session) -> None:
    """Run real projects and notebooks with their own tools and with fixedin, and compare."""
    install(session, ".")
    session.install("poetry", "tox")
    session.run("python", "-m", "benchmarks.own_tools", *session.posargs)


@nox.session
def worlds(session: nox.Session) -> None:
    """Check every claim of `why`, `blame`, `bisect` or `upgrade` in simulated worlds."""
    install(session, ".")
    paths = {"PYTHONPATH": f"{ROOT}/src:{ROOT}/tests"}
    session.run("python", "-m", "benchmarks.worlds", *session.posargs, env=paths)


@nox.session
def recorded(session: nox.Session) -> None:
    """Ask hard questions about real packages, and record the answers."""
    install(session, ".")
    session.run("python", "-m", "benchmarks.recorded", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and strict mypy on the package."""
    install(session, ".[lint]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
