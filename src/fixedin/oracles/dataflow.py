"""Whether a failure comes from something that a step asked for in vain, by reading its source.

Code looks for many variables and programs that it can do without. Such a search counts only if
its result reaches the statement that failed.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from fixedin.needs import NeedKind, UnmetNeed
from fixedin.oracles.tracebacks import Frame, Raised
from fixedin.syntax import PARSE_ERRORS, parse_quietly

_RETURNS_NONE = {"getenv", "get", "which", "find_library", "find_executable"}
_RUNS_A_SHELL = {"system", "popen", "Popen", "run", "call", "getoutput", "getstatusoutput"}
_EXITS = {"exit", "_exit", "quit"}
_NOT_READING = {"isatty", "fileno", "encoding", "closed", "reconfigure"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Lookup:
    """A search that found nothing, and the line that made it."""

    need: UnmetNeed
    file: str
    line: int


class _Code:
    """One parsed file. A file that cannot be parsed is taken as empty."""

    def __init__(self, text: str) -> None:
        try:
            self.nodes = list(ast.walk(parse_quietly(text)))
        except PARSE_ERRORS:
            self.nodes = []
        self.parents = {part: node for node in self.nodes for part in ast.iter_child_nodes(node)}
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]

    def statement(self, line: int) -> ast.stmt | None:
        around = [node for node in self.nodes if isinstance(node, ast.stmt) and _spans(node, line)]
        return around[-1] if around else None

    def scope(self, node: ast.AST | None) -> ast.AST | None:
        """The function that it is in."""
        while node and not isinstance(node, _FUNCTIONS):
            node = self.parents.get(node)
        return node

    def guard(self, statement: ast.stmt) -> tuple[ast.expr, bool] | None:
        """For a statement that ends the run on purpose: its condition, and the value for that."""
        if isinstance(statement, ast.Assert):
            return statement.test, False
        branch = self.parents.get(statement)
        if isinstance(branch, ast.If) and (isinstance(statement, ast.Raise) or _exits(statement)):
            return branch.test, statement in branch.body
        return None


_parsed = lru_cache(maxsize=16)(_Code)  # a search meets the same files in every run


class _Values:
    """Expressions whose value comes from an unmet need, and the names that hold such values."""

    def __init__(self) -> None:
        self.nodes: dict[ast.AST, UnmetNeed] = {}
        self.names: dict[tuple[object, str], UnmetNeed] = {}

    def of(self, code: _Code, node: ast.AST) -> UnmetNeed | None:
        if isinstance(node, ast.NamedExpr):
            node = node.value
        if isinstance(node, ast.Name | ast.Attribute) and node not in self.nodes:
            return self.names.get(self._key(code, node)) or self.names.get((code, _word(node)))
        return self.nodes.get(node)

    def within(self, code: _Code, node: ast.AST) -> list[UnmetNeed]:
        return [need for part in _expressions(node) if (need := self.of(code, part))]

    def assign(self, code: _Code, target: ast.AST, need: UnmetNeed | None) -> None:
        if need:
            self.names[self._key(code, target)] = need
        else:
            self.names.pop(self._key(code, target), None)

    def _key(self, code: _Code, node: ast.AST) -> tuple[object, str]:
        if _word(node).isupper():  # other modules import a constant
            return None, _word(node)
        scope = None if isinstance(node, ast.Attribute) else code.scope(node)
        return scope or code, _word(node)


class Dataflow:
    def __init__(self, lookups: Sequence[Lookup], read: Callable[[str], str]) -> None:
        """`read` gives the text of a file in the container."""
        self._lookups = lookups
        self._read = read
        self._files: dict[str, _Code] = {}

    def behind(self, error: Raised, shell_lacks: Sequence[str]) -> list[UnmetNeed]:
        """`shell_lacks` are the programs that a shell said it could not find."""
        frames = [frame for frame in error.frames if not frame.is_standard]
        if not error.frames:
            return self._behind_an_exit()
        if not frames:
            return []
        return self._from_none(error, frames) or self._from_nothing_read(error, frames, shell_lacks)

    def _code(self, file: str) -> _Code:
        if file not in self._files:
            self._files[file] = _parsed(self._read(file))
        return self._files[file]

    def _from_none(self, error: Raised, frames: list[Frame]) -> list[UnmetNeed]:
        nones = self._nones(frames)
        if not nones.nodes:
            return []
        for caller, callee in pairwise(frames):
            self._pass_arguments(nones, caller, callee)
        code = self._code(frames[-1].file)
        statement = code.statement(frames[-1].line)
        if statement is None:
            return []
        if stopped := _stopped_by(nones, code, statement):
            return stopped
        uses = _operands(statement, error.headline)
        return [need for node in uses if (need := nones.of(code, node))]

    def _behind_an_exit(self) -> list[UnmetNeed]:
        """`sys.exit` leaves no traceback, so the exit is looked for beside the last lookup."""
        if not self._lookups:
            return []
        last = self._lookups[-1]
        code, nones = self._code(last.file), self._nones([Frame(last.file, sys.maxsize, "", "")])
        lookup = code.statement(last.line)
        block = code.parents.get(lookup) if lookup else None
        for node in code.nodes:
            if isinstance(node, ast.stmt) and _exits(node) and node.lineno >= last.line:
                is_reached = code.parents.get(code.parents[node]) is block
                if is_reached and (stopped := _stopped_by(nones, code, node)):
                    return stopped
        return []

    def _nones(self, frames: list[Frame]) -> _Values:
        nones = _Values()
        last_lines = {frame.file: frame.line for frame in frames}
        lookups = [one for one in self._lookups if one.file in last_lines or _is_own(one.file)]
        for lookup in lookups:
            code = self._code(lookup.file)
            for node in code.nodes:
                if isinstance(node, ast.expr) and _is_the_lookup(node, lookup):
                    nones.nodes[node] = lookup.need
        for file in dict.fromkeys(lookup.file for lookup in lookups):
            code = self._code(file)
            failing = code.scope(code.statement(last_lines.get(file, 0)))
            for target, value in _assignments(code):
                is_too_late = value.lineno > last_lines.get(file, value.lineno)
                if not (is_too_late and code.scope(value) is failing):
                    last = value.values[-1] if isinstance(value, ast.BoolOp) else value
                    nones.assign(code, target, nones.of(code, last))
        return nones

    def _pass_arguments(self, nones: _Values, caller: Frame, callee: Frame) -> None:
        code, called = self._code(caller.file), self._code(callee.file)
        function = called.scope(called.statement(callee.line))
        if not isinstance(function, _FUNCTIONS):
            return
        parameters = [one.arg for one in (*function.args.posonlyargs, *function.args.args)]
        parameters = [name for name in parameters if name not in ("self", "cls")]
        for call in code.calls:
            is_it = _word(call.func) == function.name or function.name.startswith("__")
            if is_it and _spans(call, caller.line):
                given = dict(zip(parameters, call.args, strict=False))
                given |= {one.arg: one.value for one in call.keywords if one.arg}
                for name, value in given.items():
                    if need := nones.of(code, value):
                        nones.names[function, name] = need

    def _from_nothing_read(
        self, error: Raised, frames: list[Frame], shell_lacks: Sequence[str]
    ) -> list[UnmetNeed]:
        """Empty input, or a command that never ran, spoils all that is computed from it."""
        for frame in frames:
            may_read_input = _is_own(frame.file) or frame is frames[-1]
            if not may_read_input and not shell_lacks:
                continue
            code, spoiled = self._code(frame.file), _Values()
            if may_read_input:
                spoiled.nodes |= dict.fromkeys(_reads_of_input(code), UnmetNeed(NeedKind.INPUT))
            for call, program, words in _commands(code, shell_lacks):
                spoiled.nodes[call] = UnmetNeed(NeedKind.PROGRAM, program)
                if any(f"'{word}'" in error.headline for word in words if "." in word):
                    return [spoiled.nodes[call]]  # the file that it was to make
            statement = code.statement(frame.line)
            if statement is None or not spoiled.nodes:
                continue
            for target, value in _assignments(code):
                has_default = isinstance(value, ast.BoolOp | ast.IfExp)
                needs = [] if has_default else spoiled.within(code, value)
                if value.lineno <= frame.line:
                    spoiled.assign(code, target, needs[0] if needs else None)
            guard = code.guard(statement)
            if needs := spoiled.within(code, guard[0] if guard else statement):
                return needs
        return []


def _stopped_by(nones: _Values, code: _Code, statement: ast.stmt) -> list[UnmetNeed]:
    guard = code.guard(statement)
    if guard and _truth(nones, code, guard[0]) is guard[1]:
        return nones.within(code, guard[0])
    return []


def _truth(nones: _Values, code: _Code, test: ast.expr) -> bool | None:
    """A condition's value, where the lookups alone decide it."""
    if nones.of(code, test):
        return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotIn)
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            inner = _truth(nones, code, operand)
            return None if inner is None else not inner
        case ast.Compare(left, [operator], [ast.Constant(None)]) if nones.of(code, left):
            return isinstance(operator, ast.Is | ast.Eq)
        case ast.BoolOp(operator, values):
            truths = {_truth(nones, code, value) for value in values}
            deciding = isinstance(operator, ast.Or)
            if deciding in truths:
                return deciding
            return None if None in truths else not deciding
    return None


