"""Failures that say nothing of the bug: the lab caused them, or the script never started."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fixedin import names
from fixedin.model import Step
from fixedin.needs import NeedKind, UnmetNeed
from fixedin.oracles.conda_packages import conda_package_for
from fixedin.oracles.failures import TRACEBACK, failure_line, searchable
from fixedin.oracles.unmet import Evidence, unmet_needs
from fixedin.outcomes import FailureKind, Outcome, Stop
from fixedin.text import one_line, shell_word, some_of, unix_lines, without_ansi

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
_NO_MODEL = re.compile(
    r"outgoing traffic has been disabled|cannot find the requested files in the cached path"
    r"|OfflineModeIsEnabled|OSError: Can't load [\w ]+ (?:for|of) '|not appear to have a file named"
)
_NO_FILE = re.compile(r"No such file or directory: '([^'\n]+)'|NotFoundError: (\S+) not found")
_NO_TEST_SETUP = re.compile(
    r"^(?:E +)?(fixture '\w+' not found)|(async def functions are not natively supported)", re.M
)
_NO_SUCH_MAGIC = re.compile(r"UsageError: (?:Line|Cell) magic .* not found")
_LIMIT_ADVICE = {
    Stop.TIMEOUT: "reached its time limit. Raise --timeout",
    Stop.MEMORY: "reached its memory limit. Raise --memory",
    Stop.KILLED: "was killed, as happens when the machine's memory runs out. Free some",
    Stop.OUTPUT: "reached its limit on output. Print less",
    Stop.PROCESSES: "reached its limit on processes. Start fewer",
    Stop.DISK: "reached its limit on files. Write less",
}
_FROM_A_BASE = "Give a package that has it with --conda or --with"
_UNMET = {
    NeedKind.PROGRAM: ("the program {}", _FROM_A_BASE),
    NeedKind.LIBRARY: ("the system library {}", _FROM_A_BASE),
    NeedKind.VARIABLE: ("the environment variable {}", "Give it with --env {}"),
    NeedKind.HOME_FILE: (
        "the file {}",
        "A step's home folder is empty. Give the file with --file, and read it from the working "
        "folder",
    ),
    NeedKind.INPUT: (
        "standard input",
        "A step gets no input on stdin. Put the input in the script, or in a file that it reads",
    ),
    NeedKind.REPOSITORY: (
        "a git repository",
        "The copy that runs has no .git folder. Leave out the code that calls git",
    ),
    NeedKind.EXTRA: ("the extra {}", "Install it with --with {}"),
}


@dataclass(frozen=True)
class Excused:
    kind: FailureKind
    words: str = ""
    notes: tuple[str, ...] = ()

    def before(self, reason: str) -> str:
        return f"{self.words}: {reason}" if self.words else reason


def labs_doing(step: Step, outcome: Outcome) -> Excused | None:
    """Finds a failure that the container, and not the script's packages, may have caused."""
    if outcome.stop in _LIMIT_ADVICE:
        note = f"{step.script} {_LIMIT_ADVICE[outcome.stop]}; or, if that is the bug, "
        return Excused(FailureKind.LIMIT, notes=(note + "name it in the signature.",))
    if needs_the_network(outcome.output):
        note = f"{step.script} tried to connect, and steps have no network. "
        advice = "Download its data first, and give it with --file or under [files]."
        return Excused(FailureKind.NETWORK, "steps have no network", (note + advice,))
    if _cannot_find_its_model(step, outcome):
        note = (
            f"{step.script} did not find its model. transformers before 4.22 and huggingface-hub "
            "before 0.8 cannot read what --hf gives. For those, give a folder with --file."
        )
        return Excused(FailureKind.NETWORK, "the model was not found", (note,))
    line = failure_line(outcome)
    if step.is_command and outcome.exit_code in _NOT_STARTED:
        note = "The container lacks a program of the command. Add it with --with or --conda."
        return Excused(FailureKind.TEST_SETUP, "the command could not start", (note,))
    if needs := _unmet(step, outcome):
        notes = [f"{step.script} needs {thing_of(one)}. {advice_for(one)}" for one in needs]
        lacking = some_of([thing_of(need) for need in needs])
        return Excused(FailureKind.UNMET_NEED, f"the container lacks {lacking}", tuple(notes))
    if "Read-only file system" in line:
        note = f"{step.script} can write only to its working folder and to /tmp."
        return Excused(FailureKind.FILES, "the step's own folder is read-only", (note,))
    if name := _left_out(step, line):
        note = f"{step.script} needs {one_line(name)}, which was left out of its container. "
        advice = "Name it in a string in the script, or give it with --file."
        return Excused(FailureKind.FILES, "a file was left out", (note + advice,))
    return None


