"""The axis of Python's versions. A minor stands for its last patch, until it is opened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from fixedin import names
from fixedin.lab.placement import with_python
from fixedin.model import Release, Trial
from fixedin.running.context import Catalog

PYTHON = "python"


@dataclass(frozen=True)
class PythonAxis:
    releases: Sequence[Release]
    reported: Sequence[str]
    built: Mapping[str, str]  # each patch that can be installed, and when it was built
    package: str = PYTHON

    @classmethod
    def of(cls, catalog: Catalog, trial: Trial) -> PythonAxis:
        """A header's `==3.9` is where the bug was seen; its `>=3.9` is what the script runs on."""
        asked = trial.steps[with_python(trial, "").focus].spec.python
        pythons = catalog.pythons(asked)
        reported = []
        if len(pythons) <= 1:
            reported = [names.exact_python(asked) or python.minor for python in pythons]
            pythons = catalog.pythons()
        minors = [Release(python.minor, python.released) for python in pythons]
        return cls(minors, reported, catalog.python_patches())

    def moved(self, trial: Trial, version: str) -> Trial:
        return with_python(trial, f"=={version}" if names.is_patch(version) else f"=={version}.*")

    def patches(self, minor: str) -> list[Release]:
        """With those that cannot be installed, so that an answer counts them as untested."""
        built = [Version(text).micro for text in self.built if names.minor_of(text) == minor]
        versions = (f"{minor}.{number}" for number in range(max(built, default=-1) + 1))
        return [Release(version, self.built.get(version)) for version in versions]

    def opened(self, minor: str) -> PythonAxis:
        """The axis with that minor's patches in its place."""
        releases = []
        for release in self.releases:
            releases += self.patches(minor) if release.version == minor else [release]
        return replace(self, releases=releases)
