"""How an option is declared, and how its value reaches the code that uses it.

`--help` imports this, so it imports nothing of the lab.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

T = TypeVar("T")

Names = str | Path | Sequence[str | Path]


class Option(NamedTuple):
    usage: str  # as in "-j --jobs N", or "--with REQ..." to repeat it; empty with no flag
    help: str = ""
    default: object = None  # False makes a switch
    parse: Callable[[str], object] | None = None  # from a word of the command line
    convert: Callable[[Any], object] | None = None  # from what a program passes
    choices: tuple[str, ...] | None = None

    @property
    def flags(self) -> list[str]:
        return [word for word in self.usage.split() if word.startswith("-")]

    @property
    def flag(self) -> str:
        return self.flags[-1]

    @property
    def value_names(self) -> tuple[str, ...]:
        return tuple(self.usage.removesuffix("...").split()[len(self.flags) :])

    @property
    def is_repeated(self) -> bool:
        return self.usage.endswith("...")


def switch(usage: str, help: str) -> Option:
    return Option(usage, help, default=False)


def repeated(usage: str, help: str) -> Option:
    return Option(f"{usage}...", help, default=(), convert=as_strings)


def as_strings(value: Names) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | Path) else tuple(map(str, value))


@cache
def options_of(group: type) -> dict[str, Option]:
    """Returns a group's options by their keywords."""
    hints = get_type_hints(group, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def flags_given(group: type, values: Mapping[str, object]) -> list[str]:
    """Returns the flags of a group that the user has set."""
    flags = []
    for name, option in options_of(group).items():
        if values.get(name) not in (option.default, None, [], {}):
            flags.append(option.flag)
    return flags


def command_line(group: type, values: Mapping[str, Any]) -> list[str]:
    """Returns the words that give a group's options these values, the repeated ones first."""
    lists, singles = [], []
    for name, option in options_of(group).items():
        if option.is_repeated:
            for value in values.get(name, ()):
                lists += [option.flag, str(value)]
        elif values.get(name) not in (None, option.default):
            singles += [option.flag, str(values[name])]
    return [*lists, *singles]


def filled(kind: type[T], values: Mapping[str, object], **others: object) -> T:
    """Makes a dataclass from the options that are named as its fields are."""
    given = {}
    for name, value in {**values, **others}.items():
        if name in vars(kind)["__dataclass_fields__"] and value is not None:
            given[name] = tuple(value) if isinstance(value, list) else value
    return kind(**given)