def _operands(statement: ast.stmt, message: str) -> Iterator[ast.AST]:
    """The expressions that could be the None of which an error complains."""
    attribute = re.search(r"'NoneType' object has no attribute '(\w+)'", message)
    is_indexed = "'NoneType' object is not subscriptable" in message
    is_of_none = re.match(r"TypeError: .*\bNone(?:Type)?\b", message)
    for node in _expressions(statement):
        if attribute:
            if isinstance(node, ast.Attribute) and node.attr == attribute[1]:
                yield node.value
        elif is_indexed:
            if isinstance(node, ast.Subscript):
                yield node.value
        elif is_of_none:
            yield node


def _is_the_lookup(node: ast.expr, lookup: Lookup) -> bool:
    """One with a default does not give None."""
    if not _spans(node, lookup.line):
        return False
    match node:
        case ast.Call(function, [name, *others], keywords) if _word(function) in _RETURNS_NONE:
            defaults = [*others, *(one.value for one in keywords)]
            if not all(isinstance(one, ast.Constant) and not one.value for one in defaults):
                return False
        case ast.Compare(name, [ast.In() | ast.NotIn()], [place]) if _word(place) == "environ":
            pass
        case _:
            return False
    return not isinstance(name, ast.Constant) or name.value == lookup.need.name


