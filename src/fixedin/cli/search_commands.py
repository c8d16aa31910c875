"""Commands that search for a cause: bisect, blame, explain."""

from __future__ import annotations

from pathlib import Path

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput


def register(commands: Commands) -> None:
    parser = commands.add(
        "bisect",
        _bisect,
        "find the release that broke a case, the one that fixed it, and the pin",
        "fixedin bisect repro.py onnxruntime --range '>=1.15' --signature 'corner average'\n"
        "fixedin bisect numpy -- pytest -x",
    )
    # Were CASE always optional, `CASE --all PACKAGE` would give its word to PACKAGE.
    options.add_case(parser, optional=commands.has_command)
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
        "fixedin blame repro.py --with flask==2.2.3 --good 2023-06-01 --bad today\n"
        "fixedin blame --good v1.2 --bad HEAD -- pytest",
    )
    options.add_case(parser, image=False, optional=True)
    options.add_compare(parser, reference=False)
    formats = "a lock file, pip freeze or the like; a git revision; a date, or today"
    for name, what in (("good", "works"), ("bad", "fails")):
        parser.add_argument(
            f"--{name}",
            required=True,
            metavar="FILE|REVISION|DATE",
            help=f"where it {what}: {formats}",
        )
    options.add_running(parser)

    parser = commands.add(
        "explain",
        _explain,
        "go from a boundary to the changed lines, and to the commit",
        "fixedin explain repro.py sqlalchemy --between 2.0.32 2.0.33\n"
        "fixedin explain repro.py sqlalchemy --range '>=2' --repo auto",
    )
    options.add_case(parser, optional=commands.has_command)
    parser.add_argument("package", metavar="PACKAGE", help="one that a step names")
    parser.add_argument(
        "--between", nargs=2, metavar=("BEFORE", "AFTER"), help="default: each boundary of a bisect"
    )
    parser.add_argument("--range", metavar="SPECIFIER", help="bisect only these releases")
    parser.add_argument("--bad", metavar="VERSION", help="a release known to have the bug")
    parser.add_argument(
        "--repo", metavar="PATH|URL|auto", help="find the commit in this repository"
    )
    parser.add_argument("--build", action="store_true", help="build commits, to test compiled code")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write patches, Markdown and JSON")
    options.add_compare(parser, reference=False)
    options.add_running(parser)


def _explain(arguments: Arguments) -> int:
    from fixedin.commands.explain import ExplainOptions, explain
    from fixedin.commands.request import read_request
    from fixedin.reports.explain_answer import explain_text
    from fixedin.results.explanation import explanation_json

    if arguments.baked or arguments.scheduler:
        raise BadInput("explain: mixes files on this machine. Leave out --baked and --scheduler.")
    wanted = ExplainOptions(
        arguments.package,
        arguments.between,
        arguments.range,
        arguments.bad,
        arguments.repo,
        arguments.build,
    )
    with options.workbench(arguments) as bench:
        changes = options.adjustments(arguments)
        request = read_request(bench.context, arguments.case, changes, arguments.package)
        found = explain(bench.context, request, wanted, arguments.out)
    text = explain_text(found, options.wants_colour(arguments))
    options.emit(arguments, explanation_json(found), text)
    return 0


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
    from fixedin.cli.blame_text import blame_text
    from fixedin.commands.blame import blame
    from fixedin.commands.documents import blame_document
    from fixedin.commands.request import read_request

    with options.workbench(arguments) as bench:
        request = read_request(bench.context, arguments.case, options.adjustments(arguments))
        found = blame(bench.context, request, arguments.good, arguments.bad)
    options.emit(arguments, blame_document(found), blame_text(found))
    return 0
