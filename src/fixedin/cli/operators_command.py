"""The command on the ONNX standard's operator tests: operators."""

from __future__ import annotations

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.request.option_table import OperatorsKeywords
from fixedin.request.options import filled


def register(commands: Commands) -> None:
    parser = commands.add(
        "operators",
        _operators,
        "run every ONNX operator's tests on every release, or look one up",
        "fixedin operators --op GatherND\n"
        "fixedin operators --sweep 'openvino>=2026'\n"
        "fixedin operators --export mul_bcast",
    )
    options.add(parser, OperatorsKeywords)
    options.add_json(parser)


def _operators(arguments: Arguments) -> int:
    from fixedin.commands.operators.command import OperatorsOptions, operators
    from fixedin.reports.operators_text import operators_text
    from fixedin.results.operators_answer import operators_json

    if arguments.export is not None:
        return _export(arguments)
    wanted = filled(OperatorsOptions, vars(arguments))
    with options.workbench(arguments) as bench:
        answer = operators(bench.context, wanted)
    text = operators_text(answer, wanted.check, options.answer_width(arguments))
    options.emit(arguments, operators_json(answer), text)
    return 1 if wanted.check and answer.new else 0


def _export(arguments: Arguments) -> int:
    from fixedin.authoring.operator_export import export_regression, exported_json
    from fixedin.commands.operators.command import OperatorsOptions

    wanted = filled(OperatorsOptions, vars(arguments))
    with options.workbench(arguments) as bench:
        done = export_regression(bench.context, arguments.export, wanted)
    lines = [f"Wrote {done.folder}. Its ISSUE.md is the text to post, and says how to run it."]
    lines += [f"  {side.name}: {side.trial.label}" for side in done.sides]
    options.emit(arguments, exported_json(done), "\n".join(lines))
    return 0
