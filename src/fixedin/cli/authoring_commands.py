"""Commands on the files that people bring and forward: init, inspect, new, export."""

from __future__ import annotations

from pathlib import Path

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput
from fixedin.request import option_table as table
from fixedin.request.options import flags_given
from fixedin.text import one_line, printable, read_text, shell_word, shown, versions_in_words


def register(commands: Commands) -> None:
    parser = commands.add(
        "init",
        _init,
        "start a lab: a folder that keeps cases and their results",
        "fixedin init my-lab",
    )
    parser.add_argument("folder", nargs="?", metavar="DIR", help="default: here")

    parser = commands.add(
        "inspect",
        _inspect,
        "show what fixedin reads in a file; none of its code is run",
        "fixedin inspect model.onnx\nfixedin inspect uv.lock\n"
        "fixedin inspect requirements.txt --python 3.9",
    )
    parser.add_argument(
        "file",
        type=Path,
        nargs="?" if commands.needs_no_case else None,
        metavar="FILE",
        help="a model, environment file, script, notebook or report",
    )
    options.add(parser, table.InspectKeywords)
    options.add_json(parser)

    parser = commands.add(
        "new",
        _new,
        "start a case from a model, a script, or a bug report's text",
        "fixedin new resize-crash model.onnx --with onnxruntime==1.19.0\n"
        "fixedin new resize-crash repro.py\nfixedin new resize-crash --from-report issue.txt",
    )
    parser.add_argument("case", metavar="NAME")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("script", nargs="?", type=Path, metavar="SCRIPT|MODEL")
    source.add_argument(
        "--from-report",
        type=Path,
        metavar="FILE",
        help="take the code and versions from this report; nothing is run",
    )
    options.add(parser.add_argument_group("for a model"), table.NewModelOptions)
    options.add_json(parser)

    parser = commands.add(
        "export",
        _export,
        "write a reproducer that a maintainer runs without fixedin",
        "fixedin export repro.py --with numpy==1.17.2 --passing numpy==1.17.3 --out for-upstream",
        usage="[options] CASE",
        common="--with --passing --out --json",
    )
    options.add_case(parser, optional=commands.needs_no_case)
    options.add(parser, table.CaseOptions, table.ToleranceOptions, table.ImageOption)
    parser.add_argument(
        "--passing",
        action="append",
        default=[],
        metavar="REQ",
        help="the version that passes (default: from the stored results, or a workaround)",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: CASE-reproducer")
    options.add(parser, table.EngineOptions, table.JobsOption, table.AsOfOption)
    options.add_json(parser)


def _init(arguments: Arguments) -> int:
    from fixedin.authoring.new_lab import start_lab

    folder = arguments.folder or arguments.lab or "."
    written = start_lab(Path(folder))
    print("\n".join(f"wrote {Path(folder, name)}" for name in written) or "This is a lab already.")
    print(f"Next: fixedin matrix{'' if folder == '.' else f' --lab {shell_word(folder)}'}")
    return 0


def _inspect(arguments: Arguments) -> int:
    from fixedin.authoring.inspection import inspect
    from fixedin.authoring.report.draft import candidate_lines
    from fixedin.cli.model_text import model_text_lines
    from fixedin.reports.terminal import note_lines

    with options.workbench(arguments) as bench:
        found = inspect(bench.context, arguments.file, options.adjustments(arguments))
    lines = [f"{arguments.file or arguments.hf[0]}: {found['kind']}"]
    if "model" in found:
        lines += model_text_lines(found["model"])
    else:
        lines.append(f"  Python: {found['python'] or 'not given'}")
    lines += [f"  {name} {pin or '(not pinned)'}" for name, pin in found["packages"].items()]
    if found["missing"]:
        lines.append(f"  Missing: {', '.join(found['missing'])}")
    if found["signature"]:
        lines.append(f"  Signature: {one_line(found['signature'])}")
    if "candidates" in found:
        lines += candidate_lines(found["candidates"])
    if found["code"]:
        lines += ["", printable(found["code"])]
    options.emit(arguments, found, "\n".join([*lines, *note_lines(found["notes"])]))
    return 0


def _new(arguments: Arguments) -> int:
    from fixedin.authoring import new_case
    from fixedin.authoring.report.draft import candidate_lines, from_report
    from fixedin.reports.terminal import wrapped
    from fixedin.request.model_case import is_a_model_file, model_meant

    report = None
    with options.workbench(arguments) as bench:
        folder = new_case.case_folder(bench.lab, arguments.case)
        source = model_meant(arguments.script, arguments.hf)
        if source and is_a_model_file(source):
            draft = new_case.from_model(bench.context, source, options.adjustments(arguments))
        elif flags := flags_given(table.NewModelOptions, vars(arguments)):
            raise BadInput(f"{flags[0]}: is for a case from a .onnx file. Leave it out.")
        elif arguments.from_report:
            report = from_report(read_text(arguments.from_report), bench.context.catalog)
            draft = report.draft
        elif arguments.script:
            draft = new_case.from_script(arguments.script, bench.context.catalog)
        else:
            draft = new_case.blank()
        new_case.write_case(folder, draft)
    signature = draft.settings.get("signature")
    versions = report.versions if report else {}
    error = next(iter(report.candidates["errors"]), None) if report else None
    stated = [f"{name} {', '.join(own)}" for name, own in versions.items()]
    facts = {
        "stated versions": "; ".join(stated),
        "dependencies": ", ".join(draft.requires),
        "error": error,
        "signature": signature,
    }
    lines = [f"Wrote {shown(folder)}. Nothing was run."]
    lines += [f"  {label}: {one_line(str(fact))}" for label, fact in facts.items() if fact]
    lines += candidate_lines(report.candidates) if report else []
    lines += ["To do:", *(wrapped(f"  - {task}") for task in draft.todo)] if draft.todo else []
    lines.append(f"Read it, then: fixedin run {shell_word(arguments.case)}")
    document = {
        "folder": str(folder),
        "versions": versions,
        "dependencies": draft.requires,
        "quoted_error": error,
        "signature": signature,
        "candidates": report and report.candidates,
        "todo": draft.todo,
        "notes": draft.todo,
    }
    options.emit(arguments, document, "\n".join(lines))
    return 0


def _export(arguments: Arguments) -> int:
    from fixedin.authoring.export import export
    from fixedin.authoring.model_export import StoredFiles
    from fixedin.reports.terminal import note_lines

    with options.workbench(arguments) as bench:
        changes = options.adjustments(arguments)
        done = export(
            bench.context,
            arguments.case,
            changes,
            arguments.passing,
            arguments.out,
            StoredFiles(bench.services.files.keep, bench.runner.inputs_of),
        )
    lines = [f"Wrote {done.folder}. Its ISSUE.md is the text to post, and says how to run it."]
    for side in done.sides:
        step = side.result.steps[side.trial.focus]
        versions = versions_in_words(step.versions)
        lines.append(f"  {side.name}: {side.trial.label} ({versions})")
    lines += note_lines(done.notes)
    sides = {side.name: side.result.versions for side in done.sides}
    document = {
        "folder": str(done.folder),
        "files": done.files,
        "passing": None,
        **sides,
        "notes": done.notes,
    }
    options.emit(arguments, document, "\n".join(lines))
    return 0
