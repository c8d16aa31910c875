"""Small questions about Python's syntax trees."""

from __future__ import annotations

import ast
import threading
import warnings
from functools import lru_cache

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
# Python 3.11 raises SystemError if two threads parse at once, and warning filters are global.
_ONE_AT_A_TIME = threading.Lock()


def parse_quietly(text: str) -> ast.Module:
    """The code is the user's, so its warnings are not shown."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


@lru_cache(maxsize=1)  # several readers go through one tree in turn
def nodes_of(tree: ast.AST) -> list[ast.AST]:
    return list(ast.walk(tree))


def last_name(node: ast.AST) -> str:
    """`join` for `os.path.join`, and for a call of it."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def string_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return None


def strings_in(node: ast.AST) -> list[str]:
    return list(filter(None, map(string_of, nodes_of(node))))
