"""A command that starts with `uv run` or the like. The container stands for that environment."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import NoReturn

from fixedin.errors import BadInput
from fixedin.request.adjustments import Adjustments

EVERY = "*"  # extra or group
_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "pixi")
_WITHOUT_EFFECT = ("-q", "--quiet", "--no-sync", "--dev", "--active", "--isolated", "--offline")


class _UvRunParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"COMMAND: `uv run`: {message}. See --extra, --group, --with and --project.")


def without_runner(changes: Adjustments) -> Adjustments:
    """uv's options become the lab's own."""
    words = list(changes.command)
    if len(words) < 3 or words[0] not in _RUNNERS or words[1] != "run":
        return changes
    if words[0] != "uv":
        if words[2].startswith("-"):
            raise BadInput(f"COMMAND: leave out `{words[0]} run`. See --extra, --group and --with.")
        return replace(changes, command=words[2:])
    given = _parser().parse_args(words[2:])
    command = given.command[1:] if given.command[:1] == ["--"] else given.command
    if given.module:
        command = ["python", "-m", *command]
    elif command and command[0].endswith(".py"):
        command = ["python", *command]
    if not command:
        raise BadInput("COMMAND: `uv run` names nothing to run. Write e.g. `uv run pytest`.")
    return replace(
        changes,
        command=command,
        extras=(*changes.extras, *given.extra),
        groups=(*changes.groups, *given.group),
        requires=(*given.requires, *changes.requires),
        requirements=(*changes.requirements, *given.files),
        python=changes.python or given.python,
    )


def _parser() -> argparse.ArgumentParser:
    parser = _UvRunParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--extra", action="append", default=[])
    parser.add_argument("--all-extras", dest="extra", action="append_const", const=EVERY)
    parser.add_argument("--group", action="append", default=[])
    parser.add_argument("--all-groups", dest="group", action="append_const", const=EVERY)
    parser.add_argument("--with", "-w", dest="requires", action="append", default=[])
    parser.add_argument("--with-requirements", dest="files", action="append", default=[])
    parser.add_argument(
        "--frozen", "--locked", dest="files", action="append_const", const="uv.lock"
    )
    parser.add_argument("--python", "-p")
    parser.add_argument("--module", "-m", action="store_true")
    parser.add_argument(*_WITHOUT_EFFECT, dest="ignored", action="store_true")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    return parser
