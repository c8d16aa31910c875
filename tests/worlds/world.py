"""A world and its truth: which faults an environment has, and what they make fail."""

from dataclasses import dataclass
from functools import cache

from packaging.version import Version

as_version = cache(Version)


@dataclass(frozen=True)
class Span:
    """The releases of a package from `first` up to, but not with, `end`. None is no limit."""

    package: str
    first: str | None = None
    end: str | None = None

    def holds(self, versions):
        version = as_version(versions[self.package])
        if self.first and version < as_version(self.first):
            return False
        return not self.end or version < as_version(self.end)

    def __str__(self):
        return f"{self.package} [{self.first or ''}, {self.end or ''})"


@dataclass(frozen=True)
class Fault:
    """An environment has it when all its spans hold. With no span, every environment has it."""

    spans: tuple[Span, ...]
    sites: tuple  # a script's line numbers; or tests, a test file or conftest.py
    error: str
    rewordings: tuple[tuple[Span, str], ...] = ()  # the last that holds replaces the error
    chance: float = 1  # that it shows in one run
    missing_program: str | None = None  # so the container is at fault, and not the release

    def is_in(self, versions):
        return all(span.holds(versions) for span in self.spans)

    def error_in(self, versions):
        for span, error in reversed(self.rewordings):
            if span.holds(versions):
                return error
        return self.error

    @property
    def wordings(self):
        return [self.error, *(error for _, error in self.rewordings)]

    @property
    def is_regression(self):
        """Whether a release brought it."""
        return not self.missing_program and any(span.first for span in self.spans)

    @property
    def is_fixed(self):
        return any(span.end for span in self.spans)


@dataclass(frozen=True)
class Question:
    """What the user gives one command, and the environment in which the user's command fails."""

    arguments: dict
    failing: dict  # package, or "python" -> version
    passing: dict | None = None  # blame's good environment


@dataclass(frozen=True)
class World:
    seed: int
    kind: str
    index: object  # a MadeUpIndex
    program: object  # a UserScript or a UserSuite
    faults: tuple[Fault, ...]  # of two at one site, the first hides the second
    declared: tuple[str, ...]  # the requirements in the script's header, or in requirements.txt
    why: Question
    blame: Question
    bisect: Question
    today: dict  # the environment that today's releases give
    has_one_release_to_name: bool

    def faults_in(self, versions):
        return [fault for fault in self.faults if fault.is_in(versions)]

    def breaks_in(self, versions):
        return [fault for fault in self.faults_in(versions) if fault.is_regression]

    def broken_by(self, faults):
        """Returns the tests, or the script's lines, that cannot be relied on with these faults."""
        broken = set()
        for fault in faults:
            for site in fault.sites:
                broken.update(self.program.parts_at(site))
        return broken

    @property
    def hopeless_tests(self):
        """The tests that fail, or are flaky, whatever is installed."""
        if not self.program.is_suite:
            return set()
        return self.broken_by(fault for fault in self.faults if not fault.spans)

    def passes(self, versions):
        """Whether all passes there that can pass anywhere."""
        return self.broken_by(self.faults_in(versions)) <= self.hopeless_tests

    @property
    def is_flaky(self):
        return any(fault.chance < 1 for fault in self.faults)

    @property
    def missing_program(self):
        return next((fault.missing_program for fault in self.faults if fault.missing_program), None)
