"""A report's code as a session would run it: a bare expression prints its value."""

from __future__ import annotations

import ast

from fixedin.authoring.report.programs import Program, is_a_test
from fixedin.authoring.report.statements import parsed
from fixedin.syntax import last_name, nodes_of

_IMPORT = b"from sys import displayhook  # prints a value as a session does"


def as_a_session(program: Program) -> str:
    """Its tests are called too."""
    tree = parsed(program.code)
    if tree is None:
        return program.code
    lines = program.code.encode().split(b"\n")  # the parser counts bytes
    shown = [node for node in tree.body if _is_shown(node, program, tree, lines)]
    for node in reversed(shown):
        assert node.end_lineno and node.end_col_offset
        is_tuple = isinstance(node, ast.Expr) and isinstance(node.value, ast.Tuple)
        first, last = node.lineno - 1, node.end_lineno - 1
        lines[last] = _inserted(lines[last], node.end_col_offset, b"))" if is_tuple else b")")
        opening = b"displayhook((" if is_tuple else b"displayhook("
        lines[first] = _inserted(lines[first], node.col_offset, opening)
    if shown:
        lines.insert(shown[0].lineno - 1, _IMPORT)
    called = {last_name(node) for node in nodes_of(tree) if isinstance(node, ast.Call)}
    tests = [node.name for node in tree.body if is_a_test(node) and node.name not in called]
    return b"\n".join(lines).decode() + "".join(f"{name}()\n" for name in tests)


def _is_shown(node: ast.stmt, program: Program, tree: ast.Module, lines: list[bytes]) -> bool:
    """Where a script prints for itself, a call like `model.fit(x)` is made for its effect."""
    if not isinstance(node, ast.Expr) or last_name(node.value) in ("print", "display"):
        return False
    rest = lines[(node.end_lineno or node.lineno) - 1][node.end_col_offset :].strip()
    if rest == b";":
        return False
    is_asked_for = program.is_session or node is tree.body[-1] or rest.startswith(b"#")
    return is_asked_for or not isinstance(node.value, ast.Call) or "print(" not in program.code


def _inserted(line: bytes, position: int, text: bytes) -> bytes:
    return line[:position] + text + line[position:]
