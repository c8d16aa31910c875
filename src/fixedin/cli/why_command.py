"""The `why` command: the whole answer, with no package, range or signature given."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput, FixedinError, Interrupted

if TYPE_CHECKING:
    from fixedin.results.why import Why

_WIDEST = 120


def register(commands: Commands) -> None:
    parser = commands.add(
        "why",
        _why,
        "from a failing script or a report to what broke it, what fixed it, and a pin",
        "fixedin why repro.py --with onnxruntime==1.20.1\n"
        "fixedin why https://github.com/OWNER/REPO/issues/1\n"
        "fixedin why -- pytest -x",
    )
    options.add_case(parser, image=False, optional=True, or_else="a report's file or address")
    parser.add_argument(
        "--bad",
        metavar="FILE|REVISION|DATE",
        help="where it fails: a lock file, pip freeze or the like; a git revision; a date",
    )
    parser.add_argument("--yes", action="store_true", help="run a report's code without asking")
    parser.add_argument("--repo", metavar="PATH|URL|auto", help="find the commit there")
    parser.add_argument("--build", action="store_true", help="build commits, to test compiled code")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the Markdown and JSON here")
    options.add_compare(parser, reference=False)
    options.add_running(parser)


def _why(arguments: Arguments) -> int:
    from fixedin.authoring.asking_why import ask_why
    from fixedin.commands.why import WhyOptions
    from fixedin.results.folder import output_folder
    from fixedin.results.why import Why

    output_folder(arguments.out)
    has_lines = not (arguments.baked or arguments.scheduler)
    wanted = WhyOptions(arguments.bad, arguments.repo, arguments.build, has_lines)
    consent = partial(_ask, is_agreed=arguments.yes)
    found = Why()
    try:
        with options.workbench(arguments) as bench:
            changes = options.adjustments(arguments)
            ask_why(bench.context, arguments.case, changes, wanted, consent, found)
    except (KeyboardInterrupt, Interrupted):
        if found.tried:
            _tell(arguments, found)
        raise
    _tell(arguments, found)
    return 1 if found.outcome == "not-reproduced" else 0


def _ask(what_would_run: str, is_agreed: bool) -> None:
    print(what_would_run, file=sys.stderr)
    if is_agreed:
        return
    if not sys.stdin.isatty():
        raise BadInput("Nothing was run: there is no terminal to ask on. Read it, then add --yes.")
    print("Run it? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise FixedinError("Nothing was run.")


def _tell(arguments: Arguments, found: Why) -> None:
    from fixedin.authoring.asking_why import write_answer
    from fixedin.reports.why_answer import why_markdown, why_text
    from fixedin.results.why import why_json
    from fixedin.storage.cache import cache_root
    from fixedin.text import shown

    width = min(options.terminal_width(arguments) or _WIDEST, _WIDEST)
    text = why_text(found, options.wants_colour(arguments), width)
    folder = arguments.out or cache_root() / "answers"
    try:
        path = write_answer(found, folder, with_json=arguments.out is not None)
        text += f"\nMarkdown for an issue: {shown(path)}"
    except OSError as problem:
        text += f"\nThe Markdown could not be written to {shown(folder)}: {problem.strerror}."
    options.emit(arguments, why_json(found, why_markdown(found)), text)
