"""Turns the action's inputs into fixedin's arguments. No shell sees them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from fixedin.errors import BadInput

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
_CONTINUATION = "\\\n"
_NEEDS_A_SHELL = re.compile(r"[\n;&|<>]|^\w+=")


def fixedin_arguments(variables: Mapping[str, str]) -> list[str]:
    options = _words("arguments", variables.get("INPUT_ARGUMENTS", ""))
    if "--" in options:
        raise BadInput("arguments: it has '--'. Put the command in test-command instead.")
    command = variables.get("INPUT_TEST_COMMAND", "").strip()
    is_upgrade = _is_true("upgrade", variables.get("INPUT_UPGRADE", ""))
    if is_upgrade and not command:
        return ["upgrade", "--json", *options]
    if not command:
        return ["matrix", "--check", "--json", *options]
    words = _words("test-command", command)
    if _NEEDS_A_SHELL.search(_QUOTED.sub("", command)):
        raise BadInput(
            "test-command: it must be one command, because no shell runs it. "
            "For several commands, a pipe or a variable, write bash -c '...'."
        )
    return ["upgrade" if is_upgrade else "why", "--json", *options, "--", *words]


def working_directory(variables: Mapping[str, str]) -> Path:
    folder = Path(variables.get("INPUT_WORKING_DIRECTORY") or ".")
    if not folder.is_dir():
        raise BadInput(
            f"working-directory: there is no folder '{folder}'. "
            "Check its spelling, and run actions/checkout first."
        )
    return folder


def _is_true(name: str, text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false", ""):
        raise BadInput(f"{name}: must be true or false, not '{text}'.")
    return word == "true"


def _words(name: str, text: str) -> list[str]:
    joined = _QUOTED.sub(lambda match: "" if match[0] == _CONTINUATION else match[0], text)
    try:
        return shlex.split(joined)
    except ValueError as error:
        raise BadInput(f"{name}: {str(error).lower()}. Quote it as you would in a shell.") from None
