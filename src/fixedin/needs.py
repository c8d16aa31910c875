"""What a step can need that its container lacks, as plain immutable data."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class NeedKind(StrEnum):
    PROGRAM = "program"
    LIBRARY = "library"
    VARIABLE = "variable"
    HOME_FILE = "home-file"
    INPUT = "input"
    EXTRA = "extra"
    REPOSITORY = "repository"


@dataclass(frozen=True)
class UnmetNeed:
    kind: NeedKind
    name: str = ""


# What one failure was for want of. None: nobody has looked, so only its text can tell.
UnmetNeeds = tuple[UnmetNeed, ...] | None
