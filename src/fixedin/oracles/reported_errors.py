"""Whether a run fails as a report says. The run's own error is looked for in the report."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from fixedin.models.guest import lines as model_lines
from fixedin.oracles.failures import (
    failure_line,
    propose_signature,
    searchable,
    stable_pieces,
    substance_of,
)
from fixedin.oracles.lacks import ends_in_own_code, last_log
from fixedin.oracles.model_run import model_failure
from fixedin.oracles.patterns import first_match
from fixedin.oracles.report_words import Backing, Form, ReportWords
from fixedin.oracles.tracebacks import final_errors
from fixedin.outcomes import FailureKind, Outcome, Result, Verdict

_ENOUGH_WORDS = 3  # to be known without the error's type
_WORDS_OF_A_CLAUSE = 4  # with so many, its numbers and data may differ too
_STEMS_IN_COMMON = 2
_STEMS_OF_ANY_ERROR = {"error", "excep", "faile", "fails", "raise", "canno", "model", "versi"}
_IMPORT = re.compile(r"\bimport\b")
_TYPE = re.compile(r"(?:[\w<>]+\.)*(\w+)(?::\s+|:?$)")
# onnxruntime starts every error alike, and compilers differ in how they name a function.
_PREAMBLE = re.compile(
    r"(?:.*Status Message: |.*?\[ONNXRuntimeError\] : \d+ : \w+ : (?:Load model from .*?failed:)?)?"
    r"(?:\S+:\d+ .*?::[\w~<>:]+\(.*?\)(?: const)?(?: \[with .*?\])? )?"
)
_CLAUSE_END = re.compile(r"[.,;!?](?= )")
_WORD = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*|\d+")
_QUOTED = re.compile(r"'([^'\n]*)'|\"([^\"\n]*)\"")
_DATA = re.compile(rf"{_QUOTED.pattern}|(?<![^\W\d])\d+")
_CHECK = re.compile(r"(?:assert|raise)\b")
_CHECKING_CALL = re.compile(r"\bassert\w+\(")
_OF_THE_C_LIBRARY = r"double free|\b(?:free|malloc|realloc)\(\): |corrupted size|terminate called"
_SEGFAULT = re.compile(r"(?i)seg(?:mentation)?[ -]?fault|sigsegv|access violation|code 139")
_ABORT = re.compile(r"(?i)\bsigabrt|\baborted\b|code 134|" + _OF_THE_C_LIBRARY)
_CRASH = re.compile(r"(?i)\bcrash|core dump|kernel (?:die|restart)|\bsig(?:bus|fpe|ill)\b")
_HANG = re.compile(r"(?i)\bhang(?:s|ing)?\b|infinite loop|deadlock|never (?:returns|ends|finishes)")
_OF_VALUES = re.compile(r"(?i)wrong|incorrect|differ|mismatch|inconsistent|accura|\bnans?\b")


@dataclass(frozen=True)
class _Error:
    type: str
    message: str  # its substance
    start: str  # the type as printed, where the substance follows it at once

    @classmethod
    def of(cls, line: str) -> _Error:
        typed = _TYPE.match(line)
        whole = line[typed.end() :] if typed else line
        message = _PREAMBLE.sub("", substance_of(whole), count=1)
        start = line[typed.start(1) : typed.end()] if typed and whole.startswith(message) else ""
        return cls(typed[1] if typed else "", message, start)

    @property
    def first_clause(self) -> str:
        """People cut the rest short, and releases reword it."""
        for end in _CLAUSE_END.finditer(self.message):
            if _length(self.message[: end.start()]) >= _WORDS_OF_A_CLAUSE:
                return self.message[: end.start()]
        return self.message


def error_backing(words: ReportWords, run: Result, is_where_stated: bool) -> Backing | None:
    """Less than the error's own words counts only with the versions that the report points to."""
    log = last_log(run)
    status = next((step.status for step in reversed(run.steps) if step.status), "")
    of_a_model = model_failure(Outcome(log, exit_code=1))
    if not status.startswith("exit "):
        return _by_its_ending(words, run, status, is_where_stated)
    line = failure_line(Outcome(log, exit_code=1))
    if of_a_model:
        line = of_a_model.line.partition(": ")[2]
    error = _Error.of(line)
    if words.code and not _IMPORT.search(words.code) and _is_raised_by_the_code(log):
        return None  # the report quotes the library's own `raise`
    if quote := _quote_of(error, words):
        signature = _signature(error, words)
        is_usable = signature and not of_a_model and first_match(signature, searchable(log))
        return Backing(quote, signature if is_usable else None)
    if not is_where_stated:
        return None
    if of_a_model:
        return _by_the_complaint(words, run)
    by_its_code = _by_its_check(words, log) or _by_its_type(words, run, error)
    return by_its_code or _by_an_unquoted_error(words, run, error)


