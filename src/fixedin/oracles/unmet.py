"""Finding what a failed run needed, and its container lacks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from fixedin.needs import NeedKind, UnmetNeed
from fixedin.oracles.conda_packages import conda_package_for
from fixedin.oracles.dataflow import Dataflow, Lookup
from fixedin.oracles.failures import TRACEBACK, extra_asked_for
from fixedin.oracles.tracebacks import Raised, final_errors
from fixedin.suites import FailedTest

_NOT_FOUND = 127  # a shell's status
# Packages are named after these, and do not bring them.
_SYSTEM_PROGRAMS = frozenset(
    {
        *("git", "hg", "svn", "ffmpeg", "ffprobe", "sox", "pandoc", "tesseract", "dot", "java"),
        *("docker", "kubectl", "redis-server", "mysql", "psql", "sqlite3", "node", "npm", "gpg"),
        *("gcc", "g++", "clang", "cargo", "curl", "wget", "ssh", "latex", "pdflatex", "gnuplot"),
    }
)
_NO_FILE = re.compile(r"FileNotFoundError: \[Errno 2\] No such file or directory: b?'([^'\n]+)'")
_SYSTEM_FOLDER = re.compile(r"/(?!opt/(?:env|python)/|work/|case/|tmp/)(?:[^/]+/)*s?bin/[^/]+")
_SHELL_LACKS = re.compile(
    r"(?:sh|\.sh): (?:line )?(?:\d+: )?([\w.+-]+): (?:command )?not found"
    r"|env: ['\u2018]?([\w.+-]+)['\u2019]?: No such file"
)
_SHELL_STATUS = re.compile(r"(?i)(?:status|code|exit\w*|returned|assert)\W{1,3}(?:127|32512)\b")
_SHELL_COMMAND = re.compile(r"Command '([\w.+-]+)[^'|;&]*' returned non-zero exit status 127")
_NO_LIBRARY = re.compile(r"(?<![\w/.+-])(lib[\w.+-]+\.so[\d.]*): cannot open shared object file")
# A wheel brings these: one that it bundles under a hashed name, and NVIDIA's.
_FROM_A_WHEEL = re.compile(r".*-[0-9a-f]{8}\.|lib(?:cu(?!rl|ps)|nv|nccl)")
_IN_HOME = re.compile(r"(?<![\w/])(?:/tmp/home|~|/root|/(?:home|Users)/[^/\s]+)/([^\s'\"`,:;)]+)")
_IS_ABSENT = re.compile(
    r"(?i)no such|not ?found|not exist|n't exist|missing|(?:not|n't|unable to) (?:find|open|read)"
)
_WRITES = re.compile(r"""["'][wax][bt+]*["']|mkdir|touch\(|write|save|dump|\.to_\w+\(""")
_NO_REPOSITORY = re.compile(
    r"not a git repository|InvalidGitRepositoryError"
    r"|Command '\W{0,2}(?:/\S+/)?git\b.*' returned non-zero exit status 128"
)
_NO_INPUT = re.compile(r"EOF when reading a line|reading from stdin while output is captured")
_IS_WANTED = re.compile(
    r"(?i)not (?:be )?(?:found|set|defined|installed|available)|(?:not|n't|unable to) (?:find|loc)"
    r"|\b(?:no|unset|missing|install|requires?|required|needs?|needed|must|set|executable|PATH)\b"
)
_PROGRAM_IN_WORDS = re.compile(
    r"([\w+-]+)\W? (?:executable |binary )?(?:is |was )?(?:not (?:found|installed)|required)"
    r"|(?:requires|needs|install|(?:not|n't) find) \W?([\w+-]+)"
)
_VARIABLE_IN_WORDS = re.compile(
    r"\b([A-Z][A-Z\d_]+)\W{1,2}env(?:ironment)? var"
    r"|[Ee]nv(?:ironment)? var\w*\W{1,3}([A-Z][A-Z\d_]+)"
)
_IS_INSTALLED_BUT_BROKEN = re.compile(r"cannot import name|No module named '\w+\.|undefined symbol")


@dataclass(frozen=True)
class Evidence:
    """What is known of a run, besides its errors."""

    packages: Collection[str] = ()
    exit_code: int | None = None
    dataflow: Dataflow | None = None  # where the run was watched, and its sources are at hand
    lookups: Collection[Lookup] = ()  # what it looked for in vain, needed or not


def unmet_needs(output: str, evidence: Evidence, printed: str = "") -> tuple[UnmetNeed, ...]:
    """Empty unless they explain each error in the output. `printed` is what was captured apart."""
    said = _SHELL_LACKS.findall(f"{printed}\n{output[-200_000:]}")
    shell_lacks = list(dict.fromkeys(by_sh or by_env for by_sh, by_env in said))
    needs: list[UnmetNeed] = []
    for error in final_errors(output):
        try:
            found = _behind(error, evidence, shell_lacks)
        except RecursionError:  # in a source that is nested too deeply to follow
            return ()
        found = [need for need in found if not _is_a_packages_fault(need, error, evidence.packages)]
        if not found:
            return ()
        needs += found
    return tuple(dict.fromkeys(needs))


def programs_tested_by(test: str, evidence: Evidence) -> tuple[UnmetNeed, ...]:
    """Returns the well-known programs that the run sought in vain, among the test's parameters."""
    parameters = test.partition("[")[2].removesuffix("]").split("-")
    sought = dict.fromkeys(lookup.need for lookup in evidence.lookups)
    words = {word for parameter in parameters for word in parameter.split()[:1]}
    return tuple(need for need in sought if need.name in words and conda_package_for(need))


def needs_of_test(failure: FailedTest) -> tuple[UnmetNeed, ...]:
    if failure.unmet is not None:
        return failure.unmet
    return unmet_needs(f"{TRACEBACK}\n{failure.error}", Evidence(), failure.output)


def needs_of_all(failures: Iterable[FailedTest]) -> tuple[UnmetNeed, ...]:
    """Empty if any of the tests has a failure of its own."""
    of_each = [needs_of_test(failure) for failure in failures]
    if not all(of_each):
        return ()
    return tuple(dict.fromkeys(need for needs in of_each for need in needs))


def _behind(final: Raised, evidence: Evidence, shell_lacks: list[str]) -> list[UnmetNeed]:
    is_broken = any(_IS_INSTALLED_BUT_BROKEN.search(error.headline) for error in final.chain)
    if not is_broken and (extra := extra_asked_for(final.message)):
        return [UnmetNeed(NeedKind.EXTRA, extra)]
    for error in reversed(final.chain):
        needs = [*_raised_by_python(error, evidence), *_of_a_shell(error, evidence, shell_lacks)]
        if not needs and evidence.dataflow:
            needs = evidence.dataflow.behind(error, shell_lacks)
        if needs := needs or _named_in_words(error, evidence):
            return needs
    return []


def _raised_by_python(error: Raised, evidence: Evidence) -> Iterator[UnmetNeed]:
    line = error.headline
    if program := _program_not_started(error, evidence):
        yield UnmetNeed(NeedKind.PROGRAM, program)
    if library := _NO_LIBRARY.search(error.message):
        yield UnmetNeed(NeedKind.LIBRARY, library[1])
    if _NO_REPOSITORY.search(error.message):
        yield UnmetNeed(NeedKind.REPOSITORY)
    if variable := _variable_not_set(error):
        yield UnmetNeed(NeedKind.VARIABLE, variable)
    # To write into a folder that was never made fails in any new home, which is a bug.
    writes = any(_WRITES.search(frame.source) for frame in error.frames[-2:])
    if (path := _IN_HOME.search(line)) and _IS_ABSENT.search(line) and not writes:
        yield UnmetNeed(NeedKind.HOME_FILE, f"~/{path[1].rstrip('.')}")
    reads_input = any(re.search(r"\(sys\.stdin\b", frame.source) for frame in error.frames)
    if _NO_INPUT.search(line) or (reads_input and evidence.dataflow is None):
        yield UnmetNeed(NeedKind.INPUT)


def _variable_not_set(error: Raised) -> str | None:
    key = re.fullmatch(r"KeyError: b?'(.+)'", error.headline)
    if key is None or not error.frames:
        return None
    last = error.frames[-1]
    is_in_os = last.is_standard and last.file.endswith(("/os.py", "<frozen os>"))
    # pytest hides that frame of an error in a conftest.py.
    is_in_source = re.search(rf"os\.environ\[.{re.escape(key[1])}.\](?! *=)", last.source)
    return key[1] if is_in_os or is_in_source else None


def _program_not_started(error: Raised, evidence: Evidence) -> str | None:
    missing = _NO_FILE.match(error.headline)
    if missing is None:
        return None
    name = missing[1]
    if not error.frames:  # a data file tends to have a suffix or a folder
        return name if re.fullmatch(r"[\w+-]+", name) and evidence.dataflow is None else None
    if not error.frames[-1].file.endswith("/subprocess.py"):
        return None
    if "/" in name:
        return name if _SYSTEM_FOLDER.fullmatch(name) else None
    # A working folder that is not there gives the same error.
    is_a_folder = any(re.search(rf"cwd=.{re.escape(name)}\b", one.source) for one in error.frames)
    return None if is_a_folder else name


def _of_a_shell(error: Raised, evidence: Evidence, shell_lacks: list[str]) -> list[UnmetNeed]:
    programs = [by_sh or by_env for by_sh, by_env in _SHELL_LACKS.findall(error.message)]
    if not error.frames and evidence.exit_code not in (None, _NOT_FOUND):
        programs = []  # these are only the last lines that it printed
    if not programs and (evidence.exit_code == _NOT_FOUND or _SHELL_STATUS.search(error.headline)):
        programs = shell_lacks[-1:] or _SHELL_COMMAND.findall(error.headline)
    return [UnmetNeed(NeedKind.PROGRAM, program) for program in programs]


def _named_in_words(error: Raised, evidence: Evidence) -> list[UnmetNeed]:
    """An error of the code's own says that something is wanted, and that thing was not found."""
    line = error.headline
    if line.startswith(("KeyError", "AssertionError: assert")) or not _IS_WANTED.search(line):
        return []
    if re.match(r"(?:Attribute|Name|ModuleNotFound|FileNotFound|Type)Error: (?:\[|.*')", line):
        return []  # Python's own words, about a name that only looks the same
    # A program's name may be a common word, so it counts only where the failing code sought it.
    files = {frame.file for frame in error.frames}
    sought = [
        lookup.need
        for lookup in evidence.lookups
        if lookup.need.kind is NeedKind.VARIABLE or lookup.file in files or not files
    ]
    if evidence.dataflow is None:
        for before, after in _PROGRAM_IN_WORDS.findall(line.lower()):
            if (before or after) in _SYSTEM_PROGRAMS - {"node", "dot"}:  # those are words too
                sought.append(UnmetNeed(NeedKind.PROGRAM, before or after))
        for before, after in _VARIABLE_IN_WORDS.findall(line):
            sought.append(UnmetNeed(NeedKind.VARIABLE, before or after))
    return [need for need in sought if _is_named(need, line)]


def _is_named(need: UnmetNeed, line: str) -> bool:
    name = re.escape(need.name)
    if need.kind is NeedKind.VARIABLE:
        return re.search(rf"\b{name}\b", line) is not None
    return re.search(rf"(?i)(?<![\w.-])(?:lib)?{name}(?![\w-]|\.\w)", line) is not None


def _is_a_packages_fault(need: UnmetNeed, error: Raised, packages: Collection[str]) -> bool:
    if need.kind is NeedKind.VARIABLE:  # a switch that brings back what a release took away
        switch = rf"\b{re.escape(need.name)}\W{{0,2}}(?:=|\bto\b)\W{{0,2}}(?i:[01]|true|yes|on)\b"
        return re.search(switch, error.message) is not None
    if need.kind is NeedKind.LIBRARY:
        is_bundled = ".so" in need.name and _first_word(need.name[3:]) in packages
        return is_bundled or bool(_FROM_A_WHEEL.match(need.name))
    if need.kind is NeedKind.PROGRAM and need.name not in _SYSTEM_PROGRAMS:
        # A console script is mostly named after its package.
        return _first_word(need.name) in set(map(_first_word, packages)) - {"python"}
    return False


def _first_word(name: str) -> str:
    return re.split(r"[-_.]", name.lower())[0]
