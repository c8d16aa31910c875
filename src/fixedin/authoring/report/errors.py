"""The errors that a report quotes. They are candidates: a run's own error is what is matched."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fixedin.authoring.report.passages import Passage, Role
from fixedin.authoring.report.statements import TRACEBACK
from fixedin.authoring.report.wording import is_a_wish, sentences
from fixedin.oracles.failures import propose_signature

_MOST_ERRORS = 200
_ENDINGS = "Error|Exception|Warning|Exit|Interrupt|Fail|Failed|Failure"
_TYPE = rf"(?:\w+\.)*+(?:[A-Z]\w*?(?:{_ENDINGS})|Exception)\b"
_TYPED = re.compile(rf"(?<![\w.])({_TYPE}|(?:\w+\.)++(?:error|[A-Z]\w+(?=: )))(?:(: +)(?=\S))?")
# Any name in CamelCase, where its place says that it is an error.
_ANY_CLASS = re.compile(r"(?:E +)?((?:\w+\.)*+[A-Z][a-z]+(?:[A-Z][a-z\d]*)+|[Ee]rror)(?:: +\S|$)")
_AS_A_CALL = re.compile(r"""\((['"])(.{1,400}?)\1[,)]""")  # as repr() shows an error
_OF_C = re.compile(r"Assertion [`'].*failed|\[ONNXRuntimeError\]|\berror: \(-\d")
_ANNOUNCED = re.compile(
    r"(?i)\b(?:errors?|exceptions?|traceback|raise[sd]?|throws?|(?:fail|crash|die|stop)\w* with)\b"
)
_QUOTED = re.compile(r"`([^`]{8,400})`|\"([^\"]{8,400})\"|“([^”]{8,400})”")
_UNTYPED = re.compile(r"(?i)\b(?:error(?: message)?(?: is)?|(?:fails|dies|stops) with): +(\S.*)")
_REMARK = re.compile(r"\s+(?:<-+|<=+|←|#|//|--|—)\s.*|\s+\?$")
_PROSE_AFTER = re.compile(
    r"(?i)(?:[.!?](?:\s|$)|[,;]? \(?(?:which|when(?:ever)?|since|because|although|though|after|so"
    r"|and (?:I|it|then|this)|but (?:I|it|only|this|not)|I|(?:on|in|with) (?:\S+ )?v?\d+\.\d+)\b"
    r"|, (?:sadly|even|as|any)\b).*"
)


@dataclass(frozen=True)
class QuotedError:
    text: str
    passage: Passage
    has_type: bool
    has_message: bool


def errors_in(passages: Sequence[Passage]) -> list[QuotedError]:
    """In the report's order, less those that it wishes for."""
    errors: list[QuotedError] = []
    for passage in passages:
        errors += list(_of_a_passage(passage))[-_MOST_ERRORS:]
    return errors[-_MOST_ERRORS:]


def is_wished(passage: Passage, before: str = "") -> bool:
    """Whether what follows those words of the passage should happen, and does not."""
    lead = "" if passage.role is Role.PROSE else passage.lead
    return is_a_wish(f"{passage.heading} {lead} {sentences(before[-200:])[-1]}")


def signature_for(error: str) -> str | None:
    lines = [line.lstrip("> ") for line in error.split("\n")]
    telling = [line for line in lines if "error: (" in line or "(expected: " in line]
    return propose_signature((telling or lines[:1])[-1])


def _of_a_passage(passage: Passage) -> Iterator[QuotedError]:
    lines = passage.text.split("\n")
    is_pasted = passage.role in (Role.BLOCK, Role.OUTPUT)
    has_typed = False
    for number, line in enumerate(lines):
        follows_frame = any(map(TRACEBACK.match, lines[max(0, number - 3) : number]))
        if is_pasted and (re.match(r"\s*(?:-*> *)?\d+ |\s*>", line) or _is_source(line)):
            continue
        for start, text, has_message in _of_a_line(line, passage, follows_frame):
            has_typed = True
            details = [more for more in lines[number + 1 : number + 6] if _is_a_detail(more)]
            if not is_wished(passage, "" if is_pasted else line[:start]):
                yield QuotedError("\n".join([text, *details]), passage, True, has_message)
    if not has_typed:
        for start, text in _without_a_type(passage, lines):
            if not is_wished(passage, passage.text[:start]):
                yield QuotedError(text, passage, has_type=False, has_message=True)


def _is_source(line: str) -> bool:
    return re.match(r"\s+(?:raise|except|with|class|warnings\.)\b", line) is not None


def _is_a_detail(line: str) -> bool:
    """OpenCV goes on over several lines."""
    return line.startswith("> ") or "error: (" in line


def _of_a_line(line: str, passage: Passage, follows_frame: bool) -> list[tuple[int, str, bool]]:
    """Each error's place, its text, and whether that has a message."""
    bare = line.strip().removeprefix("E ").strip()
    if re.match(r"#\d+ ", bare):  # a debugger's frame
        return []
    is_pasted = passage.role in (Role.BLOCK, Role.OUTPUT)
    if _OF_C.search(line):
        return [(0, bare.strip("`"), True)]
    named = _ANY_CLASS.match(bare)
    says_so = follows_frame or (is_pasted and bare.lower().startswith("error: "))
    is_announced = says_so or _ANNOUNCED.search(f"{passage.heading} {passage.lead}")
    if named and (is_announced or (passage.is_among_code and len(bare.split()) > 2)):
        return [(0, _trimmed(bare, "", is_pasted), ": " in bare)]
    found: list[tuple[int, str, bool]] = []
    for typed in _TYPED.finditer(line):
        if typed[2]:
            text = _trimmed(line[typed.start() :], line[: typed.start()], is_pasted)
            return [*found, (typed.start(), text, True)]
        if called := _AS_A_CALL.match(line, typed.end()):
            return [*found, (typed.start(), f"{typed[1]}: {called[2]}", True)]
        if not is_pasted or bare == typed[1]:
            found.append((typed.start(), typed[1], False))
    if found:
        return found[:5]
    for quoted in _QUOTED.finditer(line) if not is_pasted else ():
        text = quoted[quoted.lastindex or 0]
        if ": " in text and _ANY_CLASS.match(text):
            return [(quoted.start(), text, True)]
    return []


def _trimmed(text: str, before: str, is_pasted: bool) -> str:
    """Without what the reporter wrote after it."""
    text = re.sub(r"^(\S+:) +", r"\1 ", " ".join(text.split()))
    for quote in '`"':
        if before.count(quote) % 2 and quote in text:
            return text.partition(quote)[0]
    text = _REMARK.sub("", text)
    return (text if is_pasted else _PROSE_AFTER.sub("", text)).rstrip("*")


def _without_a_type(passage: Passage, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Only the words before it can say that such a text is an error."""
    if passage.role in (Role.BLOCK, Role.OUTPUT):
        is_announced = _ANNOUNCED.search(passage.lead or passage.heading)
        last = lines[-1].strip()
        if is_announced and len(last.split()) > 1 and not lines[-1].startswith(" "):
            yield 0, _REMARK.sub("", last)
        return
    announced = _ANNOUNCED.search(passage.text)
    quoted = announced and _QUOTED.search(passage.text, announced.end())
    if announced and quoted and quoted.start() - announced.end() < 20:
        text = quoted[quoted.lastindex or 0]
        if re.search(r"[A-Za-z]{2} [A-Za-z]", text) and "=" not in text:
            yield quoted.start(), text
    elif untyped := _UNTYPED.search(passage.text):
        yield untyped.start(1), _trimmed(untyped[1], "", is_pasted=False)
