"""The axis of Python's minor versions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fixedin.lab.placement import with_python
from fixedin.model import Release, Trial
from fixedin.running.context import Catalog

PYTHON = "python"


@dataclass(frozen=True)
class Pythons:
    releases: Sequence[Release]
    reported: Sequence[str]
    package: str = PYTHON

    @classmethod
    def of(cls, catalog: Catalog, trial: Trial) -> Pythons:
        """A header's `==3.9` is where the bug was seen; its `>=3.9` is what the script runs on."""
        moving = trial.steps[with_python(trial, "").focus]
        pythons = catalog.pythons(moving.spec.python)
        reported = []
        if len(pythons) <= 1:
            reported = [python.minor for python in pythons]
            pythons = catalog.pythons()
        return cls([Release(python.minor, python.released) for python in pythons], reported)

    def moved(self, trial: Trial, version: str) -> Trial:
        return with_python(trial, f"=={version}.*")
