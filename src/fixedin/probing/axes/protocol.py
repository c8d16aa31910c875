"""What every axis is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from fixedin.model import Release, Trial


class Axis(Protocol):
    @property
    def package(self) -> str:
        """Names what moves."""

    @property
    def releases(self) -> Sequence[Release]:
        """Lists its points, oldest first."""

    @property
    def reported(self) -> Sequence[str]:
        """Lists the versions that the case pins, which is where the bug was seen."""

    def moved(self, trial: Trial, version: str) -> Trial:
        """Returns the trial at that point."""
