"""A script's PEP 723 header: the comment block from `# /// script` to `# ///`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.tables import Table
from fixedin.text import shown

_OPENING = "# /// script"
_CLOSING = "# ///"
_LIKE_OPENING = re.compile(r"\s*#\s*///\s*script")
_LONGEST_LINE = 100


def parse_header(text: str, path: Path) -> Table | None:
    """Returns the header's table. A broken header is an error: ignoring it would drop its pins."""
    lines = _lines(text)
    openings = [number for number, line in enumerate(lines) if line == _OPENING]
    if not openings:
        _refuse_misspelt_opening(lines, path)
        return None
    if len(openings) > 1:
        raise BadInput(f"{shown(path)}: line {openings[1] + 1}: a second header. Keep one.")
    block = _block(lines)
    if block is None:
        raise BadInput(
            f"{shown(path)}: line {openings[0] + 1}: the header is not closed. End it with "
            f"'{_CLOSING}', and start each line in it with '# ', or make it '#' alone."
        )
    opening, closing = block
    content = [""] * (opening + 1)  # so that TOML errors give the script's own line numbers
    content += [line[2:] for line in lines[opening + 1 : closing]]
    header = Table.parse("\n".join(content), path)
    header.allow(("dependencies", "requires-python", "tool"))
    return header


def with_header(
    text: str, requires: Sequence[str], python: str | None, indexes: Sequence[str] = ()
) -> str:
    """Returns the script with this header in place of any that it has."""
    lines = text.split("\n")
    if block := _block(_lines(text)):
        opening, closing = block
        del lines[opening : closing + 1]
    lines = lines or [""]
    place = 1 if lines[0].startswith("#!") else 0
    lines[place:place] = _header_lines(requires, python, indexes)
    return "\n".join(lines)


def _lines(text: str) -> list[str]:
    """Spaces at the end of a line cannot be seen, so they do not count."""
    return [line.rstrip() for line in text.split("\n")]


def _block(lines: list[str]) -> tuple[int, int] | None:
    """Returns where the header opens and closes. Its comment's last `# ///` closes it."""
    if _OPENING not in lines:
        return None
    opening = lines.index(_OPENING)
    closing = None
    for number in range(opening + 1, len(lines)):
        line = lines[number]
        if line != "#" and not line.startswith("# "):
            break
        if line == _CLOSING:
            closing = number
    return None if closing is None else (opening, closing)


def _refuse_misspelt_opening(lines: list[str], path: Path) -> None:
    for number, line in enumerate(lines, 1):
        if _LIKE_OPENING.fullmatch(line):
            raise BadInput(
                f"{shown(path)}: line {number}: a header starts with exactly '{_OPENING}', "
                "with no indentation. Write it that way, or remove the line."
            )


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
