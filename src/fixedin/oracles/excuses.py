"""Failures that say nothing of the bug: the lab caused them, or the script never started."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fixedin.model import Step
from fixedin.oracles.failures import TRACEBACK, failure_line, searchable
from fixedin.outcomes import Excuse, Outcome, Stop
from fixedin.text import one_line, unix_lines, without_ansi

_OWN = ("/case/", "/work/")
_TAIL = 200_000  # characters
_PYTEST_COULD_NOT_RUN = (3, 4)  # an internal error, a usage error
_NOT_STARTED = (126, 127)  # a shell's statuses
_C_STACK = "C stack trace (most recent call first)"  # from 3.14 on, it follows Python's own
_FRAME = re.compile(r'^ +File "([^"\n]+)", line \d+(?:, in (.*))?\n((?: {4}.*\n)*)', re.M)
_IMPORT = re.compile(r"\s*(?:import|from)\s[^;\n]*\n")
_NO_NETWORK = re.compile(
    r"gaierror|Network is unreachable|Temporary failure in name resolution|Connection refused"
    r"|Name or service not known|NameResolutionError|NewConnectionError|httpx\.ConnectError"
    r"|Could not resolve host|Couldn't resolve host|couldn't connect to 'http"
    r"|Cannot connect to host|Connect call failed|LocalEntryNotFoundError"
)
_NO_FILE = re.compile(r"No such file or directory: '([^'\n]+)'|NotFoundError: (\S+) not found")
_NO_TEST_SETUP = re.compile(
    r"^(?:E +)?(fixture '\w+' not found)|(async def functions are not natively supported)", re.M
)
_LIMIT_ADVICE = {
    Stop.TIMEOUT: "met the lab's time limit. Raise --timeout",
    Stop.MEMORY: "met the lab's memory limit. Raise --memory",
    Stop.KILLED: "was killed, as happens when the machine's memory runs out. Free some",
    Stop.OUTPUT: "met the lab's limit on output. Print less",
    Stop.PROCESSES: "met the lab's limit on processes. Start fewer",
    Stop.DISK: "met the lab's limit on files. Write less",
}


@dataclass(frozen=True)
class Excused:
    kind: Excuse
    words: str = ""
    notes: tuple[str, ...] = ()

    def before(self, reason: str) -> str:
        return f"{self.words}: {reason}" if self.words else reason


def labs_doing(step: Step, outcome: Outcome) -> Excused | None:
    """Finds a failure that the container, and not the script's packages, may have caused."""
    if outcome.stop in _LIMIT_ADVICE:
        note = f"{step.script} {_LIMIT_ADVICE[outcome.stop]}; or, if that is the bug, "
        return Excused(Excuse.LIMIT, notes=(note + "name it in the signature.",))
    text = searchable(outcome.output[-_TAIL:])
    if _NO_NETWORK.search(text):
        note = f"{step.script} tried to connect, and steps have no network. "
        advice = "Download its data first, and give it with --file or under [files]."
        return Excused(Excuse.NETWORK, "steps have no network", (note + advice,))
    line = failure_line(outcome)
    if step.is_command and outcome.exit_code in _NOT_STARTED:
        note = "The container lacks a program of the command. Add its package with --with."
        return Excused(Excuse.TEST_SETUP, "the command could not start", (note,))
    if "Read-only file system" in line:
        note = f"{step.script} can write only to its working folder and to /tmp."
        return Excused(Excuse.FILES, "the step's own folder is read-only", (note,))
    if name := _left_out(step, line):
        note = f"{step.script} needs {one_line(name)}, which was left out of its container. "
        advice = "Name it in a string in the script, or give it with --file."
        return Excused(Excuse.FILES, "a file was left out", (note + advice,))
    return None


def never_started(step: Step, outcome: Outcome) -> Excused | None:
    """Finds a failure that came before the script could check anything."""
    if _while_importing(outcome):
        return Excused(Excuse.IMPORT, "while importing")
    if _does_not_parse(outcome):
        return Excused(Excuse.SYNTAX, "the script does not parse")
    if step.pytest:
        if lack := _NO_TEST_SETUP.search(outcome.output[-_TAIL:]):
            note = f"pytest lacks something that {step.script} needs. Add its plugin with --with."
            return Excused(Excuse.TEST_SETUP, lack[1] or lack[2], (note,))
        met_no_test = step.is_command and outcome.tests is None and outcome.stop is None
        if met_no_test or outcome.exit_code in _PYTEST_COULD_NOT_RUN:
            return Excused(Excuse.TEST_SETUP, "pytest could not run the tests")
    return None


def _left_out(step: Step, line: str) -> str | None:
    """The file that an error says is missing, if the user has it."""
    missing = _NO_FILE.search(line)
    if missing is None:
        return None
    name = missing[1] or missing[2]
    if name.startswith("/case/"):
        name = name.removeprefix("/case/")
        depth = len(Path(step.script).parts)
        places = [step.source.absolute().parents[depth - 1] / name]
    elif name.startswith(("/opt/env/", "/opt/python/")):
        return None
    else:
        name = name.removeprefix("/work/")
        if any(asset.name == name for asset in step.seeds):
            return None  # the step had it, and removed it
        places = [step.source.parent / name, Path(name)]
    return name if any(map(os.path.exists, places)) else None


def _frames_from_the_script(outcome: Outcome) -> list[tuple[str, str, str]]:
    """The last traceback's frames, from the last one that is in the case's own files."""
    text = unix_lines(without_ansi(outcome.output[-_TAIL:]))
    frames = _FRAME.findall(text.rpartition(TRACEBACK)[2])
    own = [number for number, (path, _, _) in enumerate(frames) if path.startswith(_OWN)]
    return frames[own[-1] :] if own else []


def _while_importing(outcome: Outcome) -> bool:
    if outcome.ending:
        python_stacks = outcome.output[-_TAIL:].replace(_C_STACK, "")
        _, has_dump, dump = python_stacks.rpartition("most recent call first")
        return bool(has_dump) and "importlib._bootstrap" in dump
    if re.match(r"(?:E +)?(?:ModuleNotFound|Import)Error\b", failure_line(outcome)):
        return True
    frames = _frames_from_the_script(outcome)
    if not frames or _does_not_parse(outcome):
        return False
    # An import runs another module's body. An extension module has no frame, only the statement.
    (_, _, statement), *deeper = frames
    in_module = any(where == "<module>" and path.startswith("/") for path, where, _ in deeper)
    return in_module or bool(_IMPORT.match(statement))


def _does_not_parse(outcome: Outcome) -> bool:
    is_syntax = re.match(r"(?:Syntax|Indentation|Tab)Error\b", failure_line(outcome))
    return bool(is_syntax) and len(_frames_from_the_script(outcome)) == 1
