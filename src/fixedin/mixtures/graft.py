"""One release with some definitions of another, and the imports and helpers that they need."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from fixedin.mixtures.definitions import Definition, Module, parse_part
from fixedin.mixtures.edits import Edits
from fixedin.mixtures.trees import Tree, is_binary
from fixedin.syntax import parse_quietly

Place = tuple[str, str]  # a file of the base, and the donor's counterpart


class Graft:
    def __init__(
        self, base: Tree, donor: Tree, helpers: Mapping[str, Sequence[tuple[Place, str]]]
    ) -> None:
        """`helpers` are methods that only the donor has, by their last name."""
        self._base = base
        self._donor = donor
        self._helpers = helpers
        self._edits: dict[str, Edits] = {}
        self._whole: dict[str, str | None] = {}  # a file: the donor's that replaces it, if any
        self._taken: set[tuple[str, str]] = set()

    def edited(self) -> dict[str, bytes]:
        return {
            file: edits.result() for file, edits in self._edits.items() if file not in self._whole
        }

    def copied(self) -> dict[str, str | None]:
        return dict(self._whole)

    @property
    def size(self) -> int:
        """How many definitions and files it took, with those that others needed."""
        return len(self._taken) + len(set(filter(None, self._whole.values())))

    def take_file(self, own: str | None, other: str | None) -> None:
        if own and other and not is_binary(other):
            self._whole[own] = other
            return
        if own:
            self._whole[own] = None
        if other:
            self._whole[other] = other
        if other and is_binary(other):  # with the libraries that its wheel bundles
            for file in self._donor.files:
                is_library = is_binary(file) and file.rpartition("/")[2].startswith("lib")
                if is_library and file not in self._base.files:
                    self._whole[file] = file

    def take(
        self, place: Place, name: str, text: str | None = None, by_line: int | None = None
    ) -> None:
        """`text` stands for the donor's. A new definition goes no later than `by_line`."""
        base, donor = self._base.module(place[0]), self._donor.module(place[1])
        if base is None or donor is None or (place[0], name) in self._taken:
            return
        self._taken.add((place[0], name))
        edits = self._edits.setdefault(place[0], Edits(base))
        old, new = base.definitions.get(name), donor.definitions.get(name)
        if new is None:
            if old:
                edits.remove(old)
            return
        if new.scope not in base.starts:
            self.take(place, new.scope, by_line=by_line)
            return
        is_same_kind = old is not None and old.kind == new.kind
        if text is None:
            text = (
                f"{new.statement}\n"
                if new.statement
                else donor.text(new.spans if is_same_kind else new.whole)
            )
        if old and old.kind != "import":
            line = old.spans[0][0]
            edits.replace(old.spans if is_same_kind else old.whole, text)
        else:
            line = old.end if old else _free_line(base, donor, new, by_line)
            if old:
                edits.remove(old)
            gap = "\n" if new.kind in ("function", "class") else ""
            edits.insert(line, new.spans[0][0], gap + text, new.scope)
        if new.scope:
            line = base.definitions[new.scope.partition(".")[0]].spans[0][0]
        self._take_needs(place, new, text, line)

    def _take_needs(self, place: Place, taken: Definition, text: str, line: int) -> None:
        base, donor = self._base.module(place[0]), self._donor.module(place[1])
        tree = parse_part(text)
        if tree is None or base is None or donor is None:
            return
        nodes = list(ast.walk(tree))
        annotations = {part for note in _annotations(nodes) for part in ast.walk(note)}
        if donor.postpones_annotations or base.postpones_annotations:
            nodes = [node for node in nodes if node not in annotations]
            if annotations:
                self._edits[place[0]].postpone_annotations()
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        for node in nodes:
            if (
                isinstance(node, ast.Name)
                and isinstance(node.ctx, ast.Load)
                and node.id not in local
            ):
                self._need(place, node.id, by_line=line)
                if taken.scope:
                    self._need(place, node.id, taken.scope)
            elif isinstance(node, ast.Attribute):
                self._need_attribute(place, taken.scope, node)
        self._need_imports(place[1], nodes)

    def _need(self, place: Place, word: str, scope: str = "", by_line: int | None = None) -> None:
        base, donor = self._base.module(place[0]), self._donor.module(place[1])
        is_lacking = base and scope in base.starts and base.binder(word, scope) is None
        if is_lacking and donor and (binder := donor.binder(word, scope)):
            self.take(place, binder.name, by_line=by_line)

    def _need_attribute(self, place: Place, scope: str, node: ast.Attribute) -> None:
        for other_place, name in self._helpers.get(node.attr, ()):
            self.take(other_place, name)
        if not isinstance(node.value, ast.Name):
            return
        donor = self._donor.module(place[1])
        binder = donor.binder(node.value.id) if donor else None
        if node.value.id in ("self", "cls") and scope:
            self._need(place, node.attr, scope)
        elif binder and binder.kind == "class":
            self._need(place, node.attr, binder.name)
        elif binder and binder.statement:
            for module, word in _imported(place[1], parse_quietly(binder.statement).body):
                if file := self._donor.file_of(module / word):
                    self._need((file, file), node.attr)

    def _need_imports(self, importer: str, nodes: Iterable[ast.AST]) -> None:
        for module, word in _imported(importer, nodes):
            for path in (*reversed(module.parents), module, module / word):
                self._need_module(path)
            if word and (file := self._donor.file_of(module)):
                self._need((file, file), word)

    def _need_module(self, path: PurePosixPath) -> None:
        file = self._donor.file_of(path)
        if file is None or file in self._whole or self._base.file_of(path):
            return
        self.take_file(None, file)
        module = self._donor.module(file)
        if module and (tree := parse_part("".join(module.lines))):
            self._need_imports(file, ast.walk(tree))


def _free_line(base: Module, donor: Module, new: Definition, by_line: int | None) -> int:
    """After the nearest definition that comes before it in the donor, and that the base has."""
    line = base.starts[new.scope]
    for sibling in donor.definitions.values():
        if sibling is new:
            break
        if sibling.scope == new.scope and sibling.name in base.definitions:
            line = base.definitions[sibling.name].end
    return line if by_line is None or new.scope else min(line, by_line)


def _annotations(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        if note := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield note


def _imported(importer: str, nodes: Iterable[ast.AST]) -> Iterator[tuple[PurePosixPath, str]]:
    """Each imported module as a path, with the name that is taken from it, if any."""
    folders = PurePosixPath(importer).parents
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((PurePosixPath(*alias.name.split(".")), "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(folders):
            start = folders[node.level - 1] if node.level else PurePosixPath()
            module = start.joinpath(*(node.module or "").split("."))
            yield from ((module, alias.name) for alias in node.names)
