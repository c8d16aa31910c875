"""Runs the command line in a process that is forked from one with fixedin already imported.

The tests start a great many commands, and importing is most of what a short one costs.
"""

import gc
import multiprocessing
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import fixedin
from fixedin.cli.main import main

_NOT_IMPORTED = ("fixedin.engines.guest", "__main__", "_worker")
_LIBRARIES = ["docker", "jinja2", "markdown_it", "pypi_simple", "pytest", "rich.console"]

_server = multiprocessing.get_context("forkserver")


def preload():
    modules = [module.name for module in pkgutil.walk_packages(fixedin.__path__, "fixedin.")]
    wanted = [name for name in modules if not any(part in name for part in _NOT_IMPORTED)]
    _server.set_forkserver_preload([*wanted, *_LIBRARIES])


def needs_new_interpreter(env):
    """Python reads some variables only when it starts."""
    changed = {name for name, _ in env.items() ^ os.environ.items()}
    return any(name.startswith(("PYTHON", "LANG", "LC_", "LD_", "TZ")) for name in changed)


def run(arguments, folder, env, timeout):
    """Returns the exit status, stdout and stderr."""
    with tempfile.TemporaryDirectory() as streams:
        out, err = Path(streams, "out"), Path(streams, "err")
        process = _server.Process(target=_command, args=(arguments, folder, env, out, err))
        process.start()
        try:
            process.join(timeout)
            status = process.exitcode
        finally:
            process.kill()
        assert status is not None, f"gave up waiting\n{err.read_text()}"
        return status, out.read_text(), err.read_text()


def _command(arguments, folder, env, out, err):
    gc.freeze()  # a collection would copy every page that it shares with the server
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for number, path, mode in ((0, Path(os.devnull), "r"), (1, out, "a"), (2, err, "a")):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdout = os.fdopen(1, "w")
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
    sys.exit(main(arguments))
