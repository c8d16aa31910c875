"""Reading a notebook: its cells, what it installs, and the error that it was saved with."""

from __future__ import annotations

import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.listings.listing import Listing
from fixedin.lab.notebooks import magic_lines
from fixedin.lab.notebooks.script import CodeCell, script_of_cells
from fixedin.monitor import LATE_IMPORT
from fixedin.syntax import PARSE_ERRORS, parse_quietly
from fixedin.text import MAX_GENERATED_FILE, one_line, read_text, shown, unix_lines

SUFFIX = ".ipynb"
_NOT_THE_CODES_FAULT = ("KeyboardInterrupt", "")
_IMPORT = re.compile(r"(?m)^[ \t>.]*+(?:from|import) ++([A-Za-z_]\w*)")
_PLOTLY = re.compile(r"(?m)^(?:from|import) plotly\b")


@dataclass(frozen=True)
class Notebook:
    text: str  # the script that runs it
    sources: tuple[str, ...]  # of its cells
    commands: tuple[str, ...]  # its magics and shell lines, each once
    cells: tuple[tuple[int, int], ...]  # each cell's first line in the text, and its number
    requires: tuple[str, ...]  # from its %pip lines
    addresses: tuple[str, ...]  # that those lines install from, such as git+URL
    writes: frozenset[str]  # modules that it writes itself
    python: str | None  # X.Y, on which it was last run
    error: str | None  # the first one among its saved outputs
    notes: tuple[str, ...]

    @property
    def plain(self) -> str:
        """Its Python, in which imports and paths are looked for."""
        pieces = [_parsing(magic_lines.python_in(source)) for source in self.sources]
        pieces += map(magic_lines.needs_as_python, self.commands)
        if any(map(_PLOTLY.search, pieces)):
            pieces.append("import nbformat")  # in IPython, plotly shows no figure without it
        return "\n".join(pieces) + "\n"


def read_notebook(path: Path) -> Notebook:
    document = _document(path)
    installed = Listing(path)
    cells = []
    errors: list[str] = []
    for number, cell in enumerate(document["cells"], 1):
        tags = cell["metadata"].get("tags", [])
        source = unix_lines(cell["source"]).replace("\0", "")
        if cell["cell_type"] != "code" or "skip-execution" in tags or not source.strip():
            continue
        source = re.sub(r"\A\s*\n", "", source)  # as IPython does, before it counts the lines
        source = magic_lines.without_installs(source, installed)
        cells.append(CodeCell(number, source, may_fail="raises-exception" in tags))
        if not cells[-1].may_fail:
            errors += _saved_errors(cell)
    if not cells:
        raise BadInput(f"{shown(path)}: has no code, and so would pass. Save it with its cells.")
    commands = [command for cell in cells for command in magic_lines.commands_in(cell.source)]
    commands = list(dict.fromkeys(commands))
    addresses = [line for line in installed.located if "://" in line and ".whl" not in line]
    text, starts = script_of_cells(cells)
    python = re.match(r"3\.\d+", str(document["metadata"].get("language_info", {}).get("version")))
    return Notebook(
        text=text,
        sources=tuple(cell.source for cell in cells),
        commands=tuple(commands),
        cells=starts,
        requires=_requirements(installed),
        addresses=tuple(dict.fromkeys(addresses)),
        writes=frozenset(filter(None, map(magic_lines.module_written_by, commands))),
        python=python[0] if python else None,
        error=errors[0] if errors else None,
        notes=_notes(installed, commands, follows_addresses=bool(addresses)),
    )


def _document(path: Path) -> Any:
    with LATE_IMPORT:
        import nbformat

    library: Any = nbformat
    text = read_text(path, MAX_GENERATED_FILE)
    try:
        with warnings.catch_warnings(action="ignore"):
            document = library.convert(library.reader.reads(text), 4)
            library.validate(document, relax_add_props=True)
    except Exception as error:  # nbformat lets through whatever a wrong shape raises
        problem = one_line(str(error).partition("\n")[0], 200)
        raise BadInput(
            f"{shown(path)}: not a valid notebook ({problem}). Open it in Jupyter and save it."
        ) from None
    metadata = document["metadata"]
    language = metadata.get("kernelspec", {}).get("language")
    language = language or metadata.get("language_info", {}).get("name", "python")
    if not str(language).lower().startswith(("python", "ipython")):
        raise BadInput(f"{shown(path)}: is in {one_line(str(language))}. Only Python can be run.")
    return document


def _saved_errors(cell: Any) -> Iterator[str]:
    for output in cell["outputs"]:
        if output["output_type"] == "error" and output["ename"] not in _NOT_THE_CODES_FAULT:
            message = output["evalue"].strip().partition("\n")[0]
            yield f"{output['ename']}: {message}" if message else output["ename"]


def _parsing(code: str) -> str:
    """One cell that is no plain Python must not hide what the others say."""
    code = textwrap.dedent(code)
    try:
        parse_quietly(code)
    except PARSE_ERRORS:
        imports = [f"import {module}" for module in dict.fromkeys(_IMPORT.findall(code))]
        return "\n".join([*imports, repr(re.findall(r"""["']([^"'\n]+)["']""", code))])
    return code


def _notes(installed: Listing, commands: list[str], follows_addresses: bool) -> tuple[str, ...]:
    name = installed.path.name
    notes = [
        f"{name} runs '{one_line(command, 80)}'. Steps have no network, so give a file that it "
        "would fetch with --file, and a program with --conda."
        for command in commands
        if magic_lines.needs_the_network(command)
    ]
    for note in installed.notes:
        if not (follows_addresses and note in installed.dropped):
            notes.append(f"{name}: {note}")
    return tuple(notes)


def _requirements(installed: Listing) -> tuple[str, ...]:
    """A later `%pip install` of a package replaces an earlier one, as it does in a kernel."""
    texts = {name: name + specifier for name, specifier in installed.wanted.items()}
    for name in installed.only_constrained:
        texts.pop(name, None)
    for wanted in installed.asked:
        text = names.requirement(str(wanted), shown(installed.path))
        name = names.name_of(text)
        if wanted.marker:
            texts[text] = text
        else:
            texts[name] = names.without_range(text) + installed.wanted.get(name, "")
    return tuple(texts.values())
