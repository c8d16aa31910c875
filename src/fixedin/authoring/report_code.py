"""Finding the Python in a bug report's text. It is parsed, and never run."""

from __future__ import annotations

import ast
import builtins
import os
import re
import textwrap
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from fixedin.authoring.report_blocks import PYTHON_LABELS, Block, fenced_blocks, typed_in
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.pip_commands import read_installs
from fixedin.lab.notebooks.magic_lines import python_in, without_installs
from fixedin.syntax import PARSE_ERRORS, parse_quietly

_IMPORT = re.compile(r"^[ \t]*(?:import \w|from [\w.]+ import )", re.M)
_FETCHES = re.compile(
    r"https?://[^\s'\"]+|\b(?:pretrained\w*|weights)\s*=\s*(?!None|False)[^\s,)]+"
    r"|\.from_pretrained\(|torch\.hub\.load\(|\bdownload\s*=\s*True"
)
_MAX_STATEMENT_LINES = 60
_MAX_STATEMENT_CHARACTERS = 10_000
_WORKS = re.compile(r"(?i)(?<!not )(?<!n't )\b(?:works?|working|fine|ok|workaround|expected)\b")
_FAILS = re.compile(r"(?i)\b(?:fail|break|crash|raise|error|bug|repro|not work|n't work)")
_USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "tf": "import tensorflow as tf",
    "ort": "import onnxruntime as ort",
    "plt": "import matplotlib.pyplot as plt",
    **{name: f"import {name}" for name in ("numpy", "torch", "cv2", "onnx", "onnxruntime")},
}


@dataclass(frozen=True)
class FoundCode:
    code: str
    lines: frozenset[str]  # of every block, stripped: they are no error and no version
    todo: list[str]
    installs: dict[str, str]  # from its pip lines, by package


def find_code(text: str) -> FoundCode:
    installed = Listing(Path(os.devnull))
    pieces = [replace(block, text=_python_in(block, installed)) for block in fenced_blocks(text)]
    pieces = [piece for piece in pieces if piece.text]
    if not any(_IMPORT.search(piece.text) for piece in pieces):  # the program may have no fence
        typed = typed_in(text)
        codes = [typed] if typed else _unfenced(text.split("\n"))
        if not pieces or any(map(_IMPORT.search, codes)):
            pieces = [Block("", code, "") for code in codes]
    todo = []
    if programs := [piece for piece in pieces if _IMPORT.search(piece.text)]:
        code = _failing(programs, text).text
        if len(pieces) > 1:
            todo.append(
                f"The report has {len(pieces)} pieces of code. Check the one that was taken."
            )
    else:
        code = "\n\n".join(piece.text for piece in pieces)
    lines = frozenset(line.strip() for piece in pieces for line in piece.text.split("\n"))
    installs = installed.wanted
    if not code:
        return FoundCode("", lines, ["No code was found. Write the reproducer."], installs)
    tree = _parsed(code)
    added = [
        _USUAL_IMPORTS[name]
        for name in (_undefined(tree) if tree else [])
        if name in _USUAL_IMPORTS
    ]
    if added:
        todo.append(f"The code lacked its imports, so this was added: {'; '.join(added)}.")
    code = "\n".join([*added, code])
    return FoundCode(code + "\n", lines, [*todo, *_shortcomings(code)], installs)


def _python_in(block: Block, installed: Listing) -> str:
    """Nothing, for a block that holds only output or a shell's commands."""
    is_labelled = block.label in PYTHON_LABELS
    code = typed_in(block.text)
    if code is None and block.label and not is_labelled:
        for line in block.text.split("\n"):
            read_installs(line, installed)
        return ""
    code = code or block.text.partition("Traceback (most recent call last)")[0]
    code = python_in(without_installs(code.lstrip("\n"), installed))
    code = re.sub(r"(?m)^pass\n", "", code + "\n")
    lines = code.strip("\n").split("\n")
    if _parsed(code) is None:
        lines = _without_surroundings(lines)
    if not is_labelled and _parsed("\n".join(lines)) is None:
        return "\n\n".join(_unfenced(lines))
    has_code = any(_statement_length(lines, number) for number in range(len(lines)))
    return textwrap.dedent("\n".join(lines)).strip("\n") if has_code else ""


def _without_surroundings(lines: list[str]) -> list[str]:
    """People paste a file's name before it, and its output after. What is between stays."""
    start = end = position = 0
    while position < len(lines):
        length = _statement_length(lines, position)
        if length:
            start, end = start if end else position, position + length
        position += length or 1
    inner = lines[start:end]
    is_cut_short = any(line[:1] in " \t" and line.strip() for line in lines[end : end + 1])
    return lines if is_cut_short or _parsed(textwrap.dedent("\n".join(inner))) is None else inner


