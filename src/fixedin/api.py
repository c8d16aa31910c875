"""The Python API. Each function returns the document that its command prints with `--json`."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import partial, wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, ParamSpec, Unpack, get_type_hints

from fixedin.authoring import inspection
from fixedin.authoring.asking_why import search_why, why_document, write_answer
from fixedin.authoring.operator_export import export_regression, exported_json
from fixedin.commands import run as run_command
from fixedin.commands.documents import (
    bisect_document,
    blame_document,
    matrix_document,
    plan_document,
)
from fixedin.commands.matrix.choice import OneCase, answer_matrix
from fixedin.commands.matrix.command import MatrixForecast, MatrixOptions
from fixedin.commands.operators import command as operators_command
from fixedin.commands.searches import (
    search_bisect,
    search_blame,
    search_explain,
    search_shrink,
    shrink_document,
)
from fixedin.commands.upgrade import command as upgrade_command
from fixedin.envelope import enveloped
from fixedin.errors import BadInput
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.probing.stopping import Searched, SearchEnd
from fixedin.request import option_table as table
from fixedin.request.adjustments import Adjustments
from fixedin.request.model_case import model_meant
from fixedin.request.options import as_strings, filled, flags_given, options_of
from fixedin.results.explanation import explanation_json
from fixedin.results.folder import output_folder
from fixedin.results.operators_answer import operators_json
from fixedin.results.run_json import run_json
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench

P = ParamSpec("P")
Document = dict[str, Any]

# The order of the keywords is public. Those that no function lists come last.
_LATER_KEYWORDS = (
    "as_of compare rtol atol factor reference command project extras groups requirements env hf"
    " files"
)


def _takes(group: Any, order: str) -> Callable[[Callable[P, Document]], Callable[P, Document]]:
    """Gives a function the group's keywords, and calls it with a value for each of them."""
    options = options_of(group)
    types = get_type_hints(group)
    keywords = []
    for name in dict.fromkeys([*order.split(), *_LATER_KEYWORDS.split(), *options]):
        if name in options:
            default = Parameter.empty if name in group.__required_keys__ else options[name].default
            keywords.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=types[name])
            )

    def decorate(function: Callable[..., Document]) -> Callable[..., Document]:
        *positional, _ = signature(function).parameters.values()
        public = signature(function).replace(parameters=[*positional, *keywords])

        @wraps(function)
        def call(*arguments: object, **given: object) -> Document:
            try:
                bound = public.bind(*arguments, **given)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            bound.apply_defaults()
            for name, option in options.items():
                if option.convert and bound.arguments[name] is not None:
                    bound.arguments[name] = option.convert(bound.arguments[name])
            return function(**bound.arguments)

        call.__signature__ = public  # type: ignore[attr-defined]
        return call

    return decorate


@_takes(
    table.RunKeywords,
    "lab workaround image requires python signature timeout repeat engine rerun bad_output torch",
)
def run(case: str | Path | None = None, **given: Unpack[table.RunKeywords]) -> Document:
    """One verdict, as `fixedin run`. `requires` is its `--with`."""
    changes = filled(Adjustments, given)
    with _workbench(given) as bench:
        result, _ = run_command.run(bench.context, case, changes, given["repeat"])
    return _plain(bench, run_json(result))


@_takes(
    table.MatrixKeywords,
    "lab cases images check out repeat engine jobs rerun all plan torch case sweep workaround"
    " requires python signature bad_output timeout",
)
def matrix(**given: Unpack[table.MatrixKeywords]) -> Document:
    """The lab's cells that the globs choose, or `case` over `sweep`, as `fixedin matrix`."""
    case = model_meant(given["case"], as_strings(given["hf"]))
    if case is None and flags_given(table.OneCaseOptions, given):
        raise BadInput("matrix(): `sweep`, and what changes a case, need `case`.")
    if case is not None and flags_given(table.WholeLabOptions, given):
        raise BadInput("matrix(): `cases`, `images`, `check` and `all` are for a lab, not `case`.")
    wanted = filled(MatrixOptions, given, out=_folder(given["out"]))
    one = (
        None
        if case is None
        else filled(OneCase, given, case=case, changes=filled(Adjustments, given))
    )
    with _workbench(given) as bench:
        done = answer_matrix(bench.context, wanted, one)
    if isinstance(done, MatrixForecast):
        return _plain(bench, plan_document(done))
    return _plain(bench, matrix_document(done))


@_takes(
    table.BisectKeywords,
    "lab range bad all out workaround image requires python signature timeout repeat engine jobs"
    " rerun bad_output torch",
)
def bisect(
    case: str | Path | None, package: str, **given: Unpack[table.BisectKeywords]
) -> Document:
    """The boundaries and the pin, as `fixedin bisect`."""
    with _workbench(given) as bench:
        values = {**given, "case": case, "package": package}
        searched = search_bisect(bench.context, filled(Adjustments, given), values)
    return _of_a_search(bench, searched, bisect_document(searched.answer))


