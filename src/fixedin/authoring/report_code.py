"""Finding the Python in a bug report's text. It is parsed, and never run."""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
import warnings
from dataclasses import dataclass

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*([\w-]*)[^\n]*\n(.*?)^[ \t]*\1[ \t]*$", re.M | re.S)
_IMPORT = re.compile(r"^\s*(?:import \w|from [\w.]+ import )", re.M)
_FETCHES = re.compile(
    r"https?://[^\s'\"]+|\b(?:pretrained\w*|weights)\s*=\s*(?!None|False)[^\s,)]+"
    r"|\.from_pretrained\(|torch\.hub\.load\(|\bdownload\s*=\s*True"
)
_MAX_STATEMENT_LINES = 60


@dataclass(frozen=True)
class FoundCode:
    code: str
    lines: frozenset[str]  # of every block, stripped: they are no error and no version
    todo: list[str]


def find_code(text: str) -> FoundCode:
    text = re.sub(r"(?m)^(?:>>>|\.\.\.)(?: |$)", "", text)
    fenced = [
        textwrap.dedent(body).strip("\n")
        for _, language, body in _FENCE.findall(text)
        if language.lower() in ("python", "py", "python3") and "Traceback (most" not in body
    ]
    blocks = fenced or _unfenced(text.split("\n"))
    todo = []
    if programs := [block for block in blocks if _IMPORT.search(block)]:
        code = max(programs, key=len)
        if len(blocks) > 1:
            todo.append(f"The report has {len(blocks)} pieces of code; the longest was taken.")
    else:
        code = "\n\n".join(blocks)
    lines = frozenset(line.strip() for block in blocks for line in block.split("\n"))
    if not code:
        return FoundCode("", lines, ["No code was found. Write the reproducer."])
    return FoundCode(code + "\n", lines, [*todo, *_shortcomings(code)])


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
    for length in range(1, min(_MAX_STATEMENT_LINES, len(lines) - start) + 1):
        text = "\n".join(lines[start : start + length])
        if _is_statement(text):
            return length
        unclosed = sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))
        if not (unclosed or text.endswith("\\") or (text.count('"""') + text.count("'''")) % 2):
            break
    return 0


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
        return _parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _shortcomings(code: str) -> list[str]:
    todo = []
    try:
        if unknown := _undefined(_parse(code)):
            todo.append(f"The code uses names that it never defines: {', '.join(unknown)}.")
    except IndentationError:
        todo.append("The code has lost its indentation. Restore it.")
    except (SyntaxError, ValueError, RecursionError) as error:
        todo.append(f"The code does not parse ({getattr(error, 'msg', error)}). Fix it.")
    uncommented = re.sub(r"(?m)^\s*#.*", "", code)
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
