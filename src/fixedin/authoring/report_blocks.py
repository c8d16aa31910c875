"""A bug report's fenced blocks, and the Python in each: a script, a session, or a cell."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from markdown_it import MarkdownIt

PYTHON_LABELS = ("python", "py", "python3", "pycon", "ipython", "ipython3", "python-repl")
_FIRST_PROMPT = re.compile(r"[ \t]*(?:>>>|In ?\[[\d ]*\]:)(?: |$)")
_LATER_PROMPT = re.compile(r"[ \t]*\.\.\.+:?(?: |$)")


@dataclass(frozen=True)
class Block:
    label: str
    text: str
    lead: str  # the last words before it


def fenced_blocks(report: str) -> list[Block]:
    # Issue forms wrap fences in <details>, which a parser of HTML blocks would swallow.
    parser = MarkdownIt("commonmark", {"html": False}).disable("code")
    tokens = parser.disable("inline").parse(report)  # links are not needed, and slow to parse
    blocks = []
    lead = ""
    for token in tokens:
        if token.type == "inline":
            lead = token.content.rpartition("\n")[2]
        elif token.type == "fence":
            label = token.info.strip().lower().partition(" ")[0]
            text = textwrap.dedent(token.content).strip("\n")
            blocks.append(Block(label, text, lead))
            lead = ""
    return blocks


def typed_in(session: str) -> str | None:
    """What was typed at Python's or IPython's prompts, without the answers. None with no prompt."""
    typed = []
    goes_on = False
    for line in session.split("\n"):
        prompt = _FIRST_PROMPT.match(line) or (_LATER_PROMPT.match(line) if goes_on else None)
        goes_on = prompt is not None
        if prompt:
            typed.append(line[prompt.end() :])
    return "\n".join(typed).strip("\n") if typed else None
