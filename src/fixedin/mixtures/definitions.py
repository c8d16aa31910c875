"""A Python file as its definitions, each of which can be swapped by itself."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from fixedin.syntax import PARSE_ERRORS, parse_quietly

Kind = Literal["function", "class", "assignment", "import", "statement"]
Span = tuple[int, int]  # of lines, from 0, and without the last

POSTPONING = "from __future__ import annotations"


@dataclass(frozen=True)
class Definition:
    name: str  # dotted within its file
    scope: str  # its class, or nothing
    kind: Kind
    spans: tuple[Span, ...]  # several for a property or overloads; for a class, its header
    end: int  # with a class's body
    binds: frozenset[str] = frozenset()
    statement: str = ""  # for an import: the one that binds this name alone

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2].partition(" ")[0]

    @property
    def whole(self) -> tuple[Span, ...]:
        return ((self.spans[0][0], self.end),) if self.kind == "class" else self.spans


@dataclass
class Module:
    lines: list[str]
    definitions: dict[str, Definition] = field(default_factory=dict)
    starts: dict[str, int] = field(default_factory=dict)  # each scope's first free line
    postpones_annotations: bool = False

    def text(self, spans: tuple[Span, ...]) -> str:
        return "".join(line for start, end in spans for line in self.lines[start:end])

    def meaning(self, definition: Definition) -> str:
        return definition.statement or meaning_of(self.text(definition.spans))

    def binder(self, word: str, scope: str = "") -> Definition | None:
        for definition in self.definitions.values():
            if word in definition.binds and definition.scope == scope:
                return definition
        return None


def lines_of(text: str) -> list[str]:
    """Not `splitlines`, which also splits at a form feed, as Python's parser does not."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_module(content: bytes) -> Module | None:
    """None if this Python cannot parse it."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    tree = _parsed(text.removeprefix("\ufeff"))
    if tree is None or re.search(r"\r(?!\n)", text):
        return None
    module = Module(lines_of(text))
    _read_scope(module, tree.body, "", 0)
    return module


def parse_part(text: str) -> ast.Module | None:
    """Parses a definition's lines, which may be indented, or be only a class's header."""
    indent = re.match(r"[ \t]*", text)
    assert indent
    whole = f"if 1:\n{text}" if indent[0] else text
    return _parsed(whole) or _parsed(f"{whole}\n{indent[0]} pass")


@lru_cache(maxsize=4096)
def meaning_of(text: str) -> str:
    """Equal for texts that differ only in layout, comments, docstrings and annotations."""
    tree = parse_part(text)
    if tree is None:
        return text
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = [part for part in node.body if not _does_nothing(part)]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Constant):
            node.kind = None
    return ast.dump(_WithoutAnnotations().visit(tree))


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value or ast.Name("<none>", ast.Load()))


def _parsed(text: str) -> ast.Module | None:
    try:
        return parse_quietly(text)
    except PARSE_ERRORS:
        return None


def _does_nothing(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1


def _read_scope(module: Module, body: list[ast.stmt], scope: str, start: int) -> None:
    module.starts[scope] = _first_line(body[0]) if body else start
    is_preamble = True
    for node in body:
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        is_preamble &= is_future or _does_nothing(node)
        if is_preamble:
            module.starts[scope] = node.end_lineno or node.lineno
        if is_future:
            module.postpones_annotations |= "annotations" in ast.unparse(node)
        elif not _does_nothing(node) and not _is_for_type_checkers(node):
            _read_statement(module, node, scope)


def _is_for_type_checkers(node: ast.stmt) -> bool:
    is_bare_if = isinstance(node, ast.If) and not node.orelse
    return is_bare_if and ast.unparse(getattr(node, "test", node)).endswith("TYPE_CHECKING")


def _read_statement(module: Module, node: ast.stmt, scope: str) -> None:
    start, end = _first_line(node), node.end_lineno or node.lineno

    def add(word: str, kind: Kind, binds: set[str], statement: str = "") -> Definition:
        name = first = f"{scope}.{word}" if scope else word
        earlier = module.definitions.get(name)
        if earlier and earlier.kind == kind == "function":
            made = replace(earlier, spans=(*earlier.spans, (start, end)), end=end)
        else:
            number = 1
            while name in module.definitions:
                number += 1
                name = f"{first} ({number})"
            made = Definition(name, scope, kind, ((start, end),), end, frozenset(binds), statement)
        module.definitions[name] = made
        return made

    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        add(node.name, "function", {node.name})
    elif isinstance(node, ast.ClassDef):
        first = node.body[0]
        if module.lines[first.lineno - 1].encode()[: first.col_offset].strip():  # on one line
            add(node.name, "assignment", {node.name})
            return
        made = add(node.name, "class", {node.name})
        module.definitions[made.name] = replace(made, spans=((start, _first_line(first)),))
        _read_scope(module, node.body, made.name, start)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            alone = ast.unparse(with_aliases(node, [alias]))
            word = bound_by(alias)
            add(alone.replace(".", "/") if word == "*" else word, "import", {word}, alone)
    else:
        binds = _bound_in(node)
        is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and binds
        add(_label(node, binds), "assignment" if is_assignment else "statement", binds)


def with_aliases(node: ast.Import | ast.ImportFrom, aliases: list[ast.alias]) -> ast.stmt:
    if isinstance(node, ast.Import):
        return ast.Import(aliases)
    return ast.ImportFrom(node.module, aliases, node.level)


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _label(node: ast.stmt, binds: set[str]) -> str:
    """Names a statement by what is likeliest to stay the same in another release."""
    if binds:
        return min(binds)
    about: ast.AST = node
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        about = node.value.func
    elif isinstance(node, ast.Assign):
        about = node.targets[0]
    return re.sub(r"\W+", "_", ast.unparse(about).partition("\n")[0])[:40]


def _bound_in(node: ast.stmt) -> set[str]:
    found = set()
    pending: list[ast.AST] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found.add(part.name)
        elif isinstance(part, ast.alias):
            found.add(bound_by(part))
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            found.add(part.id)
        elif not isinstance(part, ast.comprehension | ast.Lambda):
            pending += ast.iter_child_nodes(part)
    return found
