"""The options that commands share, and what they turn into."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NoReturn

from fixedin.envelope import enveloped
from fixedin.errors import BadInput

if TYPE_CHECKING:
    from fixedin.commands.adjustments import Adjustments
    from fixedin.running.workbench import Workbench

Arguments = argparse.Namespace

_LISTS = (
    ("--extra", "extras", "NAME", "install this extra of the project"),
    ("--group", "groups", "NAME", "install this dependency group of the project"),
    ("--requirements", "requirements", "FILE", "install this file; or hold a lock file's versions"),
    ("--env", "env", "NAME[=VALUE]", "set this variable for the steps; its value is not stored"),
    ("--hf", "hf", "REPO[@REVISION]", "fetch this Hugging Face model, for the steps to read"),
)
LIST_FLAGS = {flag: name for flag, name, _, _ in _LISTS}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


class Commands:
    """Adds commands. Their handlers import what they need, so that `--help` starts at once."""

    def __init__(self, parser: Parser, has_command: bool) -> None:
        self.has_command = has_command  # after `--`, in place of a case
        self._subparsers = parser.add_subparsers(dest="name", metavar="COMMAND")
        self.parsers: dict[str, Parser] = self._subparsers.choices

    def add(
        self, name: str, handler: Callable[[Arguments], int], about: str, example: str
    ) -> Parser:
        parser = self._subparsers.add_parser(
            name,
            help=about,
            description=f"{about[0].upper()}{about[1:]}.",
            epilog="example:\n" + "\n".join(f"  {line}" for line in example.split("\n")),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        parser.set_defaults(handler=handler, warnings=[], command_words=())
        # Also taken before the command, so an absent one must not overwrite that.
        parser.add_argument(
            "--lab", metavar="DIR", default=argparse.SUPPRESS, help="the lab (default: here)"
        )
        return parser


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="one JSON document on stdout")


def add_jobs(parser: Parser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="steps at once (default: one a core)"
    )


def add_engine(parser: Parser) -> None:
    parser.add_argument(
        "--engine", choices=("docker", "podman", "bwrap"), help="default: the first that works"
    )
    add_jobs(parser)
    parser.add_argument("--rerun", action="store_true", help="ignore stored runs")


def add_torch(parser: Parser) -> None:
    parser.add_argument(
        "--torch", choices=("cpu",), help="take torch from PyTorch's CPU index: a tenth of the size"
    )


def add_as_of(parser: Parser) -> None:
    parser.add_argument(
        "--as-of", metavar="WHEN", help="resolve what is not pinned as of this date, or today"
    )


def add_compare(parser: argparse._ActionsContainer, reference: bool = True) -> None:
    parser.add_argument(
        "--compare", metavar="output|time|memory", help="a difference in this is the bug"
    )
    parser.add_argument("--rtol", metavar="R", help="relative tolerance for printed numbers")
    parser.add_argument("--atol", metavar="A", help="absolute tolerance for printed numbers")
    parser.add_argument(
        "--factor", metavar="F", help="the ratio of time or memory that counts (default: 1.5)"
    )
    if reference:
        parser.add_argument(
            "--reference",
            action="append",
            default=[],
            metavar="REQ",
            help="compare with this release (default: as the header pins it)",
        )


def add_running(parser: Parser) -> None:
    add_engine(parser)
    add_as_of(parser)
    add_torch(parser)
    parser.add_argument("--baked", action="store_true", help="run in baked Docker images")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_json(parser)


def add_repeat(parser: Parser) -> None:
    parser.add_argument(
        "--repeat", type=int, default=1, metavar="N", help="run N times, to find flaky results"
    )


def add_case(
    parser: argparse._ActionsContainer,
    image: bool = True,
    optional: bool = False,
    or_else: str | None = None,
) -> None:
    kinds = "a script, a notebook, a pytest node id, a case's folder, or a name under cases/"
    case = parser.add_argument(
        "case",
        nargs="?" if optional else None,
        metavar="CASE",
        help=f"{kinds}; or {or_else}" if or_else else kinds,
    )
    case.completer = _case_names  # type: ignore[attr-defined]
    parser.add_argument("--workaround", metavar="NAME", help="that row of the case")
    if image:
        parser.add_argument("--image", metavar="NAME", help="run in this image")
    parser.add_argument(
        "--with",
        dest="requires",
        action="append",
        default=[],
        metavar="REQ",
        help="add or replace a dependency, e.g. numpy==1.26.4, a wheel, a folder or git+URL@REF",
    )
    parser.add_argument("--python", metavar="X.Y[.Z]", help="run on this Python")
    parser.add_argument("--signature", metavar="RE", help="only this failure is the bug")
    parser.add_argument(
        "--bad-output", metavar="RE", help="output that matches is the bug, even with exit 0"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="S", help="time limit for each step, in seconds"
    )
    parser.add_argument("--memory", type=int, metavar="MIB", help="memory limit for each step")
    parser.add_argument(
        "--file",
        action="append",
        default=[],
        metavar="[NAME=]PATH",
        help="put this file or folder in the steps' working folder",
    )
    parser.add_argument("--project", metavar="DIR", help="run in a copy of this project")
    for flag, name, metavar, about in _LISTS:
        parser.add_argument(
            flag, dest=name, action="append", default=[], metavar=metavar, help=about
        )


def workbench(arguments: Arguments) -> Workbench:
    from fixedin.cli.progress import progress
    from fixedin.lab.folder import Lab
    from fixedin.running.services import Options
    from fixedin.running.workbench import Workbench

    chosen = Options(
        engine=getattr(arguments, "engine", None),
        jobs=getattr(arguments, "jobs", None),
        rerun=getattr(arguments, "rerun", False),
        baked=getattr(arguments, "baked", False),
        scheduler=getattr(arguments, "scheduler", None),
        upgrade=getattr(arguments, "upgrade", False),
        torch=getattr(arguments, "torch", None),
        plan=getattr(arguments, "plan", False),
    )
    monitor = progress()
    arguments.warnings = monitor.warnings  # for `emit`
    return Workbench(Lab.at(arguments.lab), chosen, monitor)


def adjustments(arguments: Arguments) -> Adjustments:
    from pathlib import Path

    from fixedin.commands.adjustments import Adjustments
    from fixedin.lab.assets import tidy

    compare = getattr(arguments, "compare", None)
    if compare in ("time", "memory") and (arguments.baked or arguments.scheduler):
        raise BadInput(
            f"--compare {compare}: needs this machine. Leave out --baked and --scheduler."
        )
    files = {}
    for text in arguments.file:
        name, _, path = text.partition("=") if "=" in text else (tidy(Path(text)).name, "", text)
        if not name or not path:
            raise BadInput(f"--file: '{text}' is not NAME=PATH. Write e.g. photo.jpg=~/cat.jpg.")
        files[name] = Path(path).expanduser()
    return Adjustments(
        workaround=arguments.workaround,
        image=getattr(arguments, "image", None),
        requires=arguments.requires,
        python=arguments.python,
        signature=arguments.signature,
        timeout=arguments.timeout,
        memory_mb=arguments.memory,
        files=files,
        bad_output=arguments.bad_output,
        as_of=arguments.as_of,
        compare=compare,
        rtol=getattr(arguments, "rtol", None),
        atol=getattr(arguments, "atol", None),
        factor=getattr(arguments, "factor", None),
        reference=getattr(arguments, "reference", ()),
        command=arguments.command_words,
        project=arguments.project,
        **{name: getattr(arguments, name) for name in LIST_FLAGS.values()},
    )


def emit(arguments: Arguments, document: Mapping[str, object], text: str) -> None:
    """With --json, the document on stdout and the words on stderr."""
    if arguments.json:
        print(text, file=sys.stderr)
        print(json.dumps(enveloped(document, arguments.warnings)))
    else:
        print(text)


def wants_colour(arguments: Arguments) -> bool:
    stream = sys.stderr if arguments.json else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def terminal_width(arguments: Arguments) -> int | None:
    """None where the words go to a file or a pipe, whose lines stay whole."""
    import shutil

    stream = sys.stderr if arguments.json else sys.stdout
    return shutil.get_terminal_size().columns if stream.isatty() else None


def _case_names(prefix: str, parsed_args: Arguments, **_: object) -> list[str]:
    from argcomplete.completers import FilesCompleter

    from fixedin.lab.folder import Lab

    scripts = FilesCompleter(["py", "ipynb"])(prefix)
    return [*Lab.at(parsed_args.lab).case_paths(), *scripts]
