"""Commands on one cell: run, shell."""

from __future__ import annotations

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import LabError
from fixedin.request import option_table as table


def register(commands: Commands) -> None:
    parser = commands.add(
        "run",
        _run,
        "run a case, a script or a command, and give its verdict",
        "fixedin run repro.py --with onnxruntime==1.19.0 --signature 'corner average'\n"
        "fixedin run -- pytest -x",
        usage="[options] (CASE | -- COMMAND)",
        common="--with --python --signature --repeat --log --json",
    )
    options.add_case(parser, optional=True)
    parser.add_argument("--log", action="store_true", help="show the whole log")
    options.add_running(parser, table.RunKeywords, table.JobsOption)

    parser = commands.add(
        "shell",
        _shell,
        "open a shell in a case's container, with the files of its earlier steps",
        "fixedin shell opencv-reshape-mul --image opencv-4.2",
        usage="[options] CASE",
        common="--with --python --image --step --command",
    )
    options.add_case(parser)
    parser.add_argument("--step", metavar="SCRIPT", help="default: the last step in the image")
    parser.add_argument("-c", "--command", help="run this instead, and exit with its status")
    options.add(
        parser, table.CaseOptions, table.ImageOption, table.RunningOptions, table.JobsOption
    )


def _run(arguments: Arguments) -> int:
    from fixedin.commands.run import run
    from fixedin.outcomes import Verdict
    from fixedin.reports.terminal import run_text
    from fixedin.results.run_json import run_json

    with options.workbench(arguments) as bench:
        changes = options.adjustments(arguments)
        result, comparison = run(bench.context, arguments.case, changes, arguments.repeat)
    options.emit(arguments, run_json(result), run_text(result, arguments.log, comparison))
    return LabError.exit_status if result.verdict is Verdict.ERROR else 0


def _shell(arguments: Arguments) -> int:
    from fixedin.commands.run import open_shell
    from fixedin.request.request import read_request

    with options.workbench(arguments) as bench:
        request = read_request(bench.context, arguments.case, options.adjustments(arguments))
        return open_shell(bench.shell, bench.monitor, request, arguments.step, arguments.command)