@lru_cache(maxsize=16)
def _reads_of_input(code: _Code) -> list[ast.AST]:
    reads: list[ast.AST] = []
    for node in code.nodes:
        match node:
            case ast.Attribute(attr="stdin", ctx=ast.Store()) | ast.Constant("stdin" | "sys.stdin"):
                return []  # the code supplies its own
            case ast.Attribute(ast.Name("sys"), "stdin") | ast.Name("stdin"):
                user = code.parents[node]
                is_passed_on = isinstance(user, ast.keyword | ast.Compare)
                is_imported = isinstance(node, ast.Attribute) or _imports_stdin(code)
                if is_imported and not is_passed_on and _word(user) not in _NOT_READING:
                    reads.append(node)
            case ast.Call(ast.Name("open"), [ast.Constant(0 | "/dev/stdin"), *_]):
                reads.append(node)
            case ast.Call(ast.Attribute(ast.Name("fileinput"), "input"), [], []):
                reads.append(node)
    return reads


def _imports_stdin(code: _Code) -> bool:
    return any(isinstance(node, ast.alias) and node.name == "stdin" for node in code.nodes)


def _commands(code: _Code, programs: Sequence[str]) -> Iterator[tuple[ast.Call, str, list[str]]]:
    """Each call that gives one of the programs to a shell, with the words of its command."""
    for call in code.calls:
        if programs and call.args and _word(call.func) in _RUNS_A_SHELL:
            words = re.findall(r"[\w./-]+", ast.unparse(call.args[0]))
            yield from ((call, program, words) for program in programs if program in words)


def _assignments(code: _Code) -> list[tuple[ast.AST, ast.expr]]:
    """Each name that gets a value, in the file's order."""
    pairs: list[tuple[ast.AST, ast.expr]] = []
    for node in code.nodes:
        match node:
            case ast.Assign(targets, value):
                pairs += [(target, value) for target in targets]
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                pairs.append((target, value))
            case ast.For(target, value):
                pairs.append((target, value))
    named = [(name, value) for target, value in pairs for name in getattr(target, "elts", [target])]
    return sorted(named, key=lambda pair: pair[1].lineno)


def _expressions(node: ast.AST) -> Iterator[ast.AST]:
    """Its parts, less the statements of any block that it opens."""
    yield node
    for part in ast.iter_child_nodes(node):
        if not isinstance(part, ast.stmt):
            yield from _expressions(part)


def _exits(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return _word(function) in _EXITS
        case ast.Raise(ast.Call(ast.Name("SystemExit"))):
            return True
    return False


def _word(node: ast.AST) -> str:
    """The last name of `a` or of `a.b`."""
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _spans(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _is_own(file: str) -> bool:
    return file.startswith(("/case/", "/work/"))
