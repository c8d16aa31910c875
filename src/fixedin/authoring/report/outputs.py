"""The outputs and values that a report shows, each with what it thinks of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from fixedin.authoring.report.passages import Passage, Role
from fixedin.authoring.report.statements import TRACEBACK
from fixedin.authoring.report.wording import first_said, sentences, stance_after, stance_of
from fixedin.oracles.report_words import Form, ShownOutput, Stance

_INNER = r"\[[^\n`\[\]]{0,200}+\]"
_LIST = rf"\[(?:[^\n`\[\]]|\[(?:[^\n`\[\]]|{_INNER}){{0,200}}+\]){{0,200}}+\]"
_LITERAL = (
    r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w%]|\.\d)|\b(?:True|False|None|nan|NaN|inf)\b"
    rf"|{_LIST}"
    r"|\{[^\n`]{0,200}?\}+|\(-?[\d'\"][^\n`()]{0,200}\)"
    r"|'[^'\n]{0,200}'|\"[^\"\n]{0,200}\""
)
_IS_LITERAL = re.compile(rf"{_LITERAL}|[\w.]+\([-\d\['\"].*\)|<.*>")
_VALUE = re.compile(rf"`([^`\n]{{1,200}})`|(?<![\w.#'-])({_LITERAL})")
_RESULT = (
    r"get(?:s|ting)?|got|gives?|gave|prints?|printed|returns?|returned|outputs?|results?|yields?"
    r"|produces?|shows?|evaluates|expect\w*|actual\w*|should|instead|than|observed"
)
# A value counts only within a few words of one of those.
_BEFORE_A_VALUE = re.compile(rf"(?i)\b(?:{_RESULT})\b(?:\W+[a-z]+){{0,4}}\W*$|(?:^|\s)[-=]+> *$")
_NOT_BEFORE_A_VALUE = re.compile(
    r"(?i)(?:\b(?:version|release|python|since|on|with|for|from|when|if|line)"
    r"|(?<!results )\bin)\W*$"
)
_LABELLED = re.compile(
    r"(?i)\W*((?:expected|actual|got|observed|correct|wrong|output|result|prints|returns|before"
    r"|now)(?: \w+){0,2})\W{0,2}:\W{0,2}?(?: +(.*))?$"
)
_APPROXIMATELY = re.compile(r"(?i)(?:near|about|around|roughly|approx\w*|like|close to|~|≈)\W*$")
_NO_OUTPUT = re.compile(r"(?i)version|environment|\bsystem\b|install|\b(?:input|data|file)\W*$")
_VERSION = re.compile(r"\d+(?:\.\d+)+")


def outputs_of(
    passage: Passage, of_the_code: Stance, of_versions: Mapping[str, Stance]
) -> Iterator[ShownOutput]:
    """The stances are those on the code that it follows, and on the report's versions."""
    if passage.role in (Role.PROSE, Role.COMMENT):
        around = stance_of(passage.heading) if passage.role is Role.PROSE else Stance.UNSAID
        yield from _of_words(passage, around, of_versions)
        return
    if passage.role is Role.BLOCK and not _may_be_output(passage):
        return
    if of_the_code is Stance.WRONG and not passage.is_among_code:
        of_the_code = Stance.UNSAID  # what follows it may be what it should have printed
    stance = first_said(_stance(passage.lead, of_versions), stance_of(passage.heading), of_the_code)
    label = passage.lead or passage.heading
    lines: list[str] = []
    for line in passage.text.split("\n"):
        labelled = _LABELLED.match(line)
        if labelled is None or (labelled[2] and stance_of(labelled[1]) is Stance.UNSAID):
            if not line.startswith("$ "):
                lines.append(re.sub(r"\s+(?:#|<-+) .*", "", line))
            continue
        yield from _block(lines, stance, label)
        lines = []
        if labelled[2]:
            yield ShownOutput(labelled[2], stance_of(labelled[1]), Form.VALUE, line.strip())
        else:
            stance, label = stance_of(labelled[1]), line
    yield from _block(lines, stance, label)