def printed_error_backing(words: ReportWords, output: str) -> Backing | None:
    """The code may catch its error and print it, or the error may be a warning."""
    for quoted in words.errors[:1]:
        error = _Error.of(quoted)
        is_telling = _length(error.first_clause) >= _ENOUGH_WORDS
        pattern = propose_signature(error.first_clause if is_telling else quoted)
        if error.message and pattern and first_match(pattern, searchable(output)):
            return Backing(quoted, bad_output=pattern)
    return None


def ending_signature(words: ReportWords) -> str | None:
    """For a report that tells of a signal, and quotes no error."""
    for pattern, signal in ((_SEGFAULT, "SIGSEGV"), (_ABORT, "SIGABRT")):
        if _line_with(pattern, words):
            return f"killed by {signal}"
    return None


def _quote_of(error: _Error, words: ReportWords) -> str | None:
    clause = error.first_clause
    if not _WORD.search(clause):
        return None
    data = _strings_of(words.code) if _length(clause) >= _WORDS_OF_A_CLAUSE else None
    is_telling = _length(clause) >= _ENOUGH_WORDS
    sought = _spelt(clause if is_telling else f"{error.type} {clause}", data)
    wrapped = (f"{first} {second}" for first, second in pairwise(words.lines))
    for line in (*words.errors, *words.lines, *wrapped):
        if sought in _spelt(line, data):
            return line
    message = _spelt(error.message, data)
    for line in words.errors:  # the report may quote only a part
        quoted = _Error.of(line)
        part = _spelt(quoted.message, data)
        is_whole = part == message and not quoted.type
        if is_whole or (part in message and _length(quoted.message) >= _WORDS_OF_A_CLAUSE):
            return line
    return None


def _spelt(text: str, data: Collection[str] | None) -> str:
    """The words alone. With `data`, numbers and those strings are left out: they may be random."""
    text = " ".join(stable_pieces(text)).replace("::", ".")  # compilers name functions differently
    if data is not None:
        text = " ".join(_between_data(text, data))
    plain = [word.rpartition(".")[2].lower() for word in _WORD.findall(text)]
    return f" {' '.join(plain)} "


def _between_data(text: str, data: Collection[str]) -> list[str]:
    def cut(match: re.Match[str]) -> str:
        string = match[1] or match[2]
        return match[0] if string and string not in data else "\0"

    return _DATA.sub(cut, text).split("\0")


def _strings_of(code: str) -> set[str]:
    return {single or double for single, double in _QUOTED.findall(code)}


def _length(text: str) -> int:
    return sum(not word.isdigit() for word in _spelt(text, None).split())


def _signature(error: _Error, words: ReportWords) -> str:
    # From Python 3.10 on, a method's name comes with its class.
    clause = re.sub(r"^(?:\w+\.)+(?=\w+\(\) )", "", error.first_clause)
    pieces = [error.start + clause if error.message.startswith(clause) else clause]
    if _length(clause) >= _WORDS_OF_A_CLAUSE:
        stable = stable_pieces(pieces[0])
        pieces = [part for one in stable for part in _between_data(one, _strings_of(words.code))]
    return ".*".join(filter(None, map(propose_signature, pieces)))


