"""What a script lacks that no release can bring: a file, a program, a GPU and so on."""

from __future__ import annotations

import re

from fixedin import names
from fixedin.needs import UnmetNeed
from fixedin.oracles.excuses import advice_for, needs_the_network, thing_of
from fixedin.oracles.failures import TRACEBACK, searchable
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
_GPU = "A GPU. With one, put gpu = true under [tool.fixedin] in the script's header."
_NETWORK = "The network. Download the data first, and give it with --file or --hf."


def what_is_missing(result: Result, script: str) -> list[str]:
    """Sentences, each with what to do."""
    log = searchable(result.log[-200_000:])
    if _NO_GPU.search(result.reason):
        return [_GPU]
    if result.excuse is FailureKind.NETWORK:
        return [_NETWORK]
    if sentences := _of_the_container(result):
        return sentences
    if result.excuse is FailureKind.SYNTAX:
        return [f"Code that parses: {one_line(result.reason, 200)}"]
    if name := _undefined_name(result.reason, log, script):
        return [f"The name `{name}`, which the code never defines. Add the lines that do."]
    if module := _module_of_no_project(result.reason, log):
        return [f"The module {module}. Put it beside the script, or name its package with --with."]
    complaints = "\n".join(line for line in log.split("\n") if _NO_FILE.search(line[:2000]))
    files = [name for name in dict.fromkeys(_FILE_NAME.findall(script)) if _is_in(name, complaints)]
    return [
        f"The file {one_line(name)}. Give it with --file; if its lack is the bug, use --signature."
        for name in files
    ]


def missing_in_test(failure: FailedTest) -> list[str]:
    """Sentences, each with what to do. Empty for a real failure."""
    if _NO_GPU.search(failure.error.partition("\n")[0]):
        return [_GPU]
    if needs_the_network(failure.error):
        return [_NETWORK]
    return [_sentence(need) for need in needs_of_test(failure)]


def last_log(result: Result) -> str:
    """What the last step that ran printed."""
    return _STEP_HEADING.split(result.log)[-1] or result.reason


def _of_the_container(result: Result) -> list[str]:
    if result.tests and result.tests.failed:
        of_each = [missing_in_test(failure) for failure in result.tests.failed]
        sentences = [sentence for sentences in of_each for sentence in sentences]
        return list(dict.fromkeys(sentences)) if all(of_each) else []
    needs = result.unmet
    if needs is None and result.verdict.failed:
        needs = unmet_needs(last_log(result), Evidence(result.versions))
    return [_sentence(need) for need in needs or ()]


def _sentence(need: UnmetNeed) -> str:
    thing = thing_of(need)
    return f"{thing[0].upper()}{thing[1:]}. {advice_for(need)}"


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
    return bool(frames) and frames[-1].startswith(("/case/", "/work/"))


def _is_in(name: str, complaints: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", complaints) is not None