def _failing(programs: list[Block], report: str) -> Block:
    """By what the report says of each, then by the source lines that its traceback quotes."""
    quoted = set(re.findall(r'(?m)^ +File "[^"\n]*", line \d+.*\n +(\S.*)', report))

    def likelihood(program: Block) -> tuple[int, int, int]:
        says = bool(_FAILS.search(program.lead)) - bool(_WORKS.search(program.lead))
        own = set(map(str.strip, program.text.split("\n")))
        return says, len(quoted & own), len(program.text)

    return max(programs, key=likelihood)


def _unfenced(lines: list[str]) -> list[str]:
    """Runs of lines that each read as Python, whatever became of their indentation."""
    blocks: list[list[str]] = [[]]
    position = 0
    while position < len(lines):
        line = lines[position]
        in_block = bool(blocks[-1])
        if in_block and (not line.strip() or re.match(r"\s*#(?!#)", line)):
            blocks[-1].append(line)
        elif line.startswith("Traceback (most recent call"):
            while position + 1 < len(lines) and lines[position + 1].startswith(" "):
                position += 1
            blocks.append([])
        elif length := _statement_length(lines, position):
            blocks[-1] += lines[position : position + length]
            position += length - 1
        else:
            glued = line[: line.rfind(")") + 1]  # pasting can join a heading to the last line
            if in_block and re.match(r"[A-Z]", line[len(glued) :]) and _is_statement(glued):
                blocks[-1].append(glued)
            blocks.append([])
        position += 1
    joined = (textwrap.dedent("\n".join(block)).strip("\n") for block in blocks)
    return [block.rstrip() for block in joined if "\n" in block]


def _statement_length(lines: list[str], start: int) -> int:
    characters = brackets = quotes = 0
    for length, line in enumerate(lines[start : start + _MAX_STATEMENT_LINES], 1):
        characters += len(line) + 1
        if characters > _MAX_STATEMENT_CHARACTERS:
            break
        is_open = length > 1 and line.endswith(("(", "[", "{", ",", "\\"))
        if not is_open and _is_statement("\n".join(lines[start : start + length])):
            return length
        opened, triple_quotes = _left_open(line)
        brackets += opened
        quotes += triple_quotes
        if not (brackets > 0 or line.endswith("\\") or quotes % 2):
            break
    return 0


@lru_cache(maxsize=2 * _MAX_STATEMENT_LINES)  # a line is looked at from each start above it
def _left_open(line: str) -> tuple[int, int]:
    """How many more brackets it opens than it closes, and how many triple quotes it has."""
    brackets = sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
    return brackets, line.count('"""') + line.count("'''")


def _is_statement(text: str) -> bool:
    """`Versions` and `OS: Ubuntu` parse too, but do nothing."""
    text = text.strip()
    if re.fullmatch(
        r"(?:else|try|finally|except\b.*|elif\b.*):(?:\s*#.*)?|@[\w.]+(?:\(.*\))?", text
    ):
        return True
    tree = _parsed(text) or _parsed(text + "\n pass")
    if tree is None or not tree.body:
        return False
    node = tree.body[0]
    if isinstance(node, ast.Expr):
        is_call = isinstance(node.value, ast.Call | ast.Await) and not re.match(
            r"[A-Z]\w+ \(", text
        )
        return is_call or text.startswith(('"""', "'''"))
    return not (isinstance(node, ast.AnnAssign) and node.value is None)


def _parsed(text: str) -> ast.Module | None:
    try:
        return parse_quietly(text)
    except PARSE_ERRORS:
        return None


def _shortcomings(code: str) -> list[str]:
    todo = []
    try:
        if unknown := _undefined(parse_quietly(code)):
            todo.append(f"The code uses names that it never defines: {', '.join(unknown)}.")
    except IndentationError:
        todo.append("The code has lost its indentation. Restore it.")
    except (SyntaxError, ValueError, RecursionError) as error:
        todo.append(f"The code does not parse ({getattr(error, 'msg', error)}). Fix it.")
    uncommented = re.sub(r"(?m)^[ \t]*#.*", "", code)
    for fetched in dict.fromkeys(_FETCHES.findall(uncommented)):
        todo.append(
            f"The code has a download ({fetched}), and steps have no network. "
            "Use seeded data, or list the file under [files]."
        )
    if not re.search(r"\bassert|\braise\b", uncommented):
        todo.append("The code checks no values. Add an assert, so that a pass means right.")
    return todo


def _undefined(tree: ast.Module) -> list[str]:
    used: set[str] = set()
    defined = {*dir(builtins), "__file__"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.alias):
            if node.name == "*":
                return []
            defined.add(node.asname or node.name.partition(".")[0])
        else:
            defined |= {getattr(node, "name", ""), node.arg if isinstance(node, ast.arg) else ""}
    return sorted(used - defined)
