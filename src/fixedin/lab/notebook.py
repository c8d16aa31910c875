"""A notebook as one plain script, so that no Jupyter has to share its environment."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.listings.listing import Listing
from fixedin.lab.magics import Magics
from fixedin.lab.syntax import PARSE_ERRORS, parse_quietly
from fixedin.monitor import LATE_IMPORT
from fixedin.text import MAX_GENERATED_FILE, one_line, read_text, shown, unix_lines

SUFFIX = ".ipynb"
_FUTURE = re.compile(r"(?m)^from __future__ import [\w, ]+$")
# What a kernel offers. The imports are hidden, so that they add no name and no dependency.
_KERNEL = """__import__("sys").path.insert(0, "")


def get_ipython():
    return None


def display(*values, **_):
    for value in values:
        if value is not None:
            print(repr(value))
"""
_AWAITING = """

def _await_cell(source, loop=__import__("asyncio").new_event_loop()):
    flags = __import__("ast").PyCF_ALLOW_TOP_LEVEL_AWAIT
    loop.run_until_complete(eval(compile(source, "<cell>", "exec", flags), globals()))
"""


@dataclass(frozen=True)
class Notebook:
    text: str
    cells: tuple[tuple[int, int], ...]  # each cell's first line in the text, and its number
    requires: tuple[str, ...]  # from its %pip lines
    writes: frozenset[str]  # modules that it writes itself
    python: str | None  # X.Y, on which it was last run
    error: str | None  # the last one among its saved outputs
    notes: tuple[str, ...]


def read_notebook(path: Path) -> Notebook:
    document = _document(path)
    magics = Magics(Listing(path))
    codes = {}
    errors = []
    for number, cell in enumerate(document["cells"], 1):
        tags = cell["metadata"].get("tags", [])
        if cell["cell_type"] != "code" or "skip-execution" in tags:
            continue
        source = unix_lines(cell["source"]).replace("\0", "")
        code = _as_run_by_a_kernel(magics.translate(source, f"{shown(path)}: cell {number}"))
        if "raises-exception" in tags:
            code = f"try:\n    exec({code!r})\nexcept Exception as error:\n    print(repr(error))"
        else:
            errors += [output for output in cell["outputs"] if output["output_type"] == "error"]
        if code.strip():
            codes[number] = code
    if not codes:
        raise BadInput(f"{shown(path)}: has no code, and so would pass. Save it with its cells.")
    text, cells = _joined(codes)
    python = re.match(r"3\.\d+", str(document["metadata"].get("language_info", {}).get("version")))
    return Notebook(
        text=text,
        cells=cells,
        requires=_requirements(magics.installed),
        writes=frozenset(magics.modules),
        python=python[0] if python else None,
        error=f"{errors[-1]['ename']}: {errors[-1]['evalue']}" if errors else None,
        notes=(*magics.notes, *(f"{path.name}: {note}" for note in magics.installed.notes)),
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


def _as_run_by_a_kernel(code: str) -> str:
    """A kernel shows the last expression, and allows `await` outside a function."""
    try:
        tree = parse_quietly(code)
    except IndentationError:
        dedented = textwrap.dedent(code)
        return code if dedented == code else _as_run_by_a_kernel(dedented)
    except PARSE_ERRORS:
        return code  # it may be newer than the host's Python
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        code = _displaying(code, last)
    if not _awaits(tree):
        return code
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    return "\n".join([*map(ast.unparse, imports), f"_await_cell({code!r})"])


def _displaying(code: str, last: ast.Expr) -> str:
    lines = code.encode().split(b"\n")  # columns count bytes
    end_line, end_column = (last.end_lineno or 1) - 1, last.end_col_offset or 0
    before, after = lines[end_line][:end_column], lines[end_line][end_column:]
    if after.lstrip().startswith(b";"):
        return code
    lines[end_line] = before + b"))" + after
    first = lines[last.lineno - 1]
    lines[last.lineno - 1] = first[: last.col_offset] + b"_display((" + first[last.col_offset :]
    return b"\n".join(lines).decode()


def _awaits(tree: ast.Module) -> bool:
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith):
            return True
        if not isinstance(node, ast.AsyncFunctionDef):
            pending += ast.iter_child_nodes(node)
    return False


def _joined(codes: dict[int, str]) -> tuple[str, tuple[tuple[int, int], ...]]:
    whole = "\n".join(codes.values())
    parts = [f"{line}\n" for line in _FUTURE.findall(whole)]  # Python wants them first
    parts += [_KERNEL, _AWAITING if "_await_cell(" in whole else "", "\n\n_display = display\n"]
    line = 1 + sum(part.count("\n") for part in parts)
    cells = []
    for number, code in codes.items():
        cells.append((line, number))
        parts.append(f"\n# %% cell {number}\n{_FUTURE.sub('', code).rstrip()}\n")
        line += parts[-1].count("\n")
    return "".join(parts), tuple(cells)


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