def _block(lines: list[str], stance: Stance, label: str) -> Iterator[ShownOutput]:
    text = "\n".join(lines).strip("\n")
    if text.strip():
        quote = f"{label.strip().rstrip(':')}: {text}" if label.strip() else text
        yield ShownOutput(text, stance, Form.BLOCK, quote)


def _may_be_output(passage: Passage) -> bool:
    is_listing = len(re.findall(r"(?m)^\W*[\w-]+\W+\d+\.\d+\.\d", passage.text)) > 2
    if any(map(TRACEBACK.match, passage.text.split("\n"))):
        return False
    is_a_command = re.match(r"\W*(?:pip3?|conda|uv) ", passage.text) is not None
    lead = passage.lead if not _BEFORE_A_VALUE.search(passage.lead[-80:]) else "output"
    return not (is_listing or is_a_command or _NO_OUTPUT.search(lead or passage.heading))


def _stance(words: str, of_versions: Mapping[str, Stance]) -> Stance:
    """In "with 1.3.0 I get", it is that of the version."""
    named = [of_versions.get(version, Stance.UNSAID) for version in _VERSION.findall(words[-200:])]
    return first_said(stance_of(words), *named[-1:])


def _of_words(
    passage: Passage, around: Stance, of_versions: Mapping[str, Stance]
) -> Iterator[ShownOutput]:
    is_comment = passage.role is Role.COMMENT
    is_a_remark = is_comment and "\n" not in passage.text  # and no table, whose rows start alike
    rest: list[str] = []
    for line in passage.text.split("\n"):
        line = line.strip()
        labelled = _LABELLED.match(line)
        values: list[ShownOutput] = []
        for sentence in sentences(line):
            values += _values_in(sentence, is_a_remark, around, of_versions)
        if labelled and labelled[2] and not values:
            text = labelled[2].strip("`* ")
            values = [ShownOutput(text, stance_of(labelled[1]), Form.MAYBE, line)]
        yield from values
        if labelled and not labelled[2]:
            yield from _maybe(rest, around)
            rest, around = [], stance_of(labelled[1])
        elif not values:
            rest.append(line)
    if is_comment:
        yield from _maybe(rest, around)
    elif passage.lead.rstrip("* ").endswith(":") or (not passage.lead and passage.heading):
        yield from _maybe(rest, first_said(_stance(passage.lead, of_versions), around))


def _maybe(lines: list[str], stance: Stance) -> Iterator[ShownOutput]:
    text = "\n".join(lines).strip("\n` ")
    if text:
        form = Form.VALUE if _IS_LITERAL.fullmatch(text) else Form.MAYBE
        yield ShownOutput(text, stance, form, text)


def _values_in(
    sentence: str, is_a_remark: bool, around: Stance, of_versions: Mapping[str, Stance]
) -> Iterator[ShownOutput]:
    position = 0
    for value in _VALUE.finditer(sentence):
        text = value[1] or value[2]
        before = sentence[max(position, value.start() - 120) : value.start()]
        after = re.split(r"[.;] |\b(?:but|while|and)\b|`", sentence[value.end() :][:80])[0]
        is_first = is_a_remark and value.start() == 0 and not re.match(r"\.? *[a-z]{2}", after)
        is_contrast = position > 0 and re.fullmatch(r"\W*not\W*", before)
        is_announced = _BEFORE_A_VALUE.search(before) and not _NOT_BEFORE_A_VALUE.search(before)
        if text in of_versions and value[2] and not is_announced:
            continue
        if not (is_first or is_announced or is_contrast):
            continue
        position = value.end()
        is_contrasted = re.match(
            r"\W*(?:instead of|rather than|(?:and )?not\b|should|expect)", after
        )
        stance = first_said(
            Stance.RIGHT if is_contrast else Stance.UNSAID,
            stance_of(before),
            Stance.WRONG if is_contrasted else stance_after(after),
            _stance(f"{before} {' '.join(_VERSION.findall(after)[:1])}", of_versions),
            around,
        )
        form = Form.VALUE if _IS_LITERAL.fullmatch(text) else Form.MAYBE
        is_approximate = _APPROXIMATELY.search(before) is not None
        yield ShownOutput(text, stance, form, sentence, is_approximate)
