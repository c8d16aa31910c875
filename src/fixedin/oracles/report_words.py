"""What a bug report says of one piece of its code, and what that can back."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto


class Stance(Enum):
    """What the report thinks of an output, a version or a piece of code."""

    WRONG = auto()
    UNSAID = auto()
    RIGHT = auto()


class Form(Enum):
    BLOCK = auto()  # whole lines that were printed
    VALUE = auto()  # one value, which the code may print after a label
    MAYBE = auto()  # words that are an output only if a run prints them


@dataclass(frozen=True)
class ShownOutput:
    text: str
    stance: Stance
    form: Form
    quote: str  # the report's words around it
    is_approximate: bool = False


@dataclass(frozen=True)
class ReportWords:
    code: str = ""
    lines: tuple[str, ...] = ()  # all that is no code, less what it expected to happen
    errors: tuple[str, ...] = ()  # that it quotes for this code, the likeliest first
    outputs: tuple[ShownOutput, ...] = ()
    complaint: str = ""  # its first sentence that says that something is wrong
    tells_of_an_error: str = ""  # its first sentence that says that one is raised


@dataclass(frozen=True)
class Backing:
    """The report's words that a run bears out, and how to know that bug in other runs."""

    quote: str
    signature: str | None = None
    bad_output: str | None = None
    expected: tuple[str, ...] = ()  # patterns, of which a right output has one
    is_said_to_be_wrong: bool = True  # and not only shown
