"""The paths that a script names, worked out from its text without running it."""

from __future__ import annotations

import ast
import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import reduce

from fixedin.syntax import last_name, nodes_of, string_of, strings_in

_SAME_PATH = ("str", "abspath", "realpath", "normpath", "fspath", "expanduser")
_SAME_PATH_METHODS = ("resolve", "absolute", "as_posix", "expanduser")
_PATH_CLASSES = ("Path", "PurePath", "PosixPath")
_LISTINGS = {"listdir": "*", "scandir": "*", "iterdir": "*", "walk": "**/*"}
_FILE = "__file__"  # stands for the script's own name


@dataclass(frozen=True)
class Named:
    """A path, with `*` for each part that is known only when the script runs."""

    pattern: str
    anchored: bool = False  # it starts at the script's folder, and not at the working folder
    listed: bool = False  # the script lists what matches

    @property
    def is_wild(self) -> bool:
        return "*" in self.pattern or (self.listed and bool(re.search(r"[?\[]", self.pattern)))

    def join(self, other: Named) -> Named:
        if other.anchored or other.pattern.startswith("/"):
            return other
        return replace(self, pattern=posixpath.join(self.pattern, other.pattern))

    @property
    def parent(self) -> Named:
        return replace(self, pattern=posixpath.normpath(f"{self.pattern}/.."))


_UNKNOWN = Named("*")


@dataclass
class Paths:
    strings: set[str] = field(default_factory=set)  # every one: any may be a file's name
    named: set[Named] = field(default_factory=set)
    import_folders: list[Named] = field(default_factory=list)  # that it adds to sys.path


def find_paths(tree: ast.Module) -> Paths:
    reader = _Reader(tree)
    found = Paths(set(strings_in(tree)))
    found.named = set(filter(_is_plausible, reader.outermost(tree)))
    for node in nodes_of(tree):
        if _changes_sys_path(node):
            found.import_folders += reader.outermost(node)
    return found


def guess_paths(text: str) -> Paths:
    strings = set(re.findall(r"""["']([^"'\n]+)["']""", text))
    return Paths(strings, set(filter(_is_plausible, map(Named, strings))))


def _is_plausible(path: Named) -> bool:
    """Most strings are no paths, and `f"{n}s"` must not match every file that ends in s."""
    if not 0 < len(path.pattern) < 300 or not path.pattern.isprintable():
        return False
    if path.anchored or path.listed or not path.is_wild:
        return True
    return bool(re.match(r"[\w.][^*]*/", path.pattern) or re.search(r"\.\w+$", path.pattern))