def never_started(step: Step, outcome: Outcome) -> Excused | None:
    """Finds a failure that came before the script could check anything."""
    if _while_importing(outcome):
        return Excused(FailureKind.IMPORT, "while importing")
    if _does_not_parse(outcome):
        return Excused(FailureKind.SYNTAX, "the script does not parse")
    if step.cells and _NO_SUCH_MAGIC.search(failure_line(outcome)):
        note = f"{step.script} needs an extension. Add its %load_ext line, or tag the cell "
        return Excused(FailureKind.SYNTAX, "IPython lacks a magic", (note + "skip-execution.",))
    if step.pytest:
        if lack := _NO_TEST_SETUP.search(outcome.output[-_TAIL:]):
            note = f"pytest lacks something that {step.script} needs. Add its plugin with --with."
            return Excused(FailureKind.TEST_SETUP, lack[1] or lack[2], (note,))
        met_no_test = step.is_command and outcome.tests is None and outcome.stop is None
        if met_no_test or outcome.exit_code in _PYTEST_COULD_NOT_RUN:
            return Excused(FailureKind.TEST_SETUP, "pytest could not run the tests")
    return None


def needs_the_network(output: str) -> bool:
    return _NO_NETWORK.search(searchable(output[-_TAIL:])) is not None


def _cannot_find_its_model(step: Step, outcome: Outcome) -> bool:
    has_a_model = any(asset.name.startswith(".huggingface/") for asset in step.files)
    return has_a_model and _NO_MODEL.search(searchable(outcome.output[-_TAIL:])) is not None


def thing_of(need: UnmetNeed) -> str:
    return _UNMET[need.kind][0].format(one_line(need.name, 200))


def advice_for(need: UnmetNeed) -> str:
    advice = _UNMET[need.kind][1].format(shell_word(one_line(need.name, 200)))
    if package := conda_package_for(need):
        advice = f"Give it with --conda {package}"
    return f"{advice}; if its lack is the bug, use --signature."


def _unmet(step: Step, outcome: Outcome) -> tuple[UnmetNeed, ...]:
    if outcome.unmet is not None or outcome.stop:
        return outcome.unmet or ()
    packages = [names.name_of(requirement) for requirement in step.requires]
    return unmet_needs(outcome.output, Evidence(packages, outcome.exit_code))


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
        places = _places_meant_by(name, step.source.absolute().parent)
    return name if any(map(os.path.exists, places)) else None


def _places_meant_by(name: str, folder: Path) -> list[Path]:
    """Where a path that was missing in the container may be, for a script in this folder."""
    if not name.startswith("/"):
        return [folder / name, Path(name), folder.parent / name]  # the last follows chdir("..")
    # In a container, every folder above the script's or the working one is the root.
    return [above / name.lstrip("/") for above in (*folder.parents, *Path.cwd().parents, Path("/"))]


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
    is_syntax = re.match(
        r"(?:Syntax|Indentation|Tab|_?IncompleteInput)Error\b", failure_line(outcome)
    )
    return bool(is_syntax) and len(_frames_from_the_script(outcome)) == 1
