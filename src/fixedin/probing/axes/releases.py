"""The axis of a package's releases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fixedin import names
from fixedin.lab.placement import with_requirements
from fixedin.model import Release, Trial
from fixedin.running.context import Catalog


@dataclass(frozen=True)
class ReleaseAxis:
    package: str
    releases: Sequence[Release]
    reported: Sequence[str]
    index: str | None

    @classmethod
    def of(cls, catalog: Catalog, trial: Trial, package: str) -> ReleaseAxis:
        pins = []
        index = None
        for placed in trial.steps:
            for text in placed.spec.requires:
                if names.library_of(text) == names.library(package) and not placed.step.hold:
                    pins.append(names.pin_of(text))
                    index = placed.spec.index
        releases = catalog.releases(package, index, "PACKAGE")
        return cls(package, releases, list(filter(None, pins)), index)

    def moved(self, trial: Trial, version: str) -> Trial:
        return with_requirements(trial, [f"{self.package}=={version}"], "PACKAGE")
