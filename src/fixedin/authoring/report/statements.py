"""Telling the Python among some lines from what was pasted with it. It is parsed, never run."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from fixedin.syntax import PARSE_ERRORS, parse_quietly

_FIRST_PROMPT = re.compile(r"[ \t]*(?:>>>|In ?\[[\d ]*\]:)(?: |$)")
_LATER_PROMPT = re.compile(r"[ \t]*\.\.\.+:?(?: |$)")
_ANSWER_PROMPT = re.compile(r"^[ \t]*Out ?\[\d+\]: ?")
# As Python, IPython and pytest start one.
TRACEBACK = re.compile(
    r'[^#]{0,80}Traceback \(most recent call|\s*File "[^"]*", line \d|-{60,}$'
    r"|(?:File )?\S+\.py(?::\d+[:,])? in \S|-+> \d+ "
)
_MAY_BE_CODE = re.compile(
    r"\s*(?:[\w.]+\s*[(\[=]|[\w.]+(?:, *[\w.]+)+ *=|[\w.]+ *[-+*/|&@]=|\w+: *\S+ *=|[(\[@]|['\"]{3}"
    r"|[\w.]+\.\w+\s*$|[\w.]+ [-+*/@<>=!%]{1,2} |(?:import|from|def|class|if|elif|else|for|while"
    r"|with|try|except|finally|return|raise|assert|del|pass|break|continue|yield|async|await"
    r"|global|nonlocal)\b)"
)
_SURELY_CODE = re.compile(r"\s*(?:[\w.]+ = |(?:import|def|class) \w|from [\w.]+ import )")
_CLAUSE = re.compile(r"(?:else|try|finally|except\b.*|elif\b.*):(?:\s*#.*)?|@[\w.]+(?:\(.*\))?")
_STRING_OR_COMMENT = re.compile(r"""'{3}|"{3}|'[^'\n]*'|"[^"\n]*"|#.*""")
_MOST_STATEMENT_LINES = 100
_MOST_STEPS = 60_000  # for one report. A step is a look at a line
_STEPS_OF_A_PARSE = 10
_CHARACTERS_OF_A_STEP = 20


@dataclass(frozen=True)
class LineRun:
    """Some lines in a row: all code, or none."""

    is_code: bool
    lines: list[str]


@lru_cache(maxsize=8)  # several readers look at one block in turn
def parsed(text: str) -> ast.Module | None:
    try:
        return parse_quietly(text)
    except PARSE_ERRORS:
        return None


def has_prompt(line: str) -> bool:
    return _FIRST_PROMPT.match(line) is not None


def aligned(lines: Sequence[str]) -> str:
    """A paste may start in the middle of its first line, or add spaces before it."""
    text = textwrap.dedent("\n".join(lines)).strip("\n")
    first, _, rest = text.partition("\n")
    if not rest or parsed(text):
        return text
    realigned = f"{first.lstrip()}\n{textwrap.dedent(rest)}"
    return realigned if realigned != text and parsed(realigned) else text


