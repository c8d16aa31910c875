"""The answer of an `upgrade`, and its JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from fixedin.results.boundary import Boundary
from fixedin.results.layout import Json


@dataclass(frozen=True)
class Held:
    """A package that a failure keeps at `boundary.before`."""

    boundary: Boundary
    newest: str
    not_run: Sequence[str] = ()  # later releases, between two that fail in the same way


@dataclass(frozen=True)
class Capped:
    """A package that stays below its newest release, and not for a failure of its own."""

    package: str
    version: str
    newest: str
    by: str  # "project", "python", "container", "resolver", or another package
    reason: str


@dataclass(frozen=True)
class Upgrade:
    started_from: str = ""  # in words
    before: Mapping[str, str] = field(default_factory=dict)  # versions, with Python's
    after: Mapping[str, str] = field(default_factory=dict)
    held: Sequence[Held] = ()
    capped: Sequence[Capped] = ()
    passing_tests: int | None = None  # None if the command is no test suite
    left_out: Sequence[str] = ()  # tests that fail or are flaky at the start
    runs_of_the_set: int = 0
    environments: int = 0
    is_finished: bool = False
    diff: str = ""
    written: Sequence[str] = ()
    write_error: str | None = None
    notes: Sequence[str] = ()

    @property
    def upgraded(self) -> dict[str, str]:
        moved = {}
        for name, version in self._packages(self.after).items():
            if self.before.get(name, version) != version:
                moved[name] = version
        return moved

    @property
    def added(self) -> dict[str, str]:
        after = self._packages(self.after)
        return {name: version for name, version in after.items() if name not in self.before}

    @property
    def removed(self) -> list[str]:
        return [name for name in self.before if name not in self.after]

    @staticmethod
    def _packages(versions: Mapping[str, str]) -> dict[str, str]:
        return {name: version for name, version in versions.items() if name != "python"}


def upgrade_json(found: Upgrade) -> Json:
    document = {
        "upgraded": found.upgraded,
        "held": [_held_json(held) for held in found.held],
        "capped": [asdict(capped) for capped in found.capped],
        "added": found.added,
        "removed": found.removed,
        "before": dict(found.before),
        "versions": dict(found.after),
        "left_out": list(found.left_out),
        "environments": found.environments,
        "diff": found.diff,
        "written": list(found.written),
        "notes": list(found.notes),
    }
    return document | ({"error": found.write_error} if found.write_error else {})


def _held_json(held: Held) -> Json:
    boundary = held.boundary
    return {
        "package": boundary.package,
        "version": boundary.before,
        "first_bad": boundary.after,
        "error": boundary.error,
        "tests": list(boundary.tests),
        "warning": boundary.warning,
        "newest": held.newest,
        "not_run": list(held.not_run),
        "evidence": list(boundary.evidence),
    }
