"""Commands that search for a cause: bisect, blame, explain, shrink."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput
from fixedin.request.option_table import (
    BisectKeywords,
    BlameKeywords,
    ExplainKeywords,
    ShrinkKeywords,
)

if TYPE_CHECKING:
    from fixedin.probing.stopping import Searched


def register(commands: Commands) -> None:
    parser = commands.add(
        "bisect",
        _bisect,
        "find the release that broke a case, the one that fixed it, and the pin",
        "fixedin bisect repro.py onnxruntime --range '>=1.15' --signature 'corner average'\n"
        "fixedin bisect numpy -- pytest -x",
        usage="[options] (CASE PACKAGE | PACKAGE -- COMMAND)",
        common="--range --with --python --signature --compare --all --json",
    )
    # Were CASE always optional, `CASE --all PACKAGE` would give its word to PACKAGE.
    options.add_case(parser, optional=commands.needs_no_case)
    parser.add_argument(
        "package", metavar="PACKAGE", help="a package that the script uses, or python"
    )
    options.add_running(parser, BisectKeywords)

    parser = commands.add(
        "blame",
        _blame,
        "find which differences between two environments break a case",
        "fixedin blame repro.py --good laptop-freeze.txt --bad server-freeze.txt\n"
        "fixedin blame repro.py --with flask==2.2.3 --good 2023-06-01 --bad today\n"
        "fixedin blame --good v1.2 --bad HEAD -- pytest",
        usage="--good GOOD --bad BAD [options] (CASE | -- COMMAND)",
        common="--good --bad --with --python --signature --json",
    )
    options.add_case(parser, optional=True)
    options.add_running(parser, BlameKeywords)

    parser = commands.add(
        "explain",
        _explain,
        "find the changed lines and the commit behind a break or a fix",
        "fixedin explain repro.py sqlalchemy --between 2.0.32 2.0.33\n"
        "fixedin explain repro.py sqlalchemy --range '>=2' --repo auto",
        usage="[options] (CASE PACKAGE | PACKAGE -- COMMAND)",
        common="--between --range --repo --with --out --json",
    )
    options.add_case(parser, optional=commands.needs_no_case)
    parser.add_argument("package", metavar="PACKAGE", help="a package that the script uses")
    options.add_running(parser, ExplainKeywords)

    parser = commands.add(
        "shrink",
        _shrink,
        "find the few nodes of a model that fail, and the optimizer to blame",
        "fixedin shrink model.onnx --with onnxruntime==1.20.1 --out small",
        usage="[options] CASE",
        common="--with --passing --input --max-time --out --json",
    )
    options.add_case(parser, optional=commands.needs_no_case)
    options.add(parser, ShrinkKeywords)
    options.add_json(parser)


def _shrink(arguments: Arguments) -> int:
    from fixedin.commands.searches import search_shrink, shrink_document
    from fixedin.reports.shrink_answer import shrink_text

    with options.workbench(arguments) as bench:
        searched = search_shrink(bench.context, options.adjustments(arguments), vars(arguments))
    found = searched.answer
    text = shrink_text(found, options.answer_width(arguments))
    options.emit(arguments, shrink_document(searched), text)
    return status_of(searched, is_answered=bool(found.ops or found.fault))


def _explain(arguments: Arguments) -> int:
    from fixedin.commands.searches import search_explain
    from fixedin.reports.explain_answer import explain_text
    from fixedin.results.explanation import explanation_json

    if arguments.baked or arguments.scheduler:
        raise BadInput("explain: mixes files on this machine. Leave out --baked and --scheduler.")
    with options.workbench(arguments) as bench:
        searched = search_explain(bench.context, options.adjustments(arguments), vars(arguments))
    found = searched.answer
    text = (
        explain_text(found, options.wants_colour(arguments))
        or "Stopped before a boundary was found."
    )
    options.emit(arguments, searched.with_counts(explanation_json(found)), text)
    return status_of(searched, is_answered=bool(found.boundaries))


def _bisect(arguments: Arguments) -> int:
    from fixedin.commands.documents import bisect_document
    from fixedin.commands.searches import search_bisect
    from fixedin.reports.bisect_answer import bisect_text

    with options.workbench(arguments) as bench:
        searched = search_bisect(bench.context, options.adjustments(arguments), vars(arguments))
    found = searched.answer
    options.emit(arguments, searched.with_counts(bisect_document(found)), bisect_text(found))
    is_answered = (
        found.outcome != "not-reproduced" if searched.is_complete else bool(found.boundaries)
    )
    return status_of(searched, is_answered)


def _blame(arguments: Arguments) -> int:
    from fixedin.cli.blame_text import blame_text
    from fixedin.commands.documents import blame_document
    from fixedin.commands.searches import search_blame

    with options.workbench(arguments) as bench:
        searched = search_blame(bench.context, options.adjustments(arguments), vars(arguments))
    found = searched.answer
    options.emit(arguments, searched.with_counts(blame_document(found)), blame_text(found))
    return status_of(searched, is_answered=bool(found.causes) or found.is_own_code)


def status_of(searched: Searched[Any], is_answered: bool) -> int:
    """Call it once the answer is printed: after an early stop, the process ends here."""
    from fixedin.probing.stopping import SearchEnd

    status = 0 if is_answered else 1
    if searched.end is SearchEnd.INTERRUPTED:
        raise KeyboardInterrupt
    if searched.end is SearchEnd.OUT_OF_TIME:
        sys.stdout.flush()
        os._exit(status)  # containers are gone; a thread stuck on the network need not end
    return status
