"""The `upgrade` command."""

from __future__ import annotations

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.cli.search_commands import status_of
from fixedin.errors import BadInput
from fixedin.request.kinds import InputKind, kind_of
from fixedin.request.option_table import UpgradeKeywords
from fixedin.request.options import filled


def register(commands: Commands) -> None:
    parser = commands.add(
        "upgrade",
        _upgrade,
        "find the newest versions that keep your tests passing, and what holds the rest back",
        "fixedin upgrade --write -- pytest\n"
        "fixedin upgrade numpy scipy -- pytest tests/unit\n"
        "fixedin upgrade --project . model.onnx",
        usage="[options] [PACKAGE ...] [SCRIPT | MODEL | -- COMMAND]",
        common="--write --project --python --requirements --max-time --json",
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="PACKAGE",
        help="move only these; a script, a notebook or a .onnx model among them is the check, "
        "in place of a command after -- (default: pytest)",
    )
    options.add_running(parser, UpgradeKeywords, less=("signature", "workaround"))


def _upgrade(arguments: Arguments) -> int:
    from fixedin.commands.upgrade.command import UpgradeOptions, upgrade, upgrade_document
    from fixedin.reports.upgrade_answer import upgrade_text

    checks = [word for word in arguments.words if _is_a_check(word)]
    if len(checks) > 1:
        raise BadInput(f"upgrade: {checks[0]} and {checks[1]} are both a check. Give one.")
    packages = [word for word in arguments.words if word not in checks]
    case = checks[0] if checks else None
    wanted = filled(UpgradeOptions, vars(arguments), case=case, packages=packages)
    with options.workbench(arguments) as bench:
        searched = upgrade(bench.context, options.adjustments(arguments), wanted)
    found = searched.answer
    text = upgrade_text(found, options.wants_colour(arguments), options.answer_width(arguments))
    options.emit(arguments, upgrade_document(searched), text)
    is_answered = found.is_finished or bool(found.upgraded)
    return status_of(searched, is_answered and not found.write_error)


def _is_a_check(word: str) -> bool:
    """A package's name may end like a script's, as in discord.py. Write that as discord-py."""
    kind = kind_of(word.partition("::")[0])
    return kind.is_code or kind is InputKind.MODEL or "/" in word