class Splitter:
    """Has a budget, so that no text can make it slow."""

    def __init__(self) -> None:
        self._steps = _MOST_STEPS

    @property
    def is_spent(self) -> bool:
        return self._steps <= 0

    def of_a_session(self, lines: Sequence[str]) -> list[LineRun]:
        """A long statement may have been pasted without its later prompts."""
        start = next(number for number, line in enumerate(lines) if has_prompt(line))
        kinds = self._with_slips(lines[:start])
        depth = 0
        is_typing = has_body = False
        for line in lines[start:]:
            prompt = _FIRST_PROMPT.match(line)
            if prompt:
                depth, has_body = 0, False
            elif is_typing:
                prompt = _LATER_PROMPT.match(line)
            goes_on = is_typing and (depth > 0 or (has_body and line[:1].isspace()))
            is_typing = bool(prompt) or goes_on
            if is_typing:
                line = line[prompt.end() :] if prompt else line
                depth += _opened(line)
                has_body = has_body or line.rstrip().endswith(":")
            kinds.append((is_typing or line.startswith("# "), _ANSWER_PROMPT.sub("", line)))
        return _in_rows(kinds)

    def of_a_block(self, lines: Sequence[str]) -> list[LineRun]:
        """A line with a slip stays in the code. One after something that prints is its output."""
        end = next((n for n, line in enumerate(lines) if TRACEBACK.match(line)), len(lines))
        whole = aligned(lines[:end])
        if parsed(whole):
            kinds = [(True, line) for line in whole.split("\n")]
        else:
            kinds = self._with_slips(lines[:end])
        return _in_rows([*kinds, *((False, line) for line in lines[end:])])

    def of_prose(self, lines: Sequence[str]) -> list[LineRun]:
        """Code with no fence is two or more lines in a row that each read as Python."""
        kinds: list[tuple[bool, str]] = []
        in_traceback = False
        while len(kinds) < len(lines):
            line = lines[len(kinds)]
            in_traceback = bool(TRACEBACK.match(line)) or (in_traceback and line.startswith(" "))
            follows_code = bool(kinds) and kinds[-1][0]
            if follows_code and (not line.strip() or re.match(r"\s*#(?!#)", line)):
                kinds.append((True, line))
            elif not in_traceback and (length := self._length(lines, len(kinds))):
                kinds += [(True, own) for own in lines[len(kinds) : len(kinds) + length]]
            else:
                glued = line[: line.rfind(")") + 1]  # pasting can join a heading to the last line
                is_glued = follows_code and line[len(glued) :][:1].isupper()
                kinds.append((True, glued) if is_glued and self._is_one(glued) else (False, line))
        pieces = _in_rows(kinds)
        return [
            LineRun(one.is_code and _has_two_statements(one.lines), one.lines) for one in pieces
        ]

    def _with_slips(self, lines: Sequence[str]) -> list[tuple[bool, str]]:
        kinds: list[tuple[bool, str]] = []
        may_be_output = True
        last_code = 0
        while len(kinds) < len(lines):
            line = lines[len(kinds)]
            if length := self._length(lines, len(kinds)):
                kinds += [(True, own) for own in lines[len(kinds) : len(kinds) + length]]
                may_be_output = not _SURELY_CODE.match(line) and not line.rstrip().endswith(":")
                last_code = len(kinds)
            elif not line.strip() or line.lstrip().startswith("#"):
                kinds.append((bool(kinds) and kinds[-1][0], line))
            elif last_code and _SURELY_CODE.match(line):
                kinds.append((True, line))
                last_code = len(kinds)
            else:
                kinds.append((not may_be_output, line))
        return kinds[:last_code] + [(False, line) for _, line in kinds[last_code:]]

    def _length(self, lines: Sequence[str], start: int) -> int:
        """How many lines the statement has that starts there; 0 if none does."""
        if self.is_spent or not _MAY_BE_CODE.match(lines[start]):
            return 0
        depth, quotes = 0, 0
        for length, line in enumerate(lines[start : start + _MOST_STATEMENT_LINES], 1):
            self._steps -= 1 + len(line) // _CHARACTERS_OF_A_STEP
            more_quotes = line.count('"""') + line.count("'''")
            if not quotes % 2 or more_quotes:
                depth += _opened(line)
            quotes += more_quotes
            if depth <= 0 and not quotes % 2 and not line.endswith("\\"):
                return length if self._is_one("\n".join(lines[start : start + length])) else 0
        return 0

    def _is_one(self, text: str) -> bool:
        """`OS: Ubuntu` and `Linux (Ubuntu)` parse too."""
        self._steps -= _STEPS_OF_A_PARSE
        text = text.strip()
        if _CLAUSE.fullmatch(text):
            return True
        tree = parsed(text) or parsed(text + "\n pass")
        if tree is None or not tree.body or re.match(r"[A-Z]\w+ \(", text):
            return False
        return not is_a_printed_value(tree.body[0]) or text.startswith(('"""', "'''"))


def is_a_printed_value(node: ast.stmt) -> bool:
    """Whether it does nothing as a statement, like `[1, 2]` and `dtype: int64`."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    if not isinstance(node, ast.Expr):
        return False
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    has_call = any(isinstance(part, ast.Call) for part in ast.walk(node))
    return names <= {"nan", "inf"} and not has_call


def _opened(line: str) -> int:
    bare = _STRING_OR_COMMENT.sub("", line)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))


def _has_two_statements(lines: Sequence[str]) -> bool:
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in lines) > 1


def _in_rows(kinds: Sequence[tuple[bool, str]]) -> list[LineRun]:
    pieces: list[LineRun] = []
    for is_code, line in kinds:
        if not pieces or pieces[-1].is_code != is_code:
            pieces.append(LineRun(is_code, []))
        pieces[-1].lines.append(line)
    return pieces
