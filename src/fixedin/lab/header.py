"""A script's PEP 723 header: the comment block from `# /// script` to `# ///`."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.tables import Table
from fixedin.text import shown

_OPENING = "# /// script"
_CLOSING = "# ///"
# Looser than PEP 723, since cases stored with 0.1.0 may be spaced in any way.
_LIKE_OPENING = re.compile(r"\s*#\s*///\s*script")
_LIKE_CLOSING = re.compile(r"\s*#\s*///")
_LONGEST_LINE = 100


def parse_header(text: str, path: Path) -> Table | None:
    """Returns the header's table. A broken header is an error: ignoring it would drop its pins."""
    lines = _lines(text)
    openings = _openings(lines)
    if not openings:
        return None
    if len(openings) > 1:
        raise BadInput(f"{shown(path)}: line {openings[1] + 1}: a second header. Keep one.")
    opening = openings[0]
    closing = _closing(lines, opening)
    if closing is None:
        raise BadInput(
            f"{shown(path)}: line {opening + 1}: the header is not closed. End it with "
            f"'{_CLOSING}', and start each line in it with '#'."
        )
    header = Table.parse(_toml(lines, opening, closing), path)
    header.allow(("dependencies", "requires-python", "tool"))
    return header


def with_header(
    text: str, requires: Sequence[str], python: str | None, indexes: Sequence[str] = ()
) -> str:
    """Returns the script with this header in place of any that it has."""
    lines = text.split("\n")
    trimmed = _lines(text)
    openings = _openings(trimmed)
    if openings and (closing := _closing(trimmed, openings[0])):
        del lines[openings[0] : closing + 1]
    lines = lines or [""]
    place = 1 if lines[0].startswith("#!") else 0
    lines[place:place] = _header_lines(requires, python, indexes)
    return "\n".join(lines)


def _lines(text: str) -> list[str]:
    """Spaces at the end of a line cannot be seen, so they do not count."""
    return [line.rstrip() for line in text.split("\n")]


def _openings(lines: list[str]) -> list[int]:
    """Beside an exact opening, a loose one is an example, as in a docstring."""
    loose = [number for number, line in enumerate(lines) if _LIKE_OPENING.fullmatch(line)]
    exact = [number for number in loose if lines[number] == _OPENING]
    return exact or loose


def _closing(lines: list[str], opening: int) -> int | None:
    """The first `# ///` closes, unless it is inside a TOML string: then its comment's last does."""
    closings: list[int] = []
    for number in range(opening + 1, len(lines)):
        line = lines[number].lstrip()
        is_gap = not line and not closings
        if not line.startswith("#") and not is_gap:
            break
        if _LIKE_CLOSING.fullmatch(line):
            closings.append(number)
    if not closings:
        return None
    first, last = closings[0], closings[-1]
    if first != last and _is_toml(_toml(lines, opening, last)):
        return last
    return first


def _toml(lines: list[str], opening: int, closing: int) -> str:
    content = [""] * (opening + 1)  # so that TOML errors give the script's own line numbers
    for line in lines[opening + 1 : closing]:
        content.append(line.lstrip().removeprefix("#").removeprefix(" "))
    return "\n".join(content)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _header_lines(requires: Sequence[str], python: str | None, indexes: Sequence[str]) -> list[str]:
    lines = [_OPENING]
    if python:
        lines.append(f'# requires-python = "{python}"')
    on_one_line = f"# dependencies = {json.dumps(list(requires))}"
    if len(on_one_line) <= _LONGEST_LINE:
        lines.append(on_one_line)
    else:
        lines.append("# dependencies = [")
        lines += [f"#     {json.dumps(requirement)}," for requirement in requires]
        lines.append("# ]")
    for url in indexes:
        lines += ["# [[tool.uv.index]]", f"# url = {json.dumps(url)}"]
    return [*lines, _CLOSING]
