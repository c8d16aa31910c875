"""Commands that search for a cause: bisect, blame."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands

if TYPE_CHECKING:
    from fixedin.commands.blame_release import Culprit


def register(commands: Commands) -> None:
    parser = commands.add(
        "bisect",
        _bisect,
        "find the release that broke a case, the one that fixed it, and the pin",
        "fixedin bisect repro.py onnxruntime --range '>=1.15' --signature 'corner average'",
    )
    options.add_case(parser)
    parser.add_argument("package", metavar="PACKAGE", help="one that a step names, or python")
    parser.add_argument("--range", metavar="SPECIFIER", help="only these releases")
    parser.add_argument("--bad", metavar="VERSION", help="a release known to have the bug")
    parser.add_argument("--all", action="store_true", help="run every release; infer nothing")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write Markdown and JSON here")
    options.add_compare(parser, reference=False)
    options.add_repeat(parser)
    options.add_running(parser)

    parser = commands.add(
        "blame",
        _blame,
        "find which differences between two environments break a case",
        "fixedin blame repro.py --good laptop-freeze.txt --bad server-freeze.txt\n"
        "fixedin blame repro.py --with flask==2.2.3 --good 2023-06-01 --bad today",
    )
    options.add_case(parser, image=False)
    options.add_compare(parser, reference=False)
    formats = "pip freeze, pip list, conda list, collect_env, requirements, a date, or today"
    for name, what in (("good", "works"), ("bad", "fails")):
        parser.add_argument(
            f"--{name}",
            required=True,
            metavar="FILE|DATE",
            help=f"where it {what}: {formats}",
        )
    options.add_running(parser)


def _bisect(arguments: Arguments) -> int:
    from fixedin.commands.bisect import BisectOptions, bisect
    from fixedin.commands.documents import bisect_document
    from fixedin.commands.request import read_request
    from fixedin.reports.bisect_answer import bisect_text

    wanted = BisectOptions(
        arguments.package, arguments.range, arguments.bad, arguments.all, arguments.repeat
    )
    with options.workbench(arguments) as bench:
        changes = options.adjustments(arguments)
        request = read_request(bench.context, arguments.case, changes, arguments.package)
        found = bisect(bench.context, request, wanted, arguments.out)
    options.emit(arguments, bisect_document(found), bisect_text(found))
    return 1 if found.outcome == "not-reproduced" else 0


def _blame(arguments: Arguments) -> int:
    from fixedin.commands.blame import blame
    from fixedin.commands.documents import blame_document
    from fixedin.commands.request import read_request
    from fixedin.reports.terminal import note_lines
    from fixedin.text import one_line

    with options.workbench(arguments) as bench:
        request = read_request(bench.context, arguments.case, options.adjustments(arguments))
        found = blame(bench.context, request, arguments.good, arguments.bad)
    lines = [f"The cause, for this reproducer: {_described(found.causes[0])}"]
    lines += [f"  Also, by itself: {_described(cause)}" for cause in found.causes[1:]]
    lines += [
        f"  Fails with: {one_line(found.reason)}",
        f"  The good environment fails with {'these changes' if found.cause[1:] else 'this change'}"
        f" alone, in {found.runs} runs. Of what the script needs, {len(found.compared)} differ.",
    ]
    if found.is_confirmed:
        lines.append("  The bad environment passes with the cause put back.")
    for culprit in found.cause:
        if culprit.first_bad:
            releases = f"{culprit.change.package} {culprit.last_good} -> {culprit.first_bad}"
            lines.append(f"  Release: {releases}, the last that passes and the first that fails.")
    if found.pins:
        lines.append(f"  Pin: {' '.join(found.pins)}. The bad environment passed with that.")
    lines += note_lines(found.notes)
    options.emit(arguments, blame_document(found), "\n".join(lines))
    return 0


def _described(cause: list[Culprit]) -> str:
    return " together with ".join(
        f"{change.package} {change.first or 'absent'} -> {change.second or 'absent'}"
        for change in (culprit.change for culprit in cause)
    )
