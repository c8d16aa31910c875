"""Parses arguments, runs the command, and is the one place where errors become exit statuses."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import json
import os
import re
import signal
import sys
from difflib import get_close_matches

from fixedin.cli import (
    authoring_commands,
    case_commands,
    machine_commands,
    matrix_commands,
    operators_command,
    results_commands,
    search_commands,
    upgrade_command,
    why_command,
)
from fixedin.cli.options import Commands, Parser, add_lab
from fixedin.envelope import enveloped
from fixedin.errors import BadInput, BuildFailed, FixedinError, Interrupted, LabError
from fixedin.request.kinds import InputKind, kind_of
from fixedin.text import clipped, printable, suggestion

_TAKE_A_COMMAND = ("run", "bisect", "blame", "explain", "why", "upgrade")
_RANGE_WORDS = ("--before", "--after", "--since", "--until", "--from", "--to", "--good", "--start")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"fixedin {version('fixedin')}")
        parser.exit()


def build_parser(needs_no_case: bool = False) -> tuple[Parser, Commands]:
    parser = Parser(
        prog="fixedin",
        description="Which version fixed it, which broke it, and what do I pin?",
        epilog="example:\n  fixedin why repro.py\n\n"
        "exit status: 0 answered; 1 not answered, or --check found a difference;\n"
        "2 bad input; 3 fixedin failed; 130 interrupted",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    add_lab(parser)
    commands = Commands(parser, needs_no_case)
    running = (why_command, upgrade_command, matrix_commands, case_commands, search_commands)
    others = (results_commands, authoring_commands, machine_commands)
    for module in (*running, operators_command, *others):
        module.register(commands)
    return parser, commands


def run(argv: list[str]) -> int:
    atexit.register(gc.freeze)  # the last collection would be a tenth of a short command's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            status = _answer(_parse(argv))
        finally:
            sys.stdout.flush()
    except Interrupted:
        raise KeyboardInterrupt from None
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"fixedin: {error}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # it may be what is full
        return LabError.exit_status
    except Exception:
        import traceback

        traceback.print_exc()  # Python's own status, 1, would read as a difference under --check
        print("fixedin: this is a fault in fixedin; please report it.", file=sys.stderr)
        return LabError.exit_status
    return status


def _answer(arguments: argparse.Namespace) -> int:
    try:
        return int(arguments.handler(arguments))
    except FixedinError as error:
        if isinstance(error, BuildFailed):
            print(printable(clipped(error.log, 6000)), file=sys.stderr)
        print(f"fixedin: {printable(str(error))}", file=sys.stderr)
        if getattr(arguments, "json", False) and not isinstance(error, BadInput):
            document = _unanswered(arguments.name, str(error))
            print(json.dumps(enveloped(document, arguments.warnings)))
        return error.exit_status


def _unanswered(command: str, message: str) -> dict[str, object]:
    """The command's usual keys, empty, so that a program can read either document."""
    empty: dict[str, dict[str, object]] = {
        "matrix": {"cells": []},
        "run": {"verdict": "error", "reason": message, "cached": False, "log": ""},
        "bisect": {"package": None, "outcome": None, "pin": None, "boundaries": [], "probes": []},
        "why": {"outcome": None, "broke": None, "fixed": None, "breaks": [], "pins": []},
        "explain": {"package": None, "boundaries": []},
        "shrink": {"file": None, "nodes_before": 0, "nodes_after": 0, "ops": [], "optimizers": []},
        "upgrade": {"upgraded": {}, "held": [], "capped": [], "written": []},
        "operators": {"regressions": [], "totals": []},
        "blame": {"cause": [], "breaks": [], "pins": [], "tests": [], "own_code": False},
    }
    for search in ("why", "bisect", "blame", "explain", "shrink", "upgrade"):
        empty[search]["complete"] = False
    empty["run"] |= {"versions": {}, "steps": []}
    return {**empty.get(command, {}), "error": message}


def _near_option(typed: str, known: list[str]) -> str:
    if typed in _RANGE_WORDS and "--range" in known:
        return " To limit the releases, use e.g. --range '>=1.2,<2'."
    # The dashes that all options share are no likeness.
    bare = {option.removeprefix("--"): option for option in known if option.startswith("--")}
    near = get_close_matches(typed.lstrip("-").lower(), bare, n=1, cutoff=0.7)
    return f" Did you mean '{bare[near[0]]}'?" if near else ""


def _with_numbers_attached(argv: list[str]) -> list[str]:
    """argparse takes -1e-3 for an option, and would say that --rtol has no value."""
    words: list[str] = []
    for word in argv:
        if words[-1:] in (["--rtol"], ["--atol"], ["--factor"]) and re.match(r"-[\d.]", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _split_command(argv: list[str]) -> tuple[list[str], list[str]]:
    """What follows `--` is a command, unless a case is named: then it only ends the options."""
    if "--" not in argv:
        return argv, []
    place = argv.index("--")
    own, words = argv[:place], argv[place + 1 :]
    name = next((word for word in own if word in _TAKE_A_COMMAND), None)
    if name is None or not words or _names_a_case(words[0]):
        return argv, []
    is_package = name in ("bisect", "explain") and len(words) == 1 and any(map(_names_a_case, own))
    return (argv, []) if is_package else (own, words)


def _names_a_case(word: str) -> bool:
    places = (f"{word}/case.toml", f"cases/{word}/case.toml", f"cases/{word}.py")
    kind = kind_of(word)
    is_program = word.startswith("./") and os.access(word, os.X_OK)
    is_input = (kind.is_code or kind in (InputKind.REPORT, InputKind.MODEL)) and not is_program
    return is_input or any(map(os.path.exists, places))


def _parse(argv: list[str]) -> argparse.Namespace:
    own, command_words = _split_command(argv)
    is_on_the_hub = re.search(r"(?i)--hf[= ]\S+:\S+\.onnx(?: |$)", " ".join(own)) is not None
    parser, commands = build_parser(bool(command_words) or is_on_the_hub)
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(parser)
    if argv and not argv[0].startswith("-") and argv[0] not in commands.parsers:
        parser.error(f"there is no command '{argv[0]}'.{suggestion(argv[0], commands.parsers)}")
    arguments, unknown = parser.parse_known_args(_with_numbers_attached(own))
    arguments.command_words = command_words
    if arguments.name == "upgrade":  # argparse takes only the words before the first option
        arguments.words += [word for word in unknown if not word.startswith("-")]
        unknown = [word for word in unknown if word.startswith("-")]
    if arguments.name is None:
        parser.print_help(sys.stderr)
        parser.exit(2)
    if unknown:
        command = commands.parsers[arguments.name]
        near = _near_option(unknown[0].partition("=")[0], list(command._option_string_actions))
        command.error(f"unknown argument '{unknown[0]}'.{near}")
    return arguments
