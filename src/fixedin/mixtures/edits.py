"""Replacing, adding and removing definitions in one file, and leaving its other lines alone."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from fixedin.mixtures.definitions import (
    POSTPONING,
    Definition,
    Module,
    Span,
    bound_by,
    lines_of,
    parse_part,
    with_aliases,
)


class Edits:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._replaced: dict[Span, str] = {}
        self._inserted: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self._unimported: dict[Span, set[str]] = defaultdict(set)
        self._has_postponed = module.postpones_annotations

    def replace(self, spans: tuple[Span, ...], text: str) -> None:
        first, *others = spans
        self._replaced[first] = _indented(text, self._indent_at(first[0]))
        self._replaced |= dict.fromkeys(others, "")

    def remove(self, definition: Definition) -> None:
        if definition.kind == "import":
            self._unimported[definition.spans[0]] |= definition.binds
            return
        siblings = [
            other for other in self._module.definitions.values() if other.scope == definition.scope
        ]
        is_first_of_class = definition.scope and siblings[0] is definition
        self.replace(definition.whole, "pass\n" if is_first_of_class and not siblings[1:] else "")

    def insert(self, line: int, order: int, text: str, scope: str) -> None:
        """`order` sorts what is inserted at one line."""
        indent = ""
        if scope:
            indent = self._indent_at(self._module.definitions[scope].spans[0][1])
        self._inserted[line].append((order, _indented(text, indent)))

    def postpone_annotations(self) -> None:
        if not self._has_postponed:
            self._has_postponed = True
            self.insert(self._module.starts[""], -1, f"{POSTPONING}\n", "")

    def result(self) -> bytes:
        lines = self._module.lines
        replaced = {span: self._without(span, words) for span, words in self._unimported.items()}
        by_start = {
            start: (end, text) for (start, end), text in (replaced | self._replaced).items()
        }
        newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        parts: list[str] = []
        resume = 0

        def add(text: str) -> None:
            if text and parts and not parts[-1].endswith("\n"):
                parts.append(newline)
            parts.extend(line.rstrip("\r\n") + newline for line in lines_of(text))

        for number in range(len(lines) + 1):
            for _, text in sorted(self._inserted.get(number, [])):
                add(text)
            if number in by_start and number >= resume:
                resume, text = by_start[number]
                add(text)
            elif number >= resume:
                parts += lines[number : number + 1]
        return "".join(parts).encode()

    def _indent_at(self, line: int) -> str:
        return _indent_of(self._module.lines[line])

    def _without(self, span: Span, words: set[str]) -> str:
        """An import statement less some of its names."""
        text = self._module.text((span,))
        tree = parse_part(text)
        assert tree
        node = next(
            node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)
        )
        kept = [alias for alias in node.names if bound_by(alias) not in words]
        if not kept:
            return ""
        own_lines = rf"(?m)^[ \t]+(?:\w+ as )?(?:{'|'.join(map(re.escape, words))}),[ \t]*\r?\n"
        shorter, count = re.subn(own_lines, "", text)
        if count == len(node.names) - len(kept):
            return shorter
        return f"{_indent_of(text)}{ast.unparse(with_aliases(node, kept))}\n"


def _indent_of(text: str) -> str:
    first = text.lstrip("\r\n")
    return first[: len(first) - len(first.lstrip(" \t"))]


def _indented(text: str, indent: str) -> str:
    own = _indent_of(text)
    if own == indent:
        return text
    return "".join(
        indent + line.removeprefix(own) if line.strip() else line for line in lines_of(text)
    )
