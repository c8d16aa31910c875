"""What a step's script says of itself: its PEP 723 header, its imports, the files it names."""

from __future__ import annotations

import ast
import io
import json
import re
import tokenize
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.imports import Imports, find_imports, guess_imports
from fixedin.lab.named_paths import Paths, find_paths, guess_paths
from fixedin.lab.notebook import SUFFIX, Notebook, read_notebook
from fixedin.lab.pytest_files import Tests, find_tests, guess_tests
from fixedin.lab.tables import Table
from fixedin.text import read_bytes, shown, unix_lines


@dataclass(frozen=True)
class Script:
    header: Table | None
    imports: Imports
    paths: Paths
    tests: Tests
    notebook: Notebook | None = None


def read_script(path: Path) -> Script:
    notebook = read_notebook(path) if path.suffix == SUFFIX else None
    text = notebook.text if notebook else script_text(path)
    return replace(_parsed(text, path), notebook=notebook)


def _parsed(text: str, path: Path) -> Script:
    header = _header(text, path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        return Script(header, find_imports(tree), find_paths(tree), find_tests(tree, path.name))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It may be newer than the host's Python, so only the container can refuse it.
        return Script(header, guess_imports(text), guess_paths(text), guess_tests(text))


def read_header(path: Path) -> Table | None:
    return _header(script_text(path), path)


def with_header(text: str, requires: Sequence[str], python: str | None) -> str:
    """The script with this header in place of any that it has. The result is UTF-8."""
    body = re.sub(r"(?ms)^[ \t]*#\s*///\s*script\s*$.*?^[ \t]*#\s*///[ \t]*$\n?", "", text, count=1)
    shebang = re.match(r"#!.*\n", body)
    lines = ["# /// script", *([f'# requires-python = "{python}"'] if python else [])]
    listed = f"# dependencies = {json.dumps(list(requires))}"
    if len(listed) > 100:
        items = "".join(f"#     {json.dumps(requirement)},\n" for requirement in requires)
        listed = f"# dependencies = [\n{items}# ]"
    header = "\n".join([*lines, listed, "# ///\n"])
    return shebang[0] + header + body[shebang.end() :] if shebang else header + body


def script_text(path: Path) -> str:
    if path.suffix == SUFFIX:
        return read_notebook(path).text
    data = read_bytes(path)
    try:
        if b"\0" not in data:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            return unix_lines(data.decode(encoding))
    except (SyntaxError, UnicodeDecodeError):
        pass
    raise BadInput(f"{shown(path)}: Python cannot read this encoding. Save it as UTF-8.")


def _header(text: str, path: Path) -> Table | None:
    lines = [line.strip() for line in text.split("\n")]
    starts = [n for n, line in enumerate(lines) if re.fullmatch(r"#\s*///\s*script", line)]
    if not starts:
        return None
    if len(starts) > 1:
        raise BadInput(f"{shown(path)}: line {starts[1] + 1}: a second header. Keep one.")
    body = [""] * (starts[0] + 1)  # so that TOML errors give the script's own line numbers
    for line in lines[starts[0] + 1 :]:
        if re.fullmatch(r"#\s*///", line):
            header = Table.parse("\n".join(body), path)
            header.allow(("dependencies", "requires-python", "tool"))
            return header
        if line and not line.startswith("#"):
            break
        body.append(line[1:].removeprefix(" "))
    raise BadInput(
        f"{shown(path)}: line {starts[0] + 1}: the header is not closed. End it with '# ///'."
    )
