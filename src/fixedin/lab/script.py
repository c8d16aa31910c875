"""What a step's script says of itself: its PEP 723 header, its imports, the files it names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.header import parse_header
from fixedin.lab.imports import Imports, find_imports, guess_imports
from fixedin.lab.named_paths import Paths, find_paths, guess_paths
from fixedin.lab.notebooks.reading import SUFFIX, Notebook, read_notebook
from fixedin.lab.pytest_files import Tests, find_tests, guess_tests
from fixedin.lab.tables import Table
from fixedin.syntax import PARSE_ERRORS, parse_quietly
from fixedin.text import read_bytes, shown


@dataclass(frozen=True)
class Script:
    header: Table | None
    imports: Imports
    paths: Paths
    tests: Tests
    notebook: Notebook | None = None


def read_script(path: Path) -> Script:
    if path.suffix != SUFFIX:
        return _parsed(script_text(path), path, may_have_tests=True)
    notebook = read_notebook(path)
    return replace(_parsed(notebook.plain, path, may_have_tests=False), notebook=notebook)


def _parsed(text: str, path: Path, may_have_tests: bool) -> Script:
    header = parse_header(text, path)
    try:
        tree = parse_quietly(text)
        tests = find_tests(tree, path.name) if may_have_tests else Tests()
        return Script(header, find_imports(tree), find_paths(tree), tests)
    except PARSE_ERRORS:
        # It may be newer than the host's Python, so only the container can refuse it.
        tests = guess_tests(text) if may_have_tests else Tests()
        return Script(header, guess_imports(text), guess_paths(text), tests)


def read_header(path: Path) -> Table | None:
    return parse_header(script_text(path), path)


def script_text(path: Path) -> str:
    if path.suffix == SUFFIX:
        return read_notebook(path).text
    refusal = BadInput(f"{shown(path)}: Python cannot read this encoding. Save it as UTF-8.")
    try:
        text = decode_source(read_bytes(path))
    except (SyntaxError, UnicodeError, LookupError):
        raise refusal from None
    if "\0" in text:  # Python runs no such file
        raise refusal
    return text