def _changes_sys_path(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        changed: ast.AST = node.func
    elif isinstance(node, ast.Assign):
        changed = node.targets[0]
    elif isinstance(node, ast.AugAssign):
        changed = node.target
    else:
        return False
    if last_name(changed) in ("addsitedir", "syspath_prepend"):
        return True
    while isinstance(changed, ast.Attribute | ast.Subscript):
        if isinstance(changed, ast.Attribute) and changed.attr == "path":
            return last_name(changed.value) == "sys"
        changed = changed.value
    return False


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self._assigned: dict[str, ast.expr] = {}
        self._values: dict[str, Named | None] = {_FILE: Named(_FILE, anchored=True)}
        for node in nodes_of(tree):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._assigned.setdefault(node.targets[0].id, node.value)
            elif isinstance(node, ast.AnnAssign) and node.value:
                self._assigned.setdefault(last_name(node.target), node.value)

    def outermost(self, node: ast.AST) -> list[Named]:
        """The whole paths under a node, without the pieces that they are made of."""
        if path := self._value(node):
            return [path]
        if isinstance(node, ast.Dict):  # a key is rarely a path
            children: list[ast.AST] = list(node.values)
        elif isinstance(node, ast.Subscript):
            children = [node.value]
        else:
            children = list(ast.iter_child_nodes(node))
        return [path for child in children for path in self.outermost(child)]

    def _value(self, node: ast.AST) -> Named | None:
        if text := string_of(node):
            return Named(text)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            return self._variable(node.id)
        if isinstance(node, ast.JoinedStr):
            return self._concatenated(node.values)
        if isinstance(node, ast.FormattedValue):
            return self._value(node.value)
        if isinstance(node, ast.BinOp):
            return self._operation(node)
        if isinstance(node, ast.Call):
            return self._call(node)
        return self._ancestor(node)

    def _variable(self, name: str) -> Named | None:
        if name not in self._values and name in self._assigned:
            self._values[name] = None  # while it is worked out, since it may name itself
            self._values[name] = self._value(self._assigned[name])
        return self._values.get(name)

    def _ancestor(self, node: ast.AST) -> Named | None:
        if isinstance(node, ast.Attribute) and node.attr == "parent":
            child = self._value(node.value)
            return child.parent if child else None
        match node:
            case ast.Subscript(ast.Attribute(inner, "parents"), ast.Constant(int(level))):
                path = self._value(inner)
                for _ in range(min(level, 20) + 1):
                    path = path.parent if path else None
                return path
        return None

    def _concatenated(self, nodes: list[ast.expr]) -> Named | None:
        parts = [self._value(node) for node in nodes]
        if not any(parts):
            return None
        known = [part or _UNKNOWN for part in parts]
        pattern = re.sub(r"\*{2,}(?!/)", "*", "".join(part.pattern for part in known))
        return Named(pattern[:300], known[0].anchored)

    def _operation(self, node: ast.BinOp) -> Named | None:
        if isinstance(node.op, ast.Add):
            return self._concatenated([node.left, node.right])
        if isinstance(node.op, ast.Div):
            return self._joined([node.left, node.right])
        if isinstance(node.op, ast.Mod) and (template := self._value(node.left)):
            return replace(template, pattern=re.sub(r"%[\d.]*[a-z]", "*", template.pattern))
        return None

    def _joined(self, nodes: list[ast.expr]) -> Named | None:
        first = self._value(nodes[0]) if nodes else Named(".")
        if first is None:
            return None
        return reduce(Named.join, [self._value(node) or _UNKNOWN for node in nodes[1:]], first)

    def _call(self, node: ast.Call) -> Named | None:
        name = last_name(node)
        if isinstance(node.func, ast.Attribute) and (owner := self._value(node.func.value)):
            return self._method(owner, name, node.args)
        if name in ("getcwd", "cwd"):
            return Named(".")
        if name in _PATH_CLASSES or (node.args and name in (*_SAME_PATH, "join")):
            return self._joined(node.args)
        if name == "dirname" and node.args and (child := self._value(node.args[0])):
            return child.parent
        is_of_os = not isinstance(node.func, ast.Attribute) or last_name(node.func.value) == "os"
        if name in _LISTINGS and is_of_os and (folder := self._joined(node.args[:1])):
            return self._method(folder, name, [])
        is_of_glob = (
            not isinstance(node.func, ast.Attribute) or last_name(node.func.value) == "glob"
        )
        if name in ("glob", "iglob") and is_of_glob and (pattern := self._joined(node.args[:1])):
            return replace(pattern, listed=True)
        return None

    def _method(self, owner: Named, name: str, args: list[ast.expr]) -> Named | None:
        values = [self._value(arg) or _UNKNOWN for arg in args]
        if name in _SAME_PATH_METHODS:
            return owner
        if name == "joinpath":
            return reduce(Named.join, values, owner)
        if name == "format":
            return replace(owner, pattern=re.sub(r"\{[^}]*\}", "*", owner.pattern))
        if name in _LISTINGS:
            return replace(owner.join(Named(_LISTINGS[name])), listed=True)
        if not values:
            return None
        if name == "with_name":
            return owner.parent.join(values[0])
        if name == "with_suffix":
            stem = posixpath.splitext(owner.pattern)[0]
            return replace(owner, pattern=stem + values[0].pattern)
        if name in ("glob", "rglob"):
            below = owner if name == "glob" else owner.join(Named("**"))
            return replace(below.join(values[0]), listed=True)
        return None


def for_script(path: Named, stem: str) -> Named:
    """The path with the script's own name in it."""
    if not path.anchored:
        return path
    pattern = re.sub(rf"{_FILE}$", f"{_FILE}.py", path.pattern)
    return replace(path, pattern=pattern.replace(_FILE, stem))
