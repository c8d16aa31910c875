"""Whether a file holds tests that only pytest would run, and what pytest reads beside it."""

from __future__ import annotations

import ast
import configparser
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fixedin.lab.tables import Table
from fixedin.syntax import last_name, strings_in
from fixedin.text import read_text

# Each settings file, in pytest's order, and the text that makes it one.
PYTEST_SETTINGS = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_RUNS_TEST_CLASSES = {"main", "run_tests", "TextTestRunner"}
_RUNS_ANYTHING = {"globals", "locals", "vars", "getmembers", "dir"}
_ASYNC_PLUGINS = {"anyio": "anyio", "trio": "pytest-trio", "asyncio": "pytest-asyncio"}

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


@dataclass(frozen=True)
class Tests:
    by_pytest: bool = False  # plain `python` would not run them, and so would pass unseen
    never_run: tuple[str, ...] = ()  # under plain `python`
    async_plugin: str | None = None  # the package that its coroutine tests need
    unmarked_async: bool = False


def find_tests(tree: ast.Module, filename: str) -> Tests:
    statements = list(_top_level(tree.body))
    definitions = {node.name: node for node in statements if isinstance(node, Definition)}
    has_test_name = filename.startswith("test_") or filename.endswith("_test.py")
    tests = _defined_tests(tree, definitions)
    reached = _reached(
        [node for node in statements if not isinstance(node, Definition)], definitions
    )
    reached_names = {node.id for node in reached if isinstance(node, ast.Name)}
    calls = [node for node in reached if isinstance(node, ast.Call)]
    called = {last_name(call) for call in calls} - set(definitions)
    run = tests & reached_names
    if called & _RUNS_TEST_CLASSES:
        run |= {name for name in tests if isinstance(definitions[name], ast.ClassDef)}
    if called & _RUNS_ANYTHING:
        run = tests
    if any(ast.unparse(call.func) == "pytest.main" for call in calls):
        by_pytest = bool(tests)
    elif not tests:
        by_pytest = has_test_name and _borrows_tests(tree, statements)
    elif not run:
        uses_pytest = "pytest" in _names_used(tree)
        by_pytest = has_test_name or uses_pytest or not _has_a_main_program(tree)
    else:
        are_helpers = any(_takes_arguments(definitions[name]) for name in run)
        by_pytest = has_test_name and run != tests and not are_helpers
    plugin, unmarked = _async_plugin(tree, [definitions[name] for name in sorted(tests)])
    return Tests(by_pytest, tuple(sorted(tests - run)), plugin, unmarked)


def guess_tests(text: str) -> Tests:
    defines = re.search(
        r"(?m)^(?:async )?def test_|^class Test\w*\b.*\n(?:\s.*\n)*?\s+def test", text
    )
    return Tests(by_pytest=bool(defines) and "__main__" not in text)


def settings_file(folders: Sequence[Path]) -> Path | None:
    """The first file in these folders that pytest would take its settings from."""
    for folder in folders:
        for name, mark in PYTEST_SETTINGS.items():
            path = folder / name
            if path.is_file() and mark in read_text(path):
                return path
    return None


def python_path(settings: Path) -> list[str]:
    """The folders that the settings add to `sys.path`."""
    if settings.suffix == ".toml":
        table = Table.load(settings)
        own = table.table("tool").table("pytest").values or table.table("pytest").values
        value = own.get("ini_options", own).get("pythonpath", [])
        return value.split() if isinstance(value, str) else list(map(str, value))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(settings))
    except configparser.Error:
        return []  # pytest will say what is wrong
    section = "tool:pytest" if settings.suffix == ".cfg" else "pytest"
    return parser.get(section, "pythonpath", fallback="").split()


def _top_level(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The module's statements, with those under an `if`, `try` or `with` among them."""
    for node in body:
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With | ast.For):
            yield from _top_level(list(ast.iter_child_nodes(node)))
        else:
            yield node


def _names_used(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _is_test(node: ast.AST) -> bool:
    if not isinstance(node, Function) or not node.name.startswith("test"):
        return False
    return "fixture" not in map(last_name, node.decorator_list)


def _defined_tests(tree: ast.Module, definitions: dict[str, Definition]) -> set[str]:
    used = _names_used(tree)
    tests = {name for name, node in definitions.items() if _is_test(node)}
    with_methods: set[str] = set()
    test_cases: set[str] = set()
    for name, node in definitions.items():
        if not isinstance(node, ast.ClassDef):
            continue
        bases = set(map(last_name, node.bases))
        if bases & with_methods or any(map(_is_test, ast.walk(node))):
            with_methods.add(name)
        if bases & test_cases or any("Test" in base for base in bases - set(definitions)):
            test_cases.add(name)
        # `class TestModel(nn.Module)` is no test, but the script then uses it.
        may_inherit_tests = bool(bases - {"object"}) and name not in used
        is_collected = name.startswith("Test") or name in test_cases
        if is_collected and (name in with_methods or may_inherit_tests):
            tests.add(name)
    return tests


def _borrows_tests(tree: ast.Module, statements: list[ast.AST]) -> bool:
    """Whether it imports or assigns tests, and does nothing with them."""
    bound = set()
    for node in statements:
        if isinstance(node, ast.ImportFrom):
            bound |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.Assign):
            bound |= set(map(last_name, node.targets))
        elif isinstance(node, ast.Assert | ast.Expr) and not isinstance(
            getattr(node, "value", None), ast.Constant
        ):
            return False
    return any(re.match(r"test_|Test[A-Z]|\*", name) for name in bound - _names_used(tree))


def _reached(program: list[ast.AST], definitions: dict[str, Definition]) -> list[ast.AST]:
    """The nodes that plain `python` may come to, through any definition that they name."""
    reached: list[ast.AST] = []
    pending = list(program)
    unvisited = dict(definitions)
    while pending:
        for node in ast.walk(pending.pop()):
            reached.append(node)
            if isinstance(node, ast.Name) and node.id in unvisited:
                pending.append(unvisited.pop(node.id))
    return reached


def _has_a_main_program(tree: ast.Module) -> bool:
    for node in tree.body:
        if isinstance(node, ast.If) and "__main__" in strings_in(node.test):
            for statement in node.body:
                prints = isinstance(statement, ast.Expr) and last_name(statement.value) == "print"
                if not prints and not isinstance(statement, ast.Pass):
                    return True
    return False


def _takes_arguments(node: Definition) -> bool:
    return isinstance(node, Function) and len(node.args.args) > len(node.args.defaults)


def _async_plugin(tree: ast.Module, tests: list[Definition]) -> tuple[str | None, bool]:
    """The plugin for its coroutine tests, and whether it must be told to take unmarked ones."""
    source = "\n".join(map(ast.unparse, tests))
    if "async def test" not in source or "IsolatedAsyncioTestCase" in ast.unparse(tree):
        return None, False
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    marks = {node.attr for node in attributes if last_name(node.value) == "mark"}
    for mark, plugin in _ASYNC_PLUGINS.items():
        if mark in marks:
            return plugin, False
    return _ASYNC_PLUGINS["asyncio"], True
