"""Commands that look around: list, doctor, cache, completion."""

from __future__ import annotations

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.errors import LabError
from fixedin.text import megabytes, one_line, size_in_bytes

_PART_NAMES = {
    "unpacked": "packages",
    "bases": "the containers' base",
    "files": "models, data and scripts",
    "wheels": "wheels that were built here",
    "records": "stored runs",
    "uv": "the index's pages",
    "conda": "downloads from conda-forge",
}


def register(commands: Commands) -> None:
    options.add_json(commands.add("list", _list, "list the lab's cases and images", "fixedin list"))
    about = "check this machine: run a container, resolve a package, and look at disk and memory"
    parser = commands.add("doctor", _doctor, about, "fixedin doctor")
    parser.add_argument("--gpu", action="store_true", help="run a small CUDA program too")
    options.add_json(parser)

    parser = commands.add(
        "cache", _cache, "show the cache's size, or prune it", "fixedin cache --prune 10GB"
    )
    parser.add_argument(
        "--prune", metavar="SIZE", help="remove the longest unused entries down to this size"
    )
    options.add_json(parser)

    parser = commands.add(
        "completion", _completion, "print a shell's completion", 'eval "$(fixedin completion bash)"'
    )
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def _list(arguments: Arguments) -> int:
    from fixedin.reports.terminal import wrapped
    from fixedin.request.images import all_images
    from fixedin.results.matrix import CaseInfo, ImageInfo, Results
    from fixedin.results.matrix_json import matrix_json

    with options.workbench(arguments) as bench:
        cases = tuple(CaseInfo.of(case) for case in bench.lab.cases())
        images = all_images(bench.context)
    lab = Results(cases, tuple(map(ImageInfo.of, images)))
    lines = ["Cases"]
    for case in lab.cases_as_shown:
        optional = " (optional)" if case.optional else ""
        lines.append(wrapped(f"  {case.name}{optional}: {case.title}", " " * 6))
        lines += [wrapped(f"    {row.label}: {row.about}", " " * 8) for row in case.rows[1:]]
    lines.append("Images")
    for family, columns in lab.families.items():
        if family:
            count = sum(column.optional for column in columns)
            optional = f", {'all' if count == len(columns) else count} optional" if count else ""
            span = f"{columns[0].name} to {columns[-1].name}"
            lines.append(f"  {span}: {len(columns)} columns{optional}")
    for image in images:
        if not image.family:
            gpu = " (needs a GPU)" if image.gpu else ""
            name = f"{image.name} (optional)" if image.optional else image.name
            lines.append(wrapped(f"  {name}: {', '.join(image.requires)}{gpu}", " " * 6))
    described = matrix_json(lab)
    document = {"cases": described["cases"], "images": described["images"]}
    options.emit(arguments, document, "\n".join(lines))
    return 0


def _doctor(arguments: Arguments) -> int:
    from fixedin.commands.doctor import can_run, examine
    from fixedin.commands.documents import doctor_document

    with options.workbench(arguments) as bench:
        checks = examine(bench.services, arguments.gpu)
    lines = []
    for check in checks:
        lines.append(f"{'ok' if check.ok else 'no'}  {check.name:12} {one_line(check.detail)}")
        lines += [f"    {'fix:':12} {check.fix}"] if check.fix else []
    ready = can_run(checks)
    needs = "fixedin needs disk space, memory, the package index, conda-forge, and one engine."
    needs += " For GPU cases, that engine must run the CUDA program." if arguments.gpu else ""
    lines.append("This machine can run fixedin." if ready else needs)
    options.emit(arguments, doctor_document(checks), "\n".join(lines))
    return 0 if ready else LabError.exit_status


def _cache(arguments: Arguments) -> int:
    from fixedin.storage.measuring import sizes
    from fixedin.storage.pruning import prune, remove_run_mutexes
    from fixedin.storage.room import LIMIT_VARIABLE

    limit = None if arguments.prune is None else size_in_bytes(arguments.prune, "--prune")
    with options.workbench(arguments) as bench:
        cache = bench.services.cache
        usual_limit = bench.services.room.limit
        removed = 0
        if limit is not None:
            removed = prune(cache, bench.services.uv, limit)
            remove_run_mutexes(cache)
    parts = sizes(cache.root)
    total = sum(parts.values())
    lines = [
        f"{megabytes(size):>9}  {_PART_NAMES.get(part, part)}"
        for part, size in parts.items()
        if size
    ]
    lines.append(f"{megabytes(total):>9}  in all, at {cache.root}")
    lines.append(f"{megabytes(usual_limit):>9}  is its limit, which {LIMIT_VARIABLE} sets")
    if limit is not None:
        over = " What is left is stored runs, locks, and entries in use." if total > limit else ""
        lines.append(f"Removed {removed} entries.{over}")
    document = {"path": str(cache.root), "bytes": total, "parts": parts, "removed": removed}
    options.emit(arguments, document | {"limit": usual_limit}, "\n".join(lines))
    return 0


def _completion(arguments: Arguments) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["fixedin"], shell=arguments.shell))
    return 0
