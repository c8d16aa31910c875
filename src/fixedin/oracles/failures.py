"""Reading a failed step's output: the part that is evidence, and the line that sums it up."""

from __future__ import annotations

import re
from collections.abc import Collection

from fixedin import names
from fixedin.oracles.patterns import escape_signature, first_match
from fixedin.outcomes import Failure, Outcome
from fixedin.text import one_line, unix_lines, without_ansi

# Source that Python echoes: under a traceback's frame (also inside an exception group, or behind
# pytest's "E"), and under a warning. Then pytest's own lines, which echo a test's name or marker.
_ECHO = re.compile(
    r'^(?P<frame>(?P<indent>E?[ |]*) File "[^"\n]*", line \d+.*\n)'
    r"(?:(?P=indent)  .*\n|(?P=indent) *\n(?=(?P=indent)  ))+"
    r"|^(?P<warning>.*:\d+: \w*Warning: .*\n)  \S.*\n"
    r"|^_{3,} .* _{3,}\n|^(?:SKIPPED \[\d+\] |XFAIL \S+::).*\n",
    re.M,
)
TRACEBACK = "Traceback (most recent call last):"
_EXCEPTION = re.compile(
    r"(?:[A-Za-z_][\w.]*\.)?[A-Z]?\w*(?:Error|error|Exception|Exit|Fail|Failed|Argument)\b(?::|$)"
    r"|E +[\w.]*(?:Error|Exception|Warning)(?::|$)"  # as pytest marks one
)
_VOLATILE = [
    (re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?"), "<time>"),
    (re.compile(r"\b0x[0-9a-fA-F]{6,}\b"), "<address>"),
    (re.compile(r"(?<=/tmp/)(?:tmp\w{6,}|pytest-of-\S+)"), "<temporary>"),
    (re.compile(r"(\[ ?[A-Z]+:\d+)@\d+\.\d+\]"), r"\1]"),  # OpenCV's log clock
    (re.compile(r"((?:passed|failed|errors?|warnings?|skipped) in )\d+\.\d+ ?s\w*"), r"\1<time>"),
]
# What differs between machines and releases while the failure stays the same.
_UNSTABLE = re.compile(
    r"<(?:time|address)>"
    r"|(?<!\w)(?:[A-Za-z]:)?(?:[\w.+-]*[/\\])+[\w.+-]+\.\w+(?::\d+)*:?"
    r"|(?<!\w)/(?:[\w.+-]+/)+[\w.+-]*"
    r"|\b[\w-]+\.(?:py|cc|cpp|cu|c|h|hpp):\d+:?"
    r"|\bline \d+|\b0x[0-9a-fA-F]+|\b\d+(?:\.\d+){2,}[\w-]*|\b\d+\.\d{4,}(?:e-?\d+)?|\b\d{5,}\b"
)
# Each Python adds hints of its own, and what they suggest changes with the release.
_HINT = re.compile(
    r"(?i)[.,;:]?\s+[(\[]?(?:did you (?:mean|forget)|(?:maybe|perhaps) you (?:meant?|forgot))\b.*"
)
_LONGEST_LINE = 2000  # characters
_LONGEST_SIGNATURE = 200
NUMPY_SCALAR = re.compile(r"\bnp\.(?:str_|bytes_|u?int\d+|float\d+)\(([^()]*)\)")
# The part of a C++ library's error that is not its version, source file or function's signature.
_SUBSTANCE = [
    re.compile(r".*error: \(-\d+:[^)]*\) (.+)"),  # OpenCV
    re.compile(r"\(expected: '(.+)'\), where"),  # OpenCV's CV_Check
    re.compile(r" was false\. (\w.*?(?:\. .*?)?)(?:\. |\.?$)"),  # onnxruntime
    re.compile(r"(Assertion [`'].*failed)"),  # assert()
]
_NAME = r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
_NO_MODULE = re.compile(r"No module named '([A-Za-z](?:\w*[A-Za-z0-9])?)'", re.ASCII)
_INSTALL = r"(?:pip3? install|uv add|poetry add) +(?:(?:-U|-q|--upgrade|--user) +)*['\"`]*"
_PROSE = r"(?:an?|and|as|from|it|or|the|them|this|to|with)(?![\w-])"  # "pip install as follows"
_ASKS_FOR = [
    _NO_MODULE,
    re.compile(rf"Missing optional dependency '({_NAME})'", re.ASCII),  # pandas
    re.compile(rf"{_INSTALL}(?!{_PROSE})({_NAME})(?![\w.-]*[+:]\S)", re.ASCII),
]
_EXTRA = re.compile(rf"{_INSTALL}({_NAME})\\?\[({_NAME}(?:, ?{_NAME})*)\\?\]", re.ASCII)
# pytest's account of a comparison may quote any text.
_COMPARISON = re.compile(r"AssertionError: (?:assert |Regex pattern)")


def searchable(text: str) -> str:
    """Output less the source lines that it echoes, which could hold the signature by chance."""
    plain = unix_lines(without_ansi(text))
    return _ECHO.sub(lambda match: match["frame"] or match["warning"] or "", plain)


def scrubbed(text: str) -> str:
    """Without the times and addresses that differ from run to run."""
    for pattern, replacement in _VOLATILE:
        text = pattern.sub(replacement, text)
    return text


def failure_line(outcome: Outcome) -> str:
    """The one line that says most about a failure."""
    if outcome.ending:
        return outcome.ending
    text = searchable(outcome.output[-200_000:])
    _, traceback, tail = text.rpartition(TRACEBACK)
    lines = [line for line in tail.split("\n") if line.strip()]
    if traceback:
        message = [line for line in lines if not line.startswith(" ")]
        return scrubbed(_with_detail(message[0], lines)) if message else outcome.status
    named = [re.sub(r"^E +", "", line) for line in lines if _EXCEPTION.match(line)]
    if named:
        return scrubbed(named[-1])
    return f"{outcome.status}: {scrubbed(lines[-1].strip())}" if lines else outcome.status


def build_error(outcome: Outcome) -> str:
    """A compiler's first error says more than the back end's last."""
    error = re.search(r"(?m)^\S+:\d+:\d+: (?:fatal )?error: .*", outcome.output[-200_000:])
    return error[0] if error and not outcome.ending else failure_line(outcome)


def _with_detail(first: str, lines: list[str]) -> str:
    """OpenCV and numpy put the substance of an error on the lines after its first."""
    after = lines[lines.index(first) + 1 :]
    if after and after[0].startswith(">"):
        detail = next((line for line in after if "(expected: " in line), after[0])
        return f"{first.partition(':')[0]}: {detail.lstrip('> ')}"
    return f"{first.strip()} {after[0].strip()}" if after and first.strip().endswith(":") else first


def describe(outcome: Outcome) -> Failure | None:
    """The failure with a signature for it, where its output offers one."""
    line = failure_line(outcome)
    if outcome.timed_out:
        return Failure(line, "timed out")
    text = searchable(outcome.text)
    message = line.removeprefix(outcome.status + ": ")
    # A line joined from two is not in the output as it stands; its second half is.
    for candidate in (message, message.partition(": ")[2]):
        signature = propose_signature(candidate)
        if signature and first_match(signature, text):
            return Failure(one_line(line), signature)
    return None


def propose_signature(line: str) -> str | None:
    """A signature for an error line, less its paths, line numbers, versions and addresses."""
    pieces = stable_pieces(substance_of(_first_words(line.strip(), _LONGEST_LINE)))
    while sum(map(len, pieces)) > _LONGEST_SIGNATURE and len(pieces) > 1:
        pieces.pop(0)
    pieces = [_last_words(piece, _LONGEST_SIGNATURE) for piece in pieces]
    return ".*".join(map(escape_signature, pieces)) or None


def substance_of(line: str) -> str:
    """The error less its hints, and less what a C++ library puts around it."""
    line = _HINT.sub("", line)
    for substance in _SUBSTANCE:
        if found := substance.search(line):
            return found[1]
    return line


def stable_pieces(line: str) -> list[str]:
    """What is between the line's paths, line numbers, versions and addresses."""
    line = scrubbed(line).replace("<temporary>", "tmp")
    parts = NUMPY_SCALAR.split(line)  # numpy 2 prints np.int64(3), and numpy 1 prints 3
    pieces = [piece.strip() for part in parts for piece in _UNSTABLE.split(part)]
    return [piece for piece in pieces if re.search(r"\w", piece)]


def _first_words(text: str, most: int) -> str:
    """Cuts at a space, or where a word ends if no space is near."""
    if len(text) <= most:
        return text
    for whole_words in (rf".{{{most // 2},}}\w(?=\s)", r".*\w(?=\W)"):
        if start := re.match(whole_words, text[: most + 1], re.S):
            return start[0]
    return text[:most]


def _last_words(text: str, most: int) -> str:
    if re.search(rf"\w{{{most}}}\W*$", text):  # no whole word would fit
        return text
    return _first_words(text[::-1], most)[::-1]


def missing_module(reason: str) -> str | None:
    """The top-level module that an import did not find."""
    match = _NO_MODULE.search(reason)
    return match[1] if match else None


def extra_asked_for(error: str) -> str | None:
    """The package with extras, such as `dask[dataframe]`, that an error says to install."""
    extra = None if _COMPARISON.match(error) else _EXTRA.search(error)
    return f"{names.canonical(extra[1])}[{extra[2].replace(' ', '')}]" if extra else None


def missing_requirement(reason: str, installed: Collection[str]) -> str | None:
    """The extra or the package that an error asks for, if nothing installed has it."""
    if _COMPARISON.match(reason):
        return None
    if extra := extra_asked_for(reason):
        return extra
    for pattern in _ASKS_FOR:
        if match := pattern.search(reason):
            package = names.package_for(match[1])
            is_known = names.library(package) in map(names.library, installed)
            if not is_known and not names.is_standard(match[1]):
                return package
    return None
