"""The programs that a report's snippets make, the likeliest to show its bug first."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import TypeGuard

from fixedin import names
from fixedin.authoring.report.passages import ReportParts, Role, Snippet, commands_in
from fixedin.authoring.report.statements import parsed
from fixedin.authoring.report.wording import complains, first_said, stance_of
from fixedin.oracles.report_words import Stance
from fixedin.syntax import PARSE_ERRORS, parse_quietly

_MOST_PROGRAMS = 6
_MOST_SNIPPETS = 40
_MOST_INLINE = 20
_ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "pl": "polars",
    "pa": "pyarrow",
    "pc": "pyarrow.compute",
    "pq": "pyarrow.parquet",
    "xr": "xarray",
    "nx": "networkx",
    "sns": "seaborn",
    "mpl": "matplotlib",
    "plt": "matplotlib.pyplot",
    "tf": "tensorflow",
    "jnp": "jax.numpy",
    "nn": "torch.nn",
    "cv": "cv2",
    "ort": "onnxruntime",
    "ov": "openvino",
    "xgb": "xgboost",
    "lgb": "lightgbm",
    "gpd": "geopandas",
    "dd": "dask.dataframe",
}
_USUAL_IMPORTS = {
    **{alias: f"import {module} as {alias}" for alias, module in _ALIASES.items()},
    **{module: f"import {module}" for module in _ALIASES.values() if "." not in module},
    "display": "display = print",
}
_IMPORTED_WHOLE = ("sympy", "mpmath", "symengine")  # as their own manuals do
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_BUILT_IN = {*dir(builtins), "__file__"}
_INLINE = re.compile(r"`([^`\n]{4,400})`")
_ABOUT_VERSIONS = re.compile(r"(?i)version|show_config|sys_info|platform\.")
_QUOTED_SOURCE = re.compile(r'(?m)^ +File "[^"\n]*", line \d+.*\n +(\S.*)|^-+> *\d+ +(\S.*)')


@dataclass(frozen=True)
class Program:
    code: str
    snippets: tuple[int, ...]  # that it is made of. The last is its own; inline code has none
    added: tuple[str, ...] = ()  # imports
    undefined: tuple[str, ...] = ()
    is_session: bool = False

    @cached_property
    def parse_error(self) -> Exception | None:
        try:
            parse_quietly(self.code)
        except PARSE_ERRORS as error:
            return error
        return None

    @property
    def has_lost_its_indentation(self) -> bool:
        return isinstance(self.parse_error, IndentationError)


@dataclass(frozen=True)
class _Names:
    """Those of a snippet."""

    needed: set[str]  # used, and not defined
    dotted: set[str]  # used before a dot, as a module is
    defined: set[str]
    imports: dict[str, str]  # the statement that gives each name
    does_something: bool = True


def programs_in(parts: ReportParts, packages: Collection[str]) -> list[Program]:
    """`packages` are those that the text names with a version. Code may use them unimported."""
    snippets = parts.snippets[:_MOST_SNIPPETS]
    known = [_names_in(snippet.code) for snippet in snippets]
    blocks = []
    for number, snippet in enumerate(snippets):
        if known[number].does_something and not _only_prints_versions(snippet.code):
            blocks.append(_program(snippet, number, snippets, known, packages))
    blocks.sort(key=partial(_unlikeliness, parts, _quoted_source(parts)))
    inline = []
    for snippet in islice(_inline_snippets(parts), _MOST_INLINE):
        program = _program(snippet, None, snippets, known, packages)
        if not program.undefined and "import " in program.code:
            inline.append(program)
    programs = [*blocks, *inline]
    if len(snippets) > 1 and not any(one.imports for one in known):
        programs.insert(
            0 if blocks and blocks[0].undefined else len(blocks), _joined(snippets, packages)
        )
    elif any(len(program.snippets) > 1 for program in blocks):
        programs.insert(len(blocks), _joined(snippets, packages))
    if snippets and not programs:
        programs = [_program(snippets[0], 0, snippets, known, packages)]
    if programs and programs[0].undefined and "import " not in programs[0].code:
        programs[:0] = _with_a_star_import(programs[0], parts)
    distinct: dict[str, Program] = {}
    for program in programs:
        distinct.setdefault(program.code, program)
    return list(distinct.values())[:_MOST_PROGRAMS]


def stance_on(snippet: Snippet) -> Stance:
    """Code that works with one version and fails with another is the code that fails."""
    if re.search(r"\d\.\d", snippet.lead):
        return Stance.WRONG if complains(snippet.lead) else Stance.UNSAID
    return first_said(stance_of(snippet.lead), stance_of(snippet.heading))


def _program(
    snippet: Snippet,
    number: int | None,
    snippets: Sequence[Snippet],
    known: Sequence[_Names],
    packages: Collection[str],
) -> Program:
    """A snippet may go on from earlier ones, as in a session."""
    own = _names_in(snippet.code) if number is None else known[number]
    needed, dotted = set(own.needed), set(own.dotted)
    has_star = "*" in own.imports
    codes, numbers = [snippet.code], [] if number is None else [number]
    for earlier in reversed(range(len(snippets) if number is None else number)):
        theirs = known[earlier]
        if needed & theirs.defined:
            codes.insert(0, snippets[earlier].code)
            numbers.insert(0, earlier)
            needed = (needed - theirs.defined - theirs.imports.keys()) | theirs.needed
            dotted |= theirs.dotted
            has_star = has_star or "*" in theirs.imports
            continue
        taken = [name for name in theirs.imports if name in needed or (name == "*" and needed)]
        codes[:0] = dict.fromkeys(theirs.imports[name] for name in taken)
        needed -= set(taken)
        has_star = has_star or "*" in taken
    added = {name: _import_of(name, name in dotted, packages) for name in sorted(needed)}
    imports = tuple(filter(None, added.values()))
    undefined = () if has_star else tuple(name for name in added if not added[name])
    code = "\n".join([*imports, *codes]) + "\n"
    own_numbers = () if number is None else tuple(numbers)
    return Program(code, own_numbers, imports, undefined, snippet.is_session)


def _with_a_star_import(program: Program, parts: ReportParts) -> list[Program]:
    """Code with no import may have been typed after `from sympy import *`."""
    prose = " ".join(one.text for one in parts.passages[:_MOST_SNIPPETS] if one.role is Role.PROSE)
    for word in re.findall(r"[a-z]\w+", prose.lower()):
        if word in _IMPORTED_WHOLE:
            added = f"from {word} import *"
            return [replace(program, code=f"{added}\n{program.code}", added=(added,), undefined=())]
    return []


def _joined(snippets: Sequence[Snippet], packages: Collection[str]) -> Program:
    """All of them in turn. One may change what an earlier one made, and define nothing."""
    whole = Snippet("\n".join(snippet.code for snippet in snippets), "", "")
    return replace(_program(whole, None, [], [], packages), snippets=tuple(range(len(snippets))))


def _import_of(name: str, is_dotted: bool, packages: Collection[str]) -> str | None:
    if name in _USUAL_IMPORTS:
        return _USUAL_IMPORTS[name]
    package = names.package_of_module(name)
    is_known = names.is_standard(name) or names.is_well_known(package) or package in packages
    return f"import {name}" if is_dotted and is_known else None


def _names_in(code: str) -> _Names:
    tree = parsed(code)
    if tree is None:
        usual = set(re.findall(r"(?<![\w.])(\w+)\.\w", code)) & _USUAL_IMPORTS.keys()
        return _Names(usual - set(re.findall(r"\b(?:import|as) (\w+)", code)), usual, set(), {})
    used: set[str] = set()
    dotted: set[str] = set()
    defined: set[str] = set()
    imports: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            dotted.add(node.value.id)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            bound = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
            imports |= dict.fromkeys(bound, ast.unparse(node))
        elif isinstance(node, ast.arg):
            defined.add(node.arg)
        elif isinstance(node, _DEFINITIONS | ast.ExceptHandler) and node.name:
            defined.add(node.name)
    is_passive = all(isinstance(node, _DEFINITIONS) and not is_a_test(node) for node in tree.body)
    needed = used - defined - imports.keys() - _BUILT_IN
    return _Names(needed, dotted, defined, imports, does_something=not is_passive)


def has_a_check(code: str) -> bool:
    return re.search(r"(?m)^[ \t]*assert\b|\bassert_\w+\(", code) is not None


def is_a_test(node: ast.stmt) -> TypeGuard[ast.FunctionDef]:
    """Whether it is a test that can be called with no fixture."""
    if not isinstance(node, ast.FunctionDef):
        return False
    return node.name.startswith("test") and not node.args.args and not node.decorator_list


def _only_prints_versions(code: str) -> bool:
    lines = [line for line in code.split("\n") if "(" in line or "__version__" in line]
    return bool(lines) and all(_ABOUT_VERSIONS.search(line) for line in lines)


def _inline_snippets(parts: ReportParts) -> Iterator[Snippet]:
    """A name in backticks, even with brackets, is only spoken of."""
    for passage in parts.passages:
        for span in _INLINE.findall(passage.text) if passage.role is Role.PROSE else ():
            code = next(iter(commands_in(span)), span.strip())
            if re.match(r"import \w|from \S+ import |.*\w\([^)]", code) and parsed(code):
                yield Snippet(code, "", passage.heading)


def _quoted_source(parts: ReportParts) -> set[str]:
    text = "\n".join(passage.text for passage in parts.passages)
    return {plain or marked for plain, marked in _QUOTED_SOURCE.findall(text)}


def _unlikeliness(parts: ReportParts, quoted: set[str], program: Program) -> tuple[int, ...]:
    snippet = parts.snippets[program.snippets[-1]]
    stance = stance_on(snippet)
    lines = set(map(str.strip, snippet.code.split("\n")))
    only_imports = all(re.match(r"(?:import|from) |#|$", line) for line in lines)
    earlier = [parts.snippets[number].code for number in program.snippets[:-1]]
    return (
        any(map(has_a_check, earlier)),  # which is the bug, if it fails
        "import " not in program.code,
        stance is Stance.RIGHT,
        lines.isdisjoint(quoted),
        bool(program.undefined),
        only_imports,
        stance is not Stance.WRONG,
        program.snippets[-1] if stance is Stance.WRONG else -len(program.code),
    )
