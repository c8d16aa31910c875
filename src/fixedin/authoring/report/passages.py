"""A report's text, cut into its snippets of Python and the passages around them."""

from __future__ import annotations

import ast
import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from markdown_it import MarkdownIt

from fixedin.authoring.report.statements import (
    LineRun,
    Splitter,
    aligned,
    has_prompt,
    is_a_printed_value,
    parsed,
)
from fixedin.authoring.report.wording import sentences
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.pip_commands import read_installs
from fixedin.lab.notebooks.magic_lines import python_in, without_installs
from fixedin.text import without_ansi

LONGEST_LINE = 2000  # characters, of what is no code
_MOST_LINES = 6000
_MOST_BLOCKS = 200
_MOST_CODE = 70_000  # characters. One post on GitHub holds fewer
_MOST_INSTALLS = 50
_PYTHON = re.compile(r"i?py(?:thon)?[23]?|pycon|python-(?:repl|console)|jupyter")
_LANGUAGES = {
    **dict.fromkeys(["c", "cpp", "c++", "cc", "cuda"], "C or C++"),
    **dict.fromkeys(["cs", "csharp", "c#"], "C#"),
    **dict.fromkeys(["js", "javascript", "ts", "typescript"], "JavaScript"),
    **{name.lower(): name for name in ("Java", "Kotlin", "Swift", "Rust", "Go", "R", "Julia")},
}
_SETTINGS = ("diff", "patch", "toml", "ini", "dockerfile", "cmake")
_FENCE_OR_HIDDEN = re.compile(r"(?ms)^ *(```+).*?(?:^ *\1|\Z)|(?P<hidden><!--).*?(?:-->|\Z)")
_HEADING = re.compile(r"\s*(?:#{1,6} +(.*)|\*\*([^*]+)\*\*:?\s*$)")
_TAG = re.compile(r"</?(?:details|summary|p|br|b|pre|code)\b[^<>]{0,40}>")
_LINK = re.compile(r"\[([^][]{1,200})\]\(https?://[^()\s]{1,500}\)")
_COMMENT = re.compile(r"""^((?:[^#'"]|'[^']*'|"[^"]*")*+)#+ ?(.*)""")
_IMPORT = re.compile(r"^[ \t]*(?:import \w|from [\w.]+ import )", re.M)
_IMPORT_OR_VERSION = re.compile(r"^\s*(?:import|from) (\w+)|\b(\w+)\.__version__")
_DASH_C = re.compile(r"\bpython[\d.]* +-c +(.*)", re.S)
# How values print, in words that would parse as calls.
_REPR = re.compile(r"(array|tensor|matrix|dtype|masked_array|np\.\w+\d(?=\([-\d.e]+\)$))\(")


class Role(Enum):
    PROSE = auto()
    BLOCK = auto()  # a fence with no code
    OUTPUT = auto()  # among the code
    COMMENT = auto()


@dataclass(frozen=True)
class Snippet:
    code: str
    lead: str  # the last sentence before it
    heading: str
    is_session: bool = False


@dataclass(frozen=True)
class Passage:
    role: Role
    text: str
    lead: str
    heading: str
    snippet: int  # the one that it is in, or the last before it; -1 for none

    @property
    def is_among_code(self) -> bool:
        return self.role in (Role.OUTPUT, Role.COMMENT)


@dataclass
class ReportParts:
    passages: list[Passage] = field(default_factory=list)
    snippets: list[Snippet] = field(default_factory=list)
    installed: Listing = field(default_factory=lambda: Listing(Path(os.devnull)))
    languages: list[str] = field(default_factory=list)  # of code that is no Python
    is_whole: bool = True


def parts_of(texts: Sequence[str]) -> ReportParts:
    """The texts are a report and its later comments."""
    cutter = _Cutter()
    for text in texts:
        cutter.read(text)
    return cutter.parts


def commands_in(text: str) -> list[str]:
    """The code of `python -c`."""
    command = _DASH_C.search(text[:LONGEST_LINE])
    with suppress(ValueError, StopIteration):
        if command:
            words = shlex.shlex(command[1], posix=True)
            words.whitespace_split = True
            return [next(words)]
    return []


