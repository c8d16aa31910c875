# PYTHON_ARGCOMPLETE_OK
"""The entry point: parses arguments, and is the one place where errors become exit statuses."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Sequence

from fixedin.cli import (
    authoring_commands,
    case_commands,
    machine_commands,
    matrix_commands,
    results_commands,
    search_commands,
)
from fixedin.cli.options import Commands, Parser
from fixedin.errors import BadInput, FixedinError, Interrupted, LabError
from fixedin.text import printable, suggestion

INTERRUPTED = 130


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"fixedin {version('fixedin')}")
        parser.exit()


def build_parser() -> tuple[Parser, Commands]:
    parser = Parser(
        prog="fixedin",
        description="Which version fixed it, which broke it, and what do I pin?",
        epilog="example:\n  fixedin bisect repro.py onnxruntime\n\n"
        "exit status: 0 answered; 1 not answered, or --check found a difference;\n"
        "2 bad input; 3 the lab failed; 130 interrupted",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--lab", metavar="DIR", help="the lab (default: here)")
    commands = Commands(parser)
    running = (matrix_commands, case_commands, search_commands)
    for module in (*running, results_commands, authoring_commands, machine_commands):
        module.register(commands)
    return parser, commands


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # the last collection would be a tenth of a short command's time
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    # SIGINT too: a shell starts background jobs with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = arguments.handler(arguments)
        sys.stdout.flush()
    except FixedinError as error:
        print(f"fixedin: {printable(str(error))}", file=sys.stderr)
        if getattr(arguments, "json", False) and not isinstance(error, BadInput):
            print(json.dumps(_unanswered(arguments.name, str(error))))
        return error.exit_status
    except (KeyboardInterrupt, Interrupted):
        print("fixedin: interrupted. Finished runs are kept.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # containers are gone; a thread stuck on the network need not end
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"fixedin: {error}", file=sys.stderr)
        return LabError.exit_status
    except Exception:
        import traceback

        traceback.print_exc()  # Python's own status, 1, would read as a difference under --check
        print("fixedin: this is a fault in fixedin; please report it.", file=sys.stderr)
        return LabError.exit_status
    return status


def _unanswered(command: str, message: str) -> dict[str, object]:
    """The command's usual keys, empty, so that a program can read either document."""
    empty: dict[str, dict[str, object]] = {
        "matrix": {"cells": []},
        "run": {"verdict": "error", "reason": message, "cached": False, "log": ""},
        "bisect": {"package": None, "outcome": None, "pin": None, "boundaries": [], "probes": []},
        "blame": {"cause": []},
    }
    empty["run"] |= {"versions": {}, "steps": []}
    return {"format": 1, **empty.get(command, {}), "error": message}


def _interrupt(*_: object) -> None:
    # Clean-up is brief and bounded. A second Ctrl-C must not leave containers behind.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _parse(argv: list[str]) -> argparse.Namespace:
    parser, commands = build_parser()
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(parser)
    if argv and not argv[0].startswith("-") and argv[0] not in commands.parsers:
        parser.error(f"there is no command '{argv[0]}'.{suggestion(argv[0], commands.parsers)}")
    arguments, unknown = parser.parse_known_args(argv)
    if arguments.name is None:
        parser.print_help(sys.stderr)
        parser.exit(2)
    if unknown:
        command = commands.parsers[arguments.name]
        near = suggestion(unknown[0].partition("=")[0], command._option_string_actions)
        command.error(f"unknown argument '{unknown[0]}'.{near}")
    return arguments
