"""Whether a run prints the wrong output that a report shows."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from fixedin.oracles.failures import NUMPY_SCALAR, searchable
from fixedin.oracles.patterns import escape_signature, first_match
from fixedin.oracles.report_words import Backing, Form, ReportWords, ShownOutput, Stance

_MOST_LINES = 40  # of one output
_MOST_REPEATS = 20
_MOST_DIGITS = 10  # later ones change with the processor
_DIGITS_OF_A_ROUNDED_NUMBER = 4
_TOKEN = re.compile(
    r"(?P<any>\.\.\.+|…|0x[0-9a-fA-F]{6,})|(?P<dotted>\d+(?:\.\d+){2,}\w*)"
    r"|(?P<number>\d+(?:\.(?!\.)\d*)?(?:e[-+]?\d+)?(?!\w))|(?P<word>\w+)"
    r"|(?P<string>(?<!\w)(?:'[^']*'|\"[^\"]*\"))|\S"
)
_RULE = re.compile(r"\W{5,}|[\s.…]*")  # a table's frame, or lines that were left out
_SPACE = r"[ \t]*"
# numpy 2 prints np.int64(3) and np.True_ where numpy 1 prints 3 and True.
_SCALAR = r"(?:np\.\w+\(-?)?{}\)??"
_LABEL = r"(?:.*[:=>\s])??"


@dataclass(frozen=True)
class _Printed:
    """An output of the report that the run prints."""

    shown: ShownOutput
    lines: Sequence[str]  # a pattern for each
    position: int


def output_backing(words: ReportWords, output: str, versions: Collection[str]) -> Backing | None:
    """`versions` are those that the run had. A script may print them, and that is no result."""
    output = searchable(output)
    wrong = [shown for shown in words.outputs if shown.stance is Stance.WRONG]
    right = [shown for shown in words.outputs if shown.stance is Stance.RIGHT]
    wrong = [_less_what_varies(shown, right, output, versions) for shown in wrong]
    is_marked = any(shown.form is not Form.MAYBE for shown in wrong)
    unsaid = [shown for shown in words.outputs if shown.stance is Stance.UNSAID]
    claimed = wrong if is_marked or words.errors else [*wrong, *unsaid]
    for is_exact in (False, True):  # the two sides may differ in little
        printed = _all_printed(claimed, output, versions, is_exact)
        if not printed:
            return None
        pattern = _in_order([line for one in printed for line in one.lines])
        if not first_match(pattern, output):
            return None
        if not any(first_match(pattern, shown.text) for shown in right):
            expected = _not_printed(right, output, versions, is_exact)
            is_sure = bool(expected) or any(one.shown.stance is Stance.WRONG for one in printed)
            quote = max(printed, key=lambda one: one.shown.stance is Stance.WRONG).shown.quote
            return Backing(quote, None, pattern, expected, is_sure)
    return None


def _less_what_varies(
    shown: ShownOutput, right: Sequence[ShownOutput], output: str, versions: Collection[str]
) -> ShownOutput:
    """A wrong output may have a timing in it, or be cut short. The expected one shows which of its
    lines matter, and then half of those are enough.
    """
    expected = [one for one in right if one.form is Form.BLOCK]
    if shown.form is not Form.BLOCK or not expected:
        return shown
    if len(_not_printed(expected, output, versions, is_exact=False)) < len(expected):
        return shown

    def is_in(text: str, line: str) -> bool:
        patterns = _line_patterns(replace(shown, text=line), versions, is_exact=False)
        return not patterns or first_match(_in_order(patterns), text) is not None

    lines = shown.text.split("\n")[:_MOST_LINES]
    telling = [line for line in lines if not any(is_in(one.text, line) for one in expected)]
    printed = [line for line in lines if is_in(output, line)]
    has_enough = telling and 2 * len(set(telling) & set(printed)) >= len(set(telling))
    return replace(shown, text="\n".join(printed)) if has_enough else shown


def _all_printed(
    claimed: Sequence[ShownOutput], output: str, versions: Collection[str], is_exact: bool
) -> list[_Printed]:
    """Empty if the run prints only a part: that part may be the healthy one."""
    printed: dict[int, _Printed] = {}
    for shown in claimed:
        lines = _line_patterns(shown, versions, is_exact)
        if not lines:
            continue
        match = first_match(_in_order(lines), output)
        if match is None:
            if _must_be_printed(shown, claimed):
                return []
        elif shown.form is Form.BLOCK:
            printed[match.start()] = _Printed(shown, lines, match.start())
        else:
            # The code may print the same value in a healthy line too.
            for start in _starts(_in_order(lines), output):
                printed.setdefault(start, _Printed(shown, lines, start))
    return _without_overlaps(sorted(printed.values(), key=lambda one: one.position), output)


def _must_be_printed(shown: ShownOutput, claimed: Sequence[ShownOutput]) -> bool:
    """A sentence may call several values wrong, of which the code prints one."""
    if shown.form is Form.VALUE and not any(one.form is Form.BLOCK for one in claimed):
        return shown.stance is Stance.UNSAID
    return shown.form is Form.BLOCK


def _starts(pattern: str, output: str) -> list[int]:
    starts: list[int] = []
    position = 0
    while len(starts) < _MOST_REPEATS and (match := first_match(pattern, output, position)):
        starts.append(match.start())
        position = match.end() + 1
    return starts


def _without_overlaps(printed: Sequence[_Printed], output: str) -> list[_Printed]:
    """A report may show one line twice: in a block, and in a sentence."""
    kept = []
    position = 0
    for one in printed:
        if match := first_match(_in_order(one.lines), output, position):
            kept.append(one)
            position = match.end()
    return kept


def _not_printed(
    right: Sequence[ShownOutput], output: str, versions: Collection[str], is_exact: bool
) -> tuple[str, ...]:
    patterns = []
    for shown in right:
        lines = _line_patterns(shown, versions, is_exact)
        if lines and shown.form is not Form.MAYBE and not first_match(_in_order(lines), output):
            patterns.append(_in_order(lines))
    return tuple(patterns)


def _in_order(lines: Sequence[str]) -> str:
    first, *later = (f"^{_SPACE}{line}{_SPACE}$" for line in lines)
    return first + "".join(f"(?>(?s:.+?){line})" for line in later)


def _line_patterns(shown: ShownOutput, versions: Collection[str], is_exact: bool) -> list[str]:
    patterns = []
    for line in shown.text.split("\n"):
        if _RULE.fullmatch(line.strip()) or line.strip() in versions:
            continue
        pattern = escape_signature(line.strip()) if is_exact else _tolerant(line, shown, versions)
        patterns.append(_LABEL + pattern if shown.form is Form.VALUE else pattern)
    return patterns[:_MOST_LINES]


def _tolerant(line: str, shown: ShownOutput, versions: Collection[str]) -> str:
    """Matches the line as other releases print the same values."""
    line = re.sub(r"\bnp\.(True|False)_", r"\1", NUMPY_SCALAR.sub(r"\1", line))
    pattern = ""
    last_kind = None
    for token in _TOKEN.finditer(line):
        text, kind = token[0], token.lastgroup
        if pattern:
            are_words = {kind, last_kind} <= {"word", "number"}
            pattern += r"[ \t]+" if are_words and line[token.start() - 1].isspace() else _SPACE
        if kind == "any" or (kind == "dotted" and text in versions):
            pattern += ".*"
        elif kind == "number":
            pattern += _SCALAR.format(_number(text, shown))
        elif kind == "string":
            quote = "['\"]?" if shown.form is Form.VALUE else "['\"]"
            pattern += _SCALAR.format(quote + escape_signature(text[1:-1]) + quote)
        elif text in ("True", "False"):
            pattern += rf"(?:np\.)?{text}_?"
        elif text == "-":
            pattern += r"(?:np\.\w+\()?-"
        else:
            pattern += escape_signature(text)
        last_kind = kind
    return pattern


def _number(text: str, shown: ShownOutput) -> str:
    digits, has_exponent, exponent = text.partition("e")
    whole, has_point, fraction = digits.partition(".")
    if shown.is_approximate and has_exponent:
        near = [abs(int(exponent)) + step for step in (-1, 0, 1)]
        sign = "-" if exponent.startswith("-") else r"\+?"
        return rf"\d(?:\.\d*)?e{sign}0*(?:{'|'.join(map(str, near))})"
    ending = escape_signature(has_exponent + exponent)
    if shown.is_approximate:
        return rf"{whole}\.{fraction[:-1]}\d*" if fraction else rf"{whole}(?:\.\d*)?"
    if not has_point:
        return whole + ending
    if len(fraction) > _MOST_DIGITS:
        return rf"{whole}\.{fraction[:_MOST_DIGITS]}\d*{ending}"
    is_rounded = shown.form is Form.VALUE and len(fraction) >= _DIGITS_OF_A_ROUNDED_NUMBER
    if is_rounded:
        return rf"{whole}\.{fraction[:-1]}\d+{ending}"
    return rf"{whole}\.{fraction.rstrip('0')}0*{ending}"
