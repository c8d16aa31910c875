"""A remedy: a change with which the user's whole command ran, and passed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from fixedin.text import counted, some_of


@dataclass(frozen=True)
class Remedy:
    kind: Literal["upgrade", "pin", "python", "add", "workaround"]
    requirements: tuple[str, ...] = ()
    python: str | None = None  # where that differs from the failing environment's
    versions: Mapping[str, str] = field(default_factory=dict)  # of each package that moved
    added: tuple[str, ...] = ()  # of the requirements, those that only an error asked for
    still_failing: tuple[str, ...] = ()  # tests that fail without it too
    why_exact: str = ""  # why a plain range would not do
    workaround: str = ""
    is_a_switch: bool = False  # of a runtime

    @property
    def in_words(self) -> str:
        """What to do, and what ran."""
        return " ".join(filter(None, [f"{self._change}.", self._what_ran, self.why_exact]))

    @property
    def _change(self) -> str:
        if self.kind == "workaround":
            return self.workaround
        wanted = " ".join(text for text in self.requirements if text not in self.added)
        if self.kind == "add":
            return f"{wanted}, and declare it as a dependency"
        if self.kind == "python":
            wanted = f"Python {self.python}" + (f" with {wanted}" if wanted else "")
        elif self.python:
            wanted += f", on Python {self.python}"
        if self.added:
            wanted += f"; also install {' '.join(self.added)}, which an error asks for"
        return wanted

    @property
    def _what_ran(self) -> str:
        versions = some_of([f"{name} {version}" for name, version in self.versions.items()], 4)
        where = f" with {versions}" if versions else ""
        if not self.still_failing:
            return f"It passed{where}."
        left = counted(len(self.still_failing), "test")
        return f"These tests passed{where}, and no other broke; {left} failed before and after."
