"""What a script lacks that no release can bring: a file, a program, a GPU and so on."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fixedin import names
from fixedin.needs import UnmetNeed
from fixedin.oracles.excuses import advice_for, needs_the_network, thing_of
from fixedin.oracles.failures import TRACEBACK, searchable
from fixedin.oracles.tracebacks import final_errors
from fixedin.oracles.unmet import Evidence, needs_of_test, unmet_needs
from fixedin.outcomes import FailureKind, Result
from fixedin.suites import FailedTest
from fixedin.text import one_line

_NO_FILE = re.compile(
    r"(?i)no such file|FileNotFoundError|NO_SUCHFILE|does(?:n't| not) exist|not found"
    r"|(?:can't|cannot|could not|unable to) (?:open|read|find)"
)
_FILE_NAME = re.compile(r"""["']([^"'\n{}%]{1,200}\.[A-Za-z]\w{0,11})["']""")
_NO_GPU = re.compile(
    r"needs a GPU|not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|no CUDA-capable"
    r"|CUDA driver version is insufficient|libcuda\.so|CUDA (?:is )?(?:not |un)available"
)
_NO_NAME = re.compile(r"NameError: name '(\w+)' is not defined")
_NO_MODULE = re.compile(r"No module named '(\w+)'")
_FRAME = re.compile(r'(?m)^ +File "([^"\n]+)"')
_STEP_HEADING = re.compile(r"(?m)^--- .* \(.*\bpython \d.*\)\n")
_OWN_FOLDERS = ("/case/", "/work/")
_NO_UNNAMED_FILE = re.compile(r"(?i)no such file(?: or directory)?(?: \(os error 2\))?\W*$")


@dataclass(frozen=True)
class Lack:
    thing: str  # as in "The file rows.csv"
    advice: str  # for the lab's user
    question: str = ""  # for a report's author, where asking for the thing would not do

    def __str__(self) -> str:
        return f"{self.thing}. {self.advice}"

    @property
    def reply(self) -> str:
        thing = self.thing[0].lower() + self.thing[1:]
        return self.question or f"To run this we need {thing}; could you add that to the report?"


GPU = Lack(
    "A GPU",
    "With one, put gpu = true under [tool.fixedin] in the script's header.",
    "Could you check whether this happens on the CPU too, since we have no GPU to run it on?",
)
_NETWORK = Lack(
    "The network",
    "Download the data first, and give it with --file or --hf.",
    "Could you make the data in the script, or attach it, so that it runs with no download?",
)


def what_is_missing(result: Result, script: str) -> list[Lack]:
    log = searchable(result.log[-200_000:])
    if _NO_GPU.search(result.reason):
        return [GPU]
    if result.excuse is FailureKind.NETWORK:
        return [_NETWORK]
    if lacks := _of_the_container(result):
        return lacks
    if result.excuse is FailureKind.SYNTAX:
        return [Lack("Code that parses", one_line(result.reason, 200))]
    if name := _undefined_name(result.reason, log, script):
        return [Lack(f"The name `{name}`, which the code never defines", "Add the lines that do.")]
    if module := _module_of_no_project(result.reason, log):
        advice = "Put it beside the script, or name its package with --with."
        return [Lack(f"The module {module}", advice)]
    advice = "Give it with --file; if its lack is the bug, use --signature."
    return [Lack(f"The file {one_line(name)}", advice) for name in _files(result, log, script)]


def missing_in_test(failure: FailedTest) -> list[str]:
    """Sentences, each with what to do. Empty for a real failure."""
    return list(map(str, _of_a_test(failure)))


def last_log(result: Result) -> str:
    """What the last step that ran printed."""
    return _STEP_HEADING.split(result.log)[-1] or result.reason


def file_names_in(code: str) -> list[str]:
    """Its strings that look like the name of a file."""
    return list(dict.fromkeys(_FILE_NAME.findall(code)))


def _of_a_test(failure: FailedTest) -> list[Lack]:
    if _NO_GPU.search(failure.error.partition("\n")[0]):
        return [GPU]
    if needs_the_network(failure.error):
        return [_NETWORK]
    return list(map(_lack_of, needs_of_test(failure)))


def _of_the_container(result: Result) -> list[Lack]:
    if result.tests and result.tests.failed:
        of_each = [_of_a_test(failure) for failure in result.tests.failed]
        lacks = [lack for lacks in of_each for lack in lacks]
        return list(dict.fromkeys(lacks)) if all(of_each) else []
    needs = result.unmet
    if needs is None and result.verdict.failed:
        needs = unmet_needs(last_log(result), Evidence(result.versions))
    return list(map(_lack_of, needs or ()))


def _lack_of(need: UnmetNeed) -> Lack:
    thing = thing_of(need)
    return Lack(thing[0].upper() + thing[1:], advice_for(need))


def _files(result: Result, log: str, script: str) -> list[str]:
    complaints = "\n".join(line for line in log.split("\n") if _NO_FILE.search(line[:2000]))
    named = [name for name in file_names_in(script) if _is_in(name, complaints)]
    if named or not _NO_UNNAMED_FILE.search(result.reason):
        return named
    # Compiled code may not say which file. The line that failed does, or else the script has one.
    frames = final_errors(last_log(result))[0].frames
    sources = [frame.source for frame in frames if frame.file.startswith(_OWN_FOLDERS)]
    return file_names_in("\n".join(sources)) or file_names_in(script)[:1]


def _undefined_name(reason: str, log: str, script: str) -> str | None:
    match = _NO_NAME.search(reason)
    # A release can take a name out of what `import *` gives.
    return match[1] if match and ends_in_own_code(log) and "import *" not in script else None


def _module_of_no_project(reason: str, log: str) -> str | None:
    match = _NO_MODULE.search(reason)
    if match is None or names.can_name_a_project(match[1]) or names.is_standard(match[1]):
        return None
    return match[1] if ends_in_own_code(log) else None


def ends_in_own_code(log: str) -> bool:
    frames = _FRAME.findall(log.rpartition(TRACEBACK)[2])
    return bool(frames) and frames[-1].startswith(_OWN_FOLDERS)


def _is_in(name: str, complaints: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", complaints) is not None
