"""The modules that a script imports, and the packages that they most likely mean."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from fixedin import names
from fixedin.syntax import last_name, nodes_of, string_of, strings_in

_IMPORTERS = ("import_module", "__import__", "importorskip", "run_module")
# Folders that many projects share, each with a module of its own inside.
_NAMESPACES = {
    *("google", "google.cloud", "ruamel", "zope", "jaraco", "backports", "sphinxcontrib"),
    *("azure", "azure.ai", "azure.keyvault", "azure.mgmt", "azure.storage"),
}
_GIVING_UP = ("exit", "_exit", "quit", "skip", "fail")


@dataclass
class Imports:
    required: set[str] = field(default_factory=set)  # dotted names
    optional: set[str] = field(default_factory=set)  # the script goes on without them
    relative: set[tuple[int, str]] = field(default_factory=set)  # the dots, and the name after
    hinted: set[str] = field(default_factory=set)  # strings that may name a local module
    spawned: set[str] = field(default_factory=set)  # by a new Python, from the working folder
    used: set[str] = field(default_factory=set)  # `module.name`, after `import module`


def find_imports(tree: ast.Module) -> Imports:
    found = Imports()
    guarded = _guarded_nodes(tree)
    has_a_computed_import = False
    for node in nodes_of(tree):
        modules = found.optional if node in guarded else found.required
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = node.module or ""
            dotted = [parent, *(f"{parent}.{alias.name}".lstrip(".") for alias in node.names)]
            if node.level:
                found.relative.update((node.level, name) for name in dotted)
            else:
                modules.update(dotted)
        elif isinstance(node, ast.Call) and last_name(node) in _IMPORTERS and node.args:
            name = string_of(node.args[0])
            if name is None:
                has_a_computed_import = True
            elif last_name(node) == "importorskip":
                modules.add(name)
            elif _is_dotted(name):
                found.hinted.add(name)
        if isinstance(node, ast.Call | ast.Assign):
            found.hinted.update(filter(_is_dotted, _named_in_strings(node)))
        elif isinstance(node, ast.List | ast.Tuple):
            found.spawned.update(filter(_is_dotted, _spawned(node)))
    if has_a_computed_import:  # any string may be its name
        found.hinted.update(filter(_is_dotted, strings_in(tree)))
    found.optional -= found.required
    found.used = _attributes_of_modules(tree)
    return found


def guess_imports(text: str) -> Imports:
    return Imports(set(re.findall(r"(?m)^[ \t]*(?:from|import)\s+(\w[\w.]*)", text)))


def third_party(modules: Iterable[str]) -> list[str]:
    """The packages that these imports most likely mean."""
    return sorted(set(map(names.package_for, by_owner(modules))))


def by_owner(modules: Iterable[str]) -> dict[str, set[str]]:
    """Each module that one project would bring, with the names that are taken from it."""
    owners: dict[str, set[str]] = {}
    for module in modules:
        parts = module.split(".")
        depth = 1
        while depth <= len(parts) and ".".join(parts[:depth]) in _NAMESPACES:
            depth += 1
        owner = ".".join(parts[:depth])
        if depth > len(parts) or names.is_standard(parts[0]):
            continue
        if names.can_name_a_project(owner):
            taken = owners.setdefault(owner, set())
            taken.update(name for name in parts[depth : depth + 1] if name.isidentifier())
    return dict(sorted(owners.items()))


def _attributes_of_modules(tree: ast.Module) -> set[str]:
    modules: dict[str, str] = {}
    attributes = set()
    for node in nodes_of(tree):
        if isinstance(node, ast.Import):
            modules |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.add((node.value.id, node.attr))
    return {
        f"{modules[owner]}.{name}"
        for owner, name in attributes
        if owner in modules and not name.startswith("__")
    }


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _spawned(node: ast.List | ast.Tuple) -> list[str]:
    """Modules that `python -m` or `python -c` would import."""
    modules = []
    for option, value in pairwise(string_of(item) or "" for item in node.elts):
        if option == "-m":
            modules.append(value)
        elif option == "-c":
            modules += re.findall(r"\b(?:from|import)\s+([\w.]+)", value)
    return modules


def _named_in_strings(node: ast.AST) -> list[str]:
    """Modules that `mock.patch` or `pytest_plugins` would import."""
    if isinstance(node, ast.Call) and last_name(node) in ("patch", "setattr") and node.args:
        target = string_of(node.args[0])
        return [target] if target else []
    if isinstance(node, ast.Assign) and last_name(node.targets[0]) == "pytest_plugins":
        return strings_in(node.value)
    return []


def _guarded_nodes(tree: ast.Module) -> set[ast.AST]:
    """All that stands in a `try` which survives an ImportError."""
    bodies: list[ast.stmt] = []
    for node in nodes_of(tree):
        if isinstance(node, ast.Try) and any(map(_survives_import_error, node.handlers)):
            bodies += node.body
    return {inner for statement in bodies for inner in ast.walk(statement)}


def _survives_import_error(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else ""
    if "ImportError" not in caught and "ModuleNotFoundError" not in caught:
        return False
    last = handler.body[-1]
    exits = isinstance(last, ast.Expr) and last_name(last.value) in _GIVING_UP
    return not exits and not isinstance(last, ast.Raise)
