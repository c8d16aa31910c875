"""Text that stays text in Markdown."""

from __future__ import annotations

import re
from urllib.parse import quote

from fixedin.text import one_line

# Only what could be read as markup, so that the source stays readable: x86_64, <=2, a && b.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|^>|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = [(re.compile(r"&(?=[#\w])"), "&amp;"), (re.compile(r"<(?![=\d ])"), "&lt;")]


def escaped(text: str) -> str:
    """Text that stays text, in a paragraph or in a table."""
    line = one_line(text, 2000)
    for pattern, entity in _ENTITIES:
        line = pattern.sub(entity, line)
    return _MARKUP.sub(r"\\\g<0>", line)


def code(text: str) -> str:
    """Text as a code span, outside a table."""
    line = one_line(text, 2000)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def code_block(lines: list[str], language: str = "") -> list[str]:
    longest = max(map(len, re.findall("`+", "".join(lines))), default=0)
    fence = "`" * max(3, longest + 1)
    return [fence + language, *lines, fence]


def table_row(cells: list[str]) -> str:
    return "| " + " | ".join(map(escaped, cells)) + " |"


def link(text: str, target: str) -> str:
    return f"[{text}]({quote(target, safe='/:?#=&%+')})"