def _by_its_ending(
    words: ReportWords, run: Result, status: str, is_where_stated: bool
) -> Backing | None:
    if status.startswith("timed out"):
        quote = _line_with(_HANG, words) if is_where_stated else None
        return Backing(quote, "timed out") if quote else None
    # Builds that do not fit each other crash as they are imported.
    if run.excuse is FailureKind.LIMIT or (run.excuse and not is_where_stated):
        return None
    last_words = _Error.of(searchable(last_log(run)).strip().rpartition(status)[0].strip())
    quote = _quote_of(last_words, words) if "Assertion" in last_words.message else None
    quote = quote or _line_with(_SEGFAULT, words) or _line_with(_ABORT, words)
    if not quote and is_where_stated and not words.errors:
        quote = _line_with(_CRASH, words)
    return Backing(quote, "killed by SIG" if words.code else None) if quote else None


def _by_the_complaint(words: ReportWords, run: Result) -> Backing | None:
    """A model's step has a verdict of its own, so the report need only say that much."""
    if run.verdict is not Verdict.BUG or words.errors:
        return None
    has_wrong_values = run.reason.startswith(model_lines.WRONG)
    of_values = _line_with(_OF_VALUES, words)
    if has_wrong_values or _OF_VALUES.search(words.complaint):
        return Backing(of_values) if of_values and has_wrong_values else None
    return Backing(words.complaint) if words.complaint else None


def _by_its_check(words: ReportWords, log: str) -> Backing | None:
    """An assert in the report's code says what should hold."""
    if any("AssertionError" not in error for error in words.errors):
        return None
    error = final_errors(log)[0]
    own = [frame for frame in error.frames if frame.file.startswith("/case/")]
    if not own:
        return None
    source = own[-1].source.partition("\n")[0]
    is_assertion = error.message.startswith("AssertionError")
    if own[-1] is error.frames[-1] and _CHECK.match(source):
        return Backing(source) if is_assertion or source.startswith("raise") else None
    return Backing(source) if is_assertion and _CHECKING_CALL.search(source) else None


def _by_its_type(words: ReportWords, run: Result, error: _Error) -> Backing | None:
    """For a report that names the error's type, and never gives its message."""
    quoted = [_Error.of(line) for line in words.errors]
    if not error.type or any(one.message for one in quoted):
        return None
    is_of_an_import = error.type in ("ImportError", "ModuleNotFoundError")
    if run.excuse and not (run.excuse is FailureKind.IMPORT and is_of_an_import):
        return None
    if error.type not in [one.type for one in quoted]:
        return None
    quote = _line_with(re.compile(rf"\b{error.type}\b"), words)
    return Backing(quote or error.type, _signature(error, words) or None)


def _by_an_unquoted_error(words: ReportWords, run: Result, error: _Error) -> Backing | None:
    """For a report that says in its own words what fails. The error must speak of the same things.

    An error in the report's own lines is more likely a slip, or a call that the release lacks.
    """
    shows_an_output = any(shown.form is not Form.MAYBE for shown in words.outputs)
    if words.errors or shows_an_output or run.excuse or ends_in_own_code(last_log(run)):
        return None
    if len(_stems(words.tells_of_an_error) & _stems(error.message)) < _STEMS_IN_COMMON:
        return None
    return Backing(words.tells_of_an_error, _signature(error, words) or None)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[a-z]{5,}", text.lower())} - _STEMS_OF_ANY_ERROR


def _is_raised_by_the_code(log: str) -> bool:
    frames = final_errors(log)[0].frames
    return ends_in_own_code(log) and bool(frames) and frames[-1].source.startswith("raise")


def _line_with(pattern: re.Pattern[str], words: ReportWords) -> str | None:
    return next(filter(pattern.search, words.lines), None)
