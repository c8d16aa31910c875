"""The `why` command: the whole answer, with no package, range or signature given."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.cli.search_commands import status_of
from fixedin.errors import BadInput, FixedinError
from fixedin.request.option_table import WhyKeywords

if TYPE_CHECKING:
    from fixedin.probing.stopping import Searched
    from fixedin.results.why import Why


def register(commands: Commands) -> None:
    parser = commands.add(
        "why",
        _why,
        "find which release broke a model, script or test, which fixed it, and what to pin",
        "fixedin why repro.py --with onnxruntime==1.20.1\n"
        "fixedin why https://github.com/OWNER/REPO/issues/1\n"
        "fixedin why -- pytest -x",
        usage="[options] (CASE | REPORT | -- COMMAND)",
        common="--with --python --signature --bad --max-time --out --json",
    )
    options.add_case(parser, optional=True, or_else="a report's file or address")
    options.add_running(parser, WhyKeywords)


def _why(arguments: Arguments) -> int:
    from fixedin.authoring.asking_why import search_why
    from fixedin.results.folder import output_folder

    output_folder(arguments.out)
    has_lines = not (arguments.baked or arguments.scheduler)
    consent = partial(_ask, is_agreed=arguments.yes)
    with options.workbench(arguments) as bench:
        changes = options.adjustments(arguments)
        searched = search_why(bench.context, changes, vars(arguments), consent, has_lines)
    _tell(arguments, searched)
    found = searched.answer
    if found.outcome == "interrupted":
        return status_of(searched, is_answered=bool(found.breaks or found.fixes))
    return status_of(searched, is_answered=found.outcome != "not-reproduced")


def _ask(what_would_run: str, is_agreed: bool) -> None:
    print(what_would_run, file=sys.stderr)
    if is_agreed:
        return
    if not sys.stdin.isatty():
        raise BadInput("Nothing was run: there is no terminal to ask on. Read it, then add --yes.")
    print("Run it? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise FixedinError("Nothing was run.")


def _tell(arguments: Arguments, searched: Searched[Why]) -> None:
    from fixedin.authoring.asking_why import why_document, write_answer
    from fixedin.reports.why_answer import why_text
    from fixedin.storage.cache import cache_root
    from fixedin.text import shown

    width = options.answer_width(arguments)
    text = why_text(searched.answer, options.wants_colour(arguments), width)
    folder = arguments.out or cache_root() / "answers"
    try:
        path = write_answer(searched, folder, with_json=arguments.out is not None)
        text += f"\nMarkdown for an issue: {shown(path)}"
    except OSError as problem:
        text += f"\nThe Markdown could not be written to {shown(folder)}: {problem.strerror}."
    options.emit(arguments, why_document(searched), text, already_said=searched.answer.notes)
