"""The options that commands share, and what they turn into."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from fixedin.cli.help_sections import SECTIONS, section_of
from fixedin.envelope import enveloped
from fixedin.errors import BadInput
from fixedin.request.options import Option, filled, options_of

if TYPE_CHECKING:
    from fixedin.request.adjustments import Adjustments
    from fixedin.running.workbench import Workbench

Arguments = argparse.Namespace

_WIDEST = 120


class Parser(argparse.ArgumentParser):
    def __init__(self, common: str = "", **settings: Any) -> None:
        """With `common`, the flags that most users need, its help has sections."""
        super().__init__(**settings, add_help=False)
        self._common = common
        self._sections = {title: self.add_argument_group(title) for title in SECTIONS if common}
        self.add_argument("-h", "--help", action="help", help="show this help and exit")

    def add_argument(self, *flags: str, **settings: Any) -> argparse.Action:
        if self._common and flags[0].startswith("-"):
            section = self._sections[section_of(flags[-1], self._common)]
            return section.add_argument(*flags, **settings)
        return super().add_argument(*flags, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


class Commands:
    """Adds commands. Their handlers import what they need, so that `--help` starts at once."""

    def __init__(self, parser: Parser, needs_no_case: bool) -> None:
        self.needs_no_case = (
            needs_no_case  # a command after `--`, or a model from --hf, stands for it
        )
        self._subparsers = parser.add_subparsers(dest="name", metavar="COMMAND")
        self.parsers: dict[str, Parser] = self._subparsers.choices

    def add(
        self,
        name: str,
        handler: Callable[[Arguments], int],
        about: str,
        example: str,
        usage: str = "",
        common: str = "",
    ) -> Parser:
        """`usage` follows the command's name, in place of a list of all its options."""
        parser = self._subparsers.add_parser(
            name,
            help=about,
            usage=f"%(prog)s {usage}" if usage else None,
            common=common,
            description=f"{about[0].upper()}{about[1:]}.",
            epilog="example:\n" + "\n".join(f"  {line}" for line in example.split("\n")),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        parser.set_defaults(handler=handler, warnings=[], command_words=())
        # Also taken before the command, so an absent one must not overwrite that.
        add_lab(parser, default=argparse.SUPPRESS)
        return parser


def add_lab(parser: Parser, default: str | None = None) -> None:
    about = "the folder with cases/ and images/ (default: here)"
    parser.add_argument("--lab", metavar="DIR", default=default, help=about)


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document on stdout")


def add(parser: argparse._ActionsContainer, *groups: Any, less: Collection[str] = ()) -> None:
    """Adds the flags of these groups of the table."""
    for group in groups:
        for name, option in options_of(group).items():
            if option.flags and name not in less:
                is_required = name in group.__required_keys__
                parser.add_argument(
                    *option.flags, dest=name, required=is_required, **_settings(option)
                )


def _settings(option: Option) -> dict[str, Any]:
    if option.default is False:
        return {"help": option.help, "action": "store_true"}
    settings = {"help": option.help, "type": option.parse, "choices": option.choices}
    if option.is_repeated:
        return settings | {"action": "append", "default": [], "metavar": option.value_names[0]}
    if len(option.value_names) > 1:
        return settings | {"nargs": len(option.value_names), "metavar": option.value_names}
    return settings | {"default": option.default, "metavar": "".join(option.value_names) or None}


def add_running(parser: Parser, *groups: type, less: Collection[str] = ()) -> None:
    """Adds the groups, and what only the command line offers to a command that runs cases."""
    add(parser, *groups, less=less)
    parser.add_argument(
        "--baked", action="store_true", help="run in built Docker images, for a remote daemon"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_json(parser)


def add_case(
    parser: argparse._ActionsContainer, optional: bool = False, or_else: str | None = None
) -> None:
    kinds = "a .onnx model, a script, a notebook, a pytest node id, a case's folder or its name"
    case = parser.add_argument(
        "case",
        nargs="?" if optional else None,
        metavar="CASE",
        help=f"{kinds}; or {or_else}" if or_else else kinds,
    )
    case.completer = _case_names  # type: ignore[attr-defined]


def workbench(arguments: Arguments) -> Workbench:
    from fixedin.cli.progress import progress
    from fixedin.lab.folder import Lab
    from fixedin.running.services import Options
    from fixedin.running.workbench import Workbench

    monitor = progress(lists_cells=arguments.name == "matrix")
    arguments.warnings = monitor.warnings  # for `emit`
    return Workbench(Lab.at(arguments.lab), filled(Options, vars(arguments)), monitor)


def adjustments(arguments: Arguments) -> Adjustments:
    from fixedin.lab.assets import tidy
    from fixedin.request.adjustments import Adjustments

    compare = getattr(arguments, "compare", None)
    if compare in ("time", "memory") and (arguments.baked or arguments.scheduler):
        raise BadInput(
            f"--compare {compare}: needs this machine. Leave out --baked and --scheduler."
        )
    files = {}
    for text in getattr(arguments, "files", ()):
        name, _, path = text.partition("=") if "=" in text else (tidy(Path(text)).name, "", text)
        if not name or not path:
            raise BadInput(f"--file: '{text}' is not NAME=PATH. Write e.g. photo.jpg=~/cat.jpg.")
        files[name] = Path(path).expanduser()
    return filled(Adjustments, vars(arguments), files=files, command=arguments.command_words)


def emit(
    arguments: Arguments,
    document: Mapping[str, object],
    text: str,
    already_said: Collection[str] = (),
) -> None:
    """With --json, the document on stdout and the words on stderr.

    Each warning is repeated with the words, since it may change what they mean.
    """
    from fixedin.reports.terminal import note_lines

    unsaid = [warning for warning in arguments.warnings if warning not in already_said]
    text = "\n".join([text, *note_lines(unsaid)])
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


def answer_width(arguments: Arguments) -> int:
    return min(terminal_width(arguments) or _WIDEST, _WIDEST)


def _case_names(prefix: str, parsed_args: Arguments, **_: object) -> list[str]:
    from argcomplete.completers import FilesCompleter

    from fixedin.lab.folder import Lab

    scripts = FilesCompleter(["py", "ipynb", "onnx"])(prefix)
    return [*Lab.at(parsed_args.lab).case_paths(), *scripts]
