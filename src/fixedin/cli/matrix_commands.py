"""Commands on the whole lab: matrix, lock, images."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import BadInput, LabError

if TYPE_CHECKING:
    from fixedin.commands.matrix import MatrixDone, MatrixForecast


_FOR_A_LAB = {
    "--case": "case_globs",
    "--image": "image_globs",
    "--all": "all",
    "--check": "check",
    "--shard": "shard",
}
_FOR_ONE_CASE = {
    "--sweep": "sweep",
    "--workaround": "workaround",
    "--with": "requires",
    "--python": "python",
    "--signature": "signature",
    "--bad-output": "bad_output",
    "--timeout": "timeout",
    "--memory": "memory",
    "--file": "file",
    "--project": "project",
    **options.LIST_FLAGS,
    **{f"--{name}": name for name in ("compare", "rtol", "atol", "factor", "reference")},
}


def register(commands: Commands) -> None:
    parser = commands.add(
        "matrix",
        _matrix,
        "run every case in every image, and write the table",
        "fixedin matrix --case 'ort-*' --image 'onnxruntime-1.1[89]'\n"
        "fixedin matrix repro.py --sweep 'onnx>=1.15' --sweep 'onnxruntime>=1.17'",
    )
    for name in ("case", "image"):
        parser.add_argument(
            f"--{name}",
            dest=f"{name}_globs",
            action="append",
            default=[],
            metavar="GLOB",
            help=f"only these {name}s, optional or not",
        )
    parser.add_argument("--all", action="store_true", help="the optional cases and images too")
    parser.add_argument(
        "--plan", action="store_true", help="run nothing; say what it would download and need"
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if a stored verdict differs"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="instead of results/")
    parser.add_argument("--shard", metavar="I/N", help="only part I of N; `merge` joins them")
    options.add_repeat(parser)
    options.add_running(parser)
    alone = parser.add_argument_group("one case, with no lab")
    alone.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="REQ",
        help="a column for each minor of this package; give two for a grid",
    )
    options.add_case(alone, image=False, optional=True)
    options.add_compare(alone)

    parser = commands.add(
        "lock", _lock, "make the missing locks, and remove the unused", "fixedin lock --upgrade"
    )
    parser.add_argument(
        "--upgrade", action="store_true", help="lock everything again, with any new releases"
    )
    options.add_as_of(parser)
    options.add_torch(parser)
    options.add_jobs(parser)
    options.add_json(parser)

    parser = commands.add(
        "images",
        _images,
        "bake images into tagged, self-contained Docker images",
        "fixedin images 'opencv-4.[1-7]'\ndocker run --rm -it fixedin/opencv-4.2",
    )
    parser.add_argument("globs", nargs="*", metavar="GLOB", help="only these images")
    parser.set_defaults(baked=True)
    options.add_as_of(parser)
    options.add_torch(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def _matrix(arguments: Arguments) -> int:
    from fixedin.commands.matrix import MatrixForecast, MatrixOptions
    from fixedin.commands.matrix_choice import OneCase, answer_matrix

    _check_matrix_options(arguments)
    wanted = MatrixOptions(
        cases=arguments.case_globs,
        images=arguments.image_globs,
        check=arguments.check,
        out=arguments.out,
        repeat=arguments.repeat,
        shard=arguments.shard,
        all=arguments.all,
        plan=arguments.plan,
        as_of=arguments.as_of,
    )
    one = None
    if arguments.case is not None:
        one = OneCase(arguments.case, arguments.sweep, options.adjustments(arguments))
    with options.workbench(arguments) as bench:
        done = answer_matrix(bench.context, wanted, one)
    if isinstance(done, MatrixForecast):
        return _show_plan(arguments, done)
    return _show_matrix(arguments, done)


def _check_matrix_options(arguments: Arguments) -> None:
    def given(flags: dict[str, str]) -> list[str]:
        return [flag for flag, name in flags.items() if getattr(arguments, name)]

    if arguments.case is None and (flags := given(_FOR_ONE_CASE)):
        raise BadInput(f"{flags[0]}: needs a case, as in `fixedin matrix repro.py --sweep numpy`.")
    if arguments.case is not None and not arguments.sweep:
        raise BadInput(
            f"'{arguments.case}' needs --sweep and a package. "
            f"To run it in the lab's images, use --case {Path(arguments.case).stem}."
        )
    if arguments.case is not None and (flags := given(_FOR_A_LAB)):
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
    from fixedin.text import shown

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
    from fixedin.commands.locking import lock_lab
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
    from fixedin.commands.bake import bake_images
    from fixedin.commands.documents import images_document
    from fixedin.reports.terminal import wrapped
    from fixedin.running.services import TaggedImages

    with options.workbench(arguments) as bench:
        baked = bake_images(
            bench.context, arguments.globs, TaggedImages(bench.services), arguments.as_of
        )
    lines = [image.tag or wrapped(f"{image.image}: unavailable: {image.reason}") for image in baked]
    options.emit(arguments, images_document(baked), "\n".join(lines))
    return 0 if all(image.tag for image in baked) else 1
