"""Commands on the whole lab: matrix, lock, images."""

from __future__ import annotations

from pathlib import Path

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import LabError


def register(commands: Commands) -> None:
    parser = commands.add(
        "matrix",
        _matrix,
        "run every case in every image, and write the table",
        "fixedin matrix --case 'ort-*' --image 'onnxruntime-1.1[89]'",
    )
    for name in ("case", "image"):
        parser.add_argument(
            f"--{name}", action="append", default=[], metavar="GLOB", help=f"only these {name}s"
        )
    parser.add_argument("--all", action="store_true", help="the optional cases and images too")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if a stored verdict differs"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="instead of results/")
    parser.add_argument("--shard", metavar="I/N", help="only part I of N; `merge` joins them")
    options.add_repeat(parser)
    options.add_running(parser)

    parser = commands.add(
        "lock", _lock, "make the missing locks, and remove the unused", "fixedin lock --upgrade"
    )
    parser.add_argument(
        "--upgrade", action="store_true", help="lock everything again, with any new releases"
    )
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
    options.add_jobs(parser)
    options.add_json(parser)


def _matrix(arguments: Arguments) -> int:
    from fixedin.commands.documents import matrix_document
    from fixedin.commands.matrix import MatrixOptions, matrix
    from fixedin.outcomes import Verdict
    from fixedin.reports.terminal import changes_text, matrix_text, note_lines
    from fixedin.text import shown

    wanted = MatrixOptions(
        arguments.case,
        arguments.image,
        arguments.check,
        arguments.out,
        arguments.repeat,
        arguments.shard,
        arguments.all,
    )
    with options.workbench(arguments) as bench:
        done = matrix(bench.context, wanted)
    lines = [matrix_text(done.results, options.wants_colour(arguments)), *note_lines(done.notes)]
    if done.changes is None and done.folder:
        lines += ["", f"With links to the logs: {shown(done.folder / 'matrix.md')}, and index.html"]
    elif done.changes is not None and (done.changes or not done.checked_nothing):
        lines += ["", changes_text(done.changes)]
    options.emit(arguments, matrix_document(done), "\n".join(lines))
    if done.folder is None or any(cell.verdict is Verdict.ERROR for cell in done.results.cells):
        return LabError.exit_status
    return 1 if done.changes or done.checked_nothing else 0


def _lock(arguments: Arguments) -> int:
    from fixedin.commands.documents import lock_document
    from fixedin.commands.locking import lock_lab
    from fixedin.reports.terminal import wrapped

    with options.workbench(arguments) as bench:
        done = lock_lab(bench.context)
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
        baked = bake_images(bench.context, arguments.globs, TaggedImages(bench.services))
    lines = [image.tag or wrapped(f"{image.image}: unavailable: {image.reason}") for image in baked]
    options.emit(arguments, images_document(baked), "\n".join(lines))
    return 0 if all(image.tag for image in baked) else 1