@_takes(
    table.BlameKeywords,
    "good bad lab workaround requires python signature bad_output timeout engine jobs rerun torch",
)
def blame(case: str | Path | None = None, **given: Unpack[table.BlameKeywords]) -> Document:
    """The cause, its release and the pins, as `fixedin blame`."""
    with _workbench(given) as bench:
        searched = search_blame(bench.context, filled(Adjustments, given), {**given, "case": case})
    return _of_a_search(bench, searched, blame_document(searched.answer))


@_takes(
    table.ExplainKeywords,
    "lab range bad between repo build out workaround image requires python signature timeout"
    " engine jobs rerun bad_output torch",
)
def explain(
    case: str | Path | None, package: str, **given: Unpack[table.ExplainKeywords]
) -> Document:
    """The lines and the commit of each boundary, as `fixedin explain`."""
    with _workbench(given) as bench:
        values = {**given, "case": case, "package": package}
        searched = search_explain(bench.context, filled(Adjustments, given), values)
    return _of_a_search(bench, searched, explanation_json(searched.answer))


@_takes(
    table.WhyKeywords,
    "bad yes repo build out lab engine jobs rerun torch workaround requires python signature"
    " bad_output timeout",
)
def why(case: str | Path | None = None, **given: Unpack[table.WhyKeywords]) -> Document:
    """What broke it, what fixed it and the pin, as `fixedin why`. A report needs `yes`."""
    changes = filled(Adjustments, given)
    consent = partial(_consent, yes=given["yes"])
    out = _folder(given["out"])
    output_folder(out)
    with _workbench(given) as bench:
        searched = search_why(bench.context, changes, {**given, "case": case}, consent)
        if out is not None:
            write_answer(searched, out, with_json=True)
    return _of_a_search(bench, searched, why_document(searched))


@_takes(table.ShrinkKeywords, "requires passing model out")
def shrink(case: str | Path | None = None, **given: Unpack[table.ShrinkKeywords]) -> Document:
    """The few nodes of a model that fail, and the optimizer, as `fixedin shrink`."""
    with _workbench(given) as bench:
        searched = search_shrink(bench.context, filled(Adjustments, given), {**given, "case": case})
    return _of_a_search(bench, searched, shrink_document(searched))


@_takes(table.UpgradeKeywords, "packages command project write")
def upgrade(case: str | Path | None = None, **given: Unpack[table.UpgradeKeywords]) -> Document:
    """The newest versions that pass, and what holds the rest back, as `fixedin upgrade`."""
    wanted = filled(upgrade_command.UpgradeOptions, given, case=case)
    with _workbench(given) as bench:
        searched = upgrade_command.upgrade(bench.context, filled(Adjustments, given), wanted)
    return _of_a_search(bench, searched, upgrade_command.upgrade_document(searched))


@_takes(table.OperatorsKeywords, "sweep op out check export")
def operators(**given: Unpack[table.OperatorsKeywords]) -> Document:
    """The regressions and totals of ONNX's operator tests, as `fixedin operators`."""
    wanted = filled(operators_command.OperatorsOptions, given, out=_folder(given["out"]))
    with _workbench(given) as bench:
        if given["export"] is not None:
            done = export_regression(bench.context, given["export"], wanted)
            return _plain(bench, exported_json(done))
        return _plain(bench, operators_json(operators_command.operators(bench.context, wanted)))


@_takes(table.InspectKeywords, "python")
def inspect(file: str | Path | None = None, **given: Unpack[table.InspectKeywords]) -> Document:
    """What the lab reads in a file, as `fixedin inspect`."""
    with _workbench(given) as bench:
        return _plain(bench, inspection.inspect(bench.context, file, filled(Adjustments, given)))


def _consent(what_would_run: str, yes: bool) -> None:
    if not yes:
        raise BadInput(f"{what_would_run}\nNothing was run. Read it, then pass yes=True.")


def _folder(out: str | Path | None) -> Path | None:
    return None if out is None else Path(out)


def _workbench(given: Mapping[str, Any]) -> Workbench:
    return Workbench(Lab.at(given.get("lab")), filled(Options, given), Monitor())


def _of_a_search(
    bench: Workbench, searched: Searched[Any], document: Mapping[str, object]
) -> Document:
    if searched.end is SearchEnd.INTERRUPTED:
        raise KeyboardInterrupt  # a program stops at Ctrl-C, as it would anywhere else
    return _plain(bench, searched.with_counts(document))


def _plain(bench: Workbench, document: Mapping[str, object]) -> Document:
    """Lists for tuples, and nothing shared with the lab's own objects."""
    return dict(json.loads(json.dumps(enveloped(document, bench.monitor.warnings))))
