"""What a step's script says of itself: its PEP 723 header, its imports, the files it names."""

from __future__ import annotations

import ast
import io
import json
import re
import sys
import tokenize
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.tables import Table
from fixedin.text import read_bytes, shown, unix_lines

# In the standard library of some Python that the lab runs, if not in this one's.
_STDLIB = sys.stdlib_module_names | {
    *("aifc", "annotationlib", "asynchat", "asyncore", "audioop", "binhex", "cgi", "cgitb"),
    *("chunk", "compression", "crypt", "distutils", "formatter", "imghdr", "imp", "lib2to3"),
    *("nntplib", "parser", "pipes", "smtpd", "sndhdr", "symbol", "telnetlib", "uu", "xdrlib"),
    "__main__",
}


@dataclass(frozen=True)
class Script:
    header: Table | None
    modules: frozenset[str]  # every dotted name that it imports
    optional: frozenset[str]  # those of them that it imports only where an ImportError is caught
    literals: frozenset[str]
    is_pytest: bool


def read_script(path: Path) -> Script:
    text = script_text(path)
    header = _header(text, path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        # It may be newer than the host's Python, so only the container can refuse it.
        modules = re.findall(r"(?m)^\s*(?:from|import)\s+([\w.]+)", text)
        literals = re.findall(r"""["']([^"'\n]+)["']""", text)
        uses_pytest = bool(re.search(r"(?m)^def test_", text)) and "__main__" not in text
        return Script(header, frozenset(modules), frozenset(), frozenset(literals), uses_pytest)
    strings = {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    imported = _imports(tree, skip_guarded=False)
    optional = imported - _imports(tree, skip_guarded=True)
    return Script(header, imported, optional, frozenset(strings), _is_pytest(tree, strings))


def third_party(modules: set[str], folder: Path | None = None) -> list[str]:
    """The packages that these imports most likely mean."""
    packages = set()
    for module in modules:
        top, *rest = module.split(".")
        is_local = folder and ((folder / f"{top}.py").exists() or any((folder / top).glob("*.py")))
        if top in _STDLIB or is_local:
            continue
        if top != "google":
            packages.add(names.package_for(top))
        elif rest:
            packages.add(names.package_for(f"google-{rest[0]}"))
    return sorted(packages)


def with_header(text: str, requires: Sequence[str], python: str | None) -> str:
    """The script with this header in place of any that it has. The result is UTF-8."""
    body = re.sub(r"(?ms)^[ \t]*#\s*///\s*script\s*$.*?^[ \t]*#\s*///[ \t]*$\n?", "", text, count=1)
    shebang = re.match(r"#!.*\n", body)
    lines = ["# /// script", *([f'# requires-python = "{python}"'] if python else [])]
    listed = f"# dependencies = {json.dumps(list(requires))}"
    if len(listed) > 100:
        items = "".join(f"#     {json.dumps(each)},\n" for each in requires)
        listed = f"# dependencies = [\n{items}# ]"
    header = "\n".join([*lines, listed, "# ///\n"])
    return shebang[0] + header + body[shebang.end() :] if shebang else header + body


def script_text(path: Path) -> str:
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


def _imports(node: ast.AST, skip_guarded: bool) -> frozenset[str]:
    if isinstance(node, ast.Import):
        return frozenset(alias.name for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        if node.level or not node.module:
            return frozenset()
        return frozenset({node.module, *(f"{node.module}.{alias.name}" for alias in node.names)})
    if isinstance(node, ast.expr):
        return frozenset()
    children = list(ast.iter_child_nodes(node))
    if skip_guarded and isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(each.type) for each in node.handlers if each.type)
        if "ImportError" in caught or "ModuleNotFoundError" in caught:
            children = [child for child in children if child not in node.body]
    return frozenset().union(*(_imports(child, skip_guarded) for child in children))


def _is_pytest(tree: ast.Module, strings: set[str]) -> bool:
    """Whether it holds tests that plain `python` would not run, and so would pass unseen."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    tests = {node.name for node in functions if node.name.startswith("test")}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and any(
            isinstance(each, ast.FunctionDef) and each.name.startswith("test") for each in node.body
        ):
            bases = " ".join(map(ast.unparse, node.bases))
            if node.name.startswith("Test") or "TestCase" in bases:
                tests.add(node.name)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return bool(tests) and not tests & used and ("__main__" not in strings or "pytest" in used)