class _Cutter:
    def __init__(self) -> None:
        self.parts = ReportParts()
        self._splitter = Splitter()
        self._lines_left = _MOST_LINES
        self._blocks_left = _MOST_BLOCKS
        self._characters_left = _MOST_CODE
        self._installs_left = _MOST_INSTALLS
        self._lead = self._heading = ""

    def read(self, text: str) -> None:
        self._lead = self._heading = ""
        lines = self._within_limits(_visible(text).split("\n"))
        position = 0
        for start, end, info, content in _fences(lines):
            self._prose(lines[position:start])
            self._fence(info, textwrap.dedent(content).strip("\n").split("\n"))
            position = end
        self._prose(lines[position:])
        self.parts.is_whole &= not self._splitter.is_spent

    def _within_limits(self, lines: list[str]) -> list[str]:
        """The middle of a very long text is a log. The versions tend to come last."""
        if len(lines) > self._lines_left:
            self.parts.is_whole = False
            last = self._lines_left // 4
            head, middle = lines[: 3 * last], lines[3 * last : len(lines) - last]
            fences = [line for line in middle if line.startswith("```")]
            lines = [*head, *fences[: len(fences) % 2], *lines[len(lines) - last :]]
        self._lines_left = max(0, self._lines_left - len(lines))
        return lines

    def _prose(self, lines: Sequence[str]) -> None:
        start = 0
        for first, end in _sessions(lines):
            self._without_prompts(lines[start:first])
            self._code(self._splitter.of_a_session(lines[first:end]), is_session=True)
            start = end
        self._without_prompts(lines[start:])

    def _without_prompts(self, lines: Sequence[str]) -> None:
        for piece in self._splitter.of_prose(lines):
            if not piece.is_code or not self._code([piece]):
                self._paragraphs(piece.lines)

    def _paragraphs(self, lines: Sequence[str]) -> None:
        for line in lines:
            line = _LINK.sub(r"\1", _TAG.sub("", line[:LONGEST_LINE])).rstrip()
            if not line.strip():
                continue
            self._installs(line.strip("` "))
            if heading := _HEADING.match(line):
                is_title = not self.parts.passages
                self._heading, self._lead = "", ""
                self._add(Role.PROSE, [heading[1] or heading[2] or ""])
                self._heading = "" if is_title else self.parts.passages[-1].text
            else:
                self._add(Role.PROSE, [line])
                self._lead = sentences(line)[-1]

    def _fence(self, info: str, lines: list[str]) -> None:
        if _IMPORT.match(info):  # the code starts on the fence's own line
            info, lines = "python", [info, *lines]
        label = info.lower().partition(" ")[0]
        self._blocks_left -= 1
        size = sum(map(len, lines))
        if self._blocks_left < 0 or size > self._characters_left:
            self.parts.is_whole = False
            self._add(Role.BLOCK, lines if self._blocks_left >= 0 else [])
        elif label in _LANGUAGES and not _IMPORT.search("\n".join(lines)):
            self.parts.languages.append(_LANGUAGES[label])
            self._add(Role.BLOCK, lines)
        elif any(map(has_prompt, lines)):
            self._code(self._splitter.of_a_session(lines), is_session=True)
        elif commands := commands_in("\n".join(lines)):
            printed = [line for line in lines[1:] if line not in commands[0]]
            self._code([LineRun(True, commands[0].split("\n")), LineRun(False, printed)])
        elif label not in _SETTINGS:
            self._block(label, lines)
        self._lead = ""

    def _block(self, label: str, lines: list[str]) -> None:
        pieces = self._splitter.of_a_block(self._without_magics(lines))
        code = [line for piece in pieces if piece.is_code for line in piece.lines if line.strip()]
        is_most = 2 * len(code) > sum(bool(line.strip()) for line in lines)
        is_python = _PYTHON.fullmatch(label) or (is_most and not label)
        if not (is_python or _IMPORT.search("\n".join(code))) or not self._code(pieces):
            for line in lines:
                self._installs(line)
            self._add(Role.BLOCK, lines)

    def _without_magics(self, lines: Sequence[str]) -> list[str]:
        source = "\n".join(lines)
        if self._installs_left > 0:
            self._installs_left -= source.count("install")
            source = without_installs(source, self.parts.installed)
        return re.sub(r"(?m)^pass\n", "", python_in(source) + "\n").split("\n")

    def _installs(self, line: str) -> None:
        if "install" in line and self._installs_left > 0:
            self._installs_left -= 1
            read_installs(line[:LONGEST_LINE], self.parts.installed)

    def _code(self, pieces: Sequence[LineRun], is_session: bool = False) -> bool:
        """Adds nothing, and returns False, if they have no statement."""
        lines = [line for piece in pieces if piece.is_code for line in piece.lines]
        if sum(map(len, lines)) > self._characters_left:
            self.parts.is_whole = False
            return False
        code = aligned(self._without_magics(lines) if is_session else lines)
        values: list[str] = []
        if not is_session:
            code, values = _without_values(code)
        if not re.search(r"(?m)^\s*[^#\s]", code):
            return False
        self._characters_left -= len(code)
        self.parts.snippets.append(Snippet(code, self._lead, self._heading, is_session))
        self._lead = ""
        follows_code = False
        for piece in pieces:
            if piece.is_code:
                self._comments(piece.lines)
            else:
                self._add(Role.OUTPUT if follows_code else Role.COMMENT, piece.lines)
            follows_code = follows_code or piece.is_code
        for value in values:
            self._add(Role.OUTPUT, value.split("\n"))
        self._lead = ""
        return True

    def _comments(self, lines: Sequence[str]) -> None:
        """Comment lines in a row are one passage."""
        row: list[str] = []
        for line in [*lines, ""]:
            comment = _COMMENT.match(line[:LONGEST_LINE]) if "#" in line else None
            self._lead = ""
            if not comment or comment[1].strip():
                self._add(Role.COMMENT, row)
                row = []
            if comment:
                row.append(_with_its_package(comment[1], comment[2]))
        last = _COMMENT.match(lines[-1][:LONGEST_LINE]) if lines else None
        self._lead = last[2] if last else ""  # of an output that follows

    def _add(self, role: Role, lines: Sequence[str]) -> None:
        text = "\n".join(line[:LONGEST_LINE] for line in lines).strip("\n")
        if text.strip() or role is Role.PROSE:
            number = len(self.parts.snippets) - 1
            self.parts.passages.append(Passage(role, text, self._lead, self._heading, number))


