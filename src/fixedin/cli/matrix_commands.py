"""Commands on the whole lab: matrix, lock, images."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput, LabError
from fixedin.request import option_table as table
from fixedin.request.options import filled, flags_given
from fixedin.text import shown

if TYPE_CHECKING:
    from fixedin.commands.matrix.command import MatrixDone, MatrixForecast


def register(commands: Commands) -> None:
    parser = commands.add(
        "matrix",
        _matrix,
        "run a model, a script or all cases on many versions, and show the table",
        "fixedin matrix --case 'ort-*' --image 'onnxruntime-1.1[89]'\n"
        "fixedin matrix model.onnx\n"
        "fixedin matrix repro.py --sweep 'onnx>=1.15' --sweep 'onnxruntime>=1.17'",
        usage="[options] [CASE]",
        common="--sweep --case --image --all --plan --check --out --json",
    )
    options.add_case(parser, optional=True, or_else="nothing, for the cases of the lab folder")
    options.add_running(parser, table.MatrixKeywords)
    parser.add_argument("--shard", metavar="I/N", help="run only part I of N; `merge` joins them")

    parser = commands.add(
        "lock", _lock, "make the missing locks, and remove the unused", "fixedin lock --upgrade"
    )
    parser.add_argument(
        "--upgrade", action="store_true", help="lock everything again, with any new releases"
    )
    options.add(parser, table.ResolveOptions, table.JobsOption)
    options.add_json(parser)

    parser = commands.add(
        "images",
        _images,
        "build a tagged, self-contained Docker image of each column",
        "fixedin images 'opencv-4.[1-7]'\ndocker run --rm -it fixedin/opencv-4.2",
    )
    parser.add_argument("globs", nargs="*", metavar="GLOB", help="only these images")
    parser.set_defaults(baked=True)
    options.add(parser, table.ResolveOptions, table.JobsOption)
    options.add_json(parser)


def _matrix(arguments: Arguments) -> int:
    from fixedin.commands.matrix.choice import OneCase, answer_matrix
    from fixedin.commands.matrix.command import MatrixForecast, MatrixOptions
    from fixedin.request.model_case import model_meant

    arguments.case = model_meant(arguments.case, arguments.hf)
    _check_matrix_options(arguments)
    wanted = filled(MatrixOptions, vars(arguments))
    one = None
    if arguments.case is not None:
        one = filled(OneCase, vars(arguments), changes=options.adjustments(arguments))
    with options.workbench(arguments) as bench:
        done = answer_matrix(bench.context, wanted, one)
    if isinstance(done, MatrixForecast):
        return _show_plan(arguments, done)
    return _show_matrix(arguments, done)


def _check_matrix_options(arguments: Arguments) -> None:
    from fixedin.lab.folder import Lab
    from fixedin.request.model_case import names_a_model

    if arguments.case is None and (flags := flags_given(table.OneCaseOptions, vars(arguments))):
        raise BadInput(f"{flags[0]}: needs a case, as in `fixedin matrix repro.py --sweep numpy`.")
    lacks_a_sweep = arguments.case is not None and not arguments.sweep
    if lacks_a_sweep and not names_a_model(Lab.at(arguments.lab), arguments.case):
        raise BadInput(
            f"'{arguments.case}' needs --sweep and a package. "
            f"To run it in the lab's images, use --case {Path(arguments.case).stem}."
        )
    flags = flags_given(table.WholeLabOptions, vars(arguments))
    if arguments.shard:
        flags.append("--shard")
    if arguments.case is not None and flags:
        raise BadInput(f"{flags[0]}: is for a lab's matrix. Leave it out with --sweep.")


def _show_plan(arguments: Arguments, found: MatrixForecast) -> int:
    from fixedin.commands.documents import plan_document
    from fixedin.reports.plan_text import plan_text
    from fixedin.reports.terminal import note_lines

    notes = note_lines(found.notes, options.terminal_width(arguments))
    lines = [plan_text(found.plan.trials, found.forecast), *notes]
    options.emit(arguments, plan_document(found), "\n".join(lines))
    return 0


def _show_matrix(arguments: Arguments, done: MatrixDone) -> int:
    from fixedin.commands.documents import matrix_document
    from fixedin.outcomes import Verdict
    from fixedin.reports.terminal import TABLE_WIDTH, changes_text, matrix_text, note_lines

    document = matrix_document(done)
    width = options.terminal_width(arguments)
    table = matrix_text(done.results, options.wants_colour(arguments), width or TABLE_WIDTH)
    paragraphs = [table, "\n".join(note_lines(document["notes"], width))]
    if done.changes is None and done.folder:
        page = shown(done.folder / "matrix.md")
        paragraphs.append(f"With links to the logs: {page}, and index.html")
    elif done.changes is not None and (done.changes or not done.checked_nothing):
        paragraphs.append(changes_text(done.changes))
    options.emit(arguments, document, "\n\n".join(filter(None, paragraphs)))
    if done.could_not_write or any(cell.verdict is Verdict.ERROR for cell in done.results.cells):
        return LabError.exit_status
    return 1 if done.changes or done.checked_nothing else 0


def _lock(arguments: Arguments) -> int:
    from fixedin.commands.documents import lock_document
    from fixedin.commands.matrix.locking import lock_lab
    from fixedin.reports.terminal import wrapped

    with options.workbench(arguments) as bench:
        done = lock_lab(bench.context, arguments.as_of)
    groups = {"added": done.added, "changed": done.changed, "removed": done.removed}
    lines = [f"{what} {name}" for what, names in groups.items() for name in names]
    lines += map(wrapped, done.notes)
    options.emit(
        arguments, lock_document(done), "\n".join([*lines, f"{done.unchanged} locks unchanged"])
    )
    return 0


def _images(arguments: Arguments) -> int:
    from fixedin.commands.documents import images_document
    from fixedin.commands.matrix.bake import bake_images
    from fixedin.reports.terminal import wrapped
    from fixedin.running.services import TaggedImages

    with options.workbench(arguments) as bench:
        baked = bake_images(
            bench.context, arguments.globs, TaggedImages(bench.services), arguments.as_of
        )
    lines = [image.tag or wrapped(f"{image.image}: unavailable: {image.reason}") for image in baked]
    options.emit(arguments, images_document(baked), "\n".join(lines))
    return 0 if all(image.tag for image in baked) else 1