def _with_its_package(code: str, comment: str) -> str:
    """In `import numpy  # 1.26.4`, the code says whose version it is."""
    module = _IMPORT_OR_VERSION.search(code[-200:])
    is_a_version = re.match(r"\W{0,4}v?\d+\.\d", comment)
    return f"{module[1] or module[2]} {comment}" if module and is_a_version else comment


def _visible(text: str) -> str:
    """Without what a form hides, such as its example."""

    def kept(match: re.Match[str]) -> str:
        return "" if match["hidden"] and match[0].endswith("-->") else match[0]

    text = without_ansi(text).replace("\xa0", " ").replace("\0", "")
    text = re.sub(r"[ \t]{200,}", " ", text)  # many patterns are slow on those
    return _FENCE_OR_HIDDEN.sub(kept, text)


def _fences(lines: Sequence[str]) -> Iterator[tuple[int, int, str, str]]:
    # Issue forms wrap fences in <details>, which a parser of HTML blocks would swallow.
    parser = MarkdownIt("commonmark", {"html": False})
    parser.disable(["code", "inline", "reference", "lheading"])
    for token in parser.parse("\n".join(lines)):
        if token.type == "fence" and token.map:
            yield token.map[0], token.map[1], token.info.strip(), token.content


def _sessions(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """With no fence, a session ends at an empty line that no prompt follows."""
    first = None
    for number, line in enumerate([*lines, "", ""]):
        if first is None and has_prompt(line):
            first = number
        elif first is not None and not line.strip():
            following = lines[number + 1 : number + 2]
            if not any(map(has_prompt, following)):
                yield first, number
                first = None


def _without_values(code: str) -> tuple[str, list[str]]:
    """An output that was pasted among the code may parse as Python too."""
    tree = parsed(code)
    if tree is None:
        return code, []
    lines = code.split("\n")
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    imported = {alias.name for node in imports for alias in node.names}
    values = []
    for node in reversed(tree.body):
        own = lines[node.lineno - 1 : node.end_lineno]
        call = _REPR.match(own[0]) if own and isinstance(node, ast.Expr) else None
        is_repr = call and imported.isdisjoint(["*", call[1]])
        if node.col_offset == 0 and (is_repr or is_a_printed_value(node)):
            del lines[node.lineno - 1 : node.end_lineno]
            text = "\n".join(own)
            if not text.startswith(('"""', "'''")):
                values.append(text)
            elif node is not tree.body[0]:  # which is a docstring
                values.append(text.strip("\"'"))
    return "\n".join(lines).strip("\n"), values[::-1]
