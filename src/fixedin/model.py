"""The lab's nouns, as plain immutable data."""

from __future__ import annotations

import hashlib
import json
import shlex
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path


def digest_of(*parts: object) -> str:
    """A stable name for JSON-like content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Verdict(StrEnum):
    PASS = "pass"
    BUG = "bug"
    OTHER = "other"
    FLAKY = "flaky"
    UNAVAILABLE = "unavailable"
    NOT_APPLICABLE = "n/a"
    ERROR = "error"

    @property
    def decisive(self) -> bool:
        """Whether it says that the bug is there, or is not."""
        return self in (Verdict.PASS, Verdict.BUG)

    @property
    def failed(self) -> bool:
        """Whether a step ran and failed."""
        return self in (Verdict.BUG, Verdict.OTHER, Verdict.FLAKY)

    @property
    def observed(self) -> bool:
        return self.failed or self is Verdict.PASS


@dataclass(frozen=True)
class Limits:
    """What one step may use."""

    timeout: float = 120
    memory_mb: int = 4096
    threads: int = 1


@dataclass(frozen=True)
class Asset:
    """A file that a step can see, known by its content."""

    name: str
    sha256: str
    executable: bool = False
    source: Path | None = field(default=None, compare=False)
    url: str | None = field(default=None, compare=False)

    @property
    def key(self) -> tuple[str, str, bool]:
        return self.name, self.sha256, self.executable


@dataclass(frozen=True)
class Step:
    script: str
    args: tuple[str, ...]
    requires: tuple[str, ...]
    python: str | None  # a specifier
    gpu: bool
    pytest: bool
    files: tuple[Asset, ...]  # read-only, beside the script
    seeds: tuple[Asset, ...]  # copied into the working folder
    source: Path = field(compare=False)

    @property
    def label(self) -> str:
        return shlex.join([self.script, *self.args])

    @cached_property
    def digest(self) -> str:
        assets = [[asset.key for asset in group] for group in (self.files, self.seeds)]
        return digest_of(self.script, self.args, self.pytest, assets)


@dataclass(frozen=True)
class Workaround:
    name: str
    about: str
    steps: tuple[Step, ...]
    signature: str | None = None
    remedy: bool = True  # False for a row that only shows another face of the bug
    images: tuple[str, ...] = ("*",)


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    source: Path
    steps: tuple[Step, ...]
    issue: str | None = None
    signature: str | None = None
    fails_in: str | None = None
    limits: Limits = Limits()
    workarounds: tuple[Workaround, ...] = ()
    images: tuple[str, ...] = ("*",)
    assumed: tuple[str, ...] = ()  # what was guessed, to be told to the user

    @property
    def rows(self) -> tuple[Workaround | None, ...]:
        return (None, *self.workarounds)


@dataclass(frozen=True)
class Sweep:
    package: str
    versions: str
    every: str


@dataclass(frozen=True)
class Release:
    version: str
    date: str | None = None
    yanked: bool = False


@dataclass(frozen=True)
class Image:
    """One column. With `sweep` set it is a family, not yet expanded into its columns."""

    name: str
    source: Path
    requires: tuple[str, ...]
    python: str | None = None  # a specifier
    base: str | None = None
    index: str | None = None
    gpu: bool = False
    cases: tuple[str, ...] = ("*",)
    sweep: Sweep | None = None
    family: str | None = None
    package: str | None = None
    release: Release | None = None


@dataclass(frozen=True)
class EnvSpec:
    """What is asked of an environment. The resolver turns it into a Lock."""

    requires: tuple[str, ...]
    python: str | None = None  # a specifier
    index: str | None = None
    foreign_base: bool = False
    overrides: tuple[str, ...] = ()  # versions forced on whatever turns out to be needed
    origins: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # package, file and key


@dataclass(frozen=True)
class Locked:
    name: str
    version: str
    sha256: tuple[str, ...]
    size: int = 0


@dataclass(frozen=True)
class Lock:
    python: str
    platform: str
    day: str | None  # the date as of which dependencies were resolved
    packages: tuple[Locked, ...]

    @cached_property
    def digest(self) -> str:
        wheels = [(each.name, each.version, each.sha256) for each in self.packages]
        return digest_of(self.python, self.platform, wheels)

    @property
    def minor(self) -> str:
        return self.python.rpartition(".")[0]

    @property
    def size(self) -> int:
        return sum(each.size for each in self.packages)

    @cached_property
    def versions(self) -> dict[str, str]:
        return {"python": self.python} | {each.name: each.version for each in self.packages}


@dataclass(frozen=True)
class Placed:
    """A step, and where it runs."""

    step: Step
    spec: EnvSpec
    moved: bool = False
    base: str | None = None
    gpu: bool = False


@dataclass(frozen=True)
class Trial:
    """One row in one place: all that a verdict depends on, but the locks."""

    label: str = field(compare=False)
    steps: tuple[Placed, ...]
    signature: str | None
    fails_in: str | None
    limits: Limits

    @property
    def digest(self) -> str:
        """The digest names the question that the trial asks, whatever the locks and machine."""
        steps = [
            (each.step.digest, each.spec.requires, each.spec.python, each.base, each.gpu)
            for each in self.steps
        ]
        limits = float(self.limits.timeout), self.limits.memory_mb, self.limits.threads
        return digest_of(steps, self.signature, self.fails_in, limits)[:12]

    @property
    def needs_gpu(self) -> bool:
        return any(placed.gpu for placed in self.steps)

    @property
    def focus(self) -> int:
        """The index of the step whose versions stand for the trial."""
        moved = [index for index, placed in enumerate(self.steps) if placed.moved]
        return moved[-1] if moved else len(self.steps) - 1


class Stop(StrEnum):
    """Why a step did not exit by itself."""

    SIGNAL = "signal"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    OUTPUT = "output"
    PROCESSES = "processes"
    DISK = "disk"


@dataclass(frozen=True)
class Outcome:
    """How one run of one step ended. It knows nothing of signatures."""

    output: str
    exit_code: int | None = None
    ending: str | None = None  # when it did not exit: "killed by SIGSEGV", "out of memory", ...
    files: tuple[Asset, ...] = ()
    seconds: float = 0
    stop: Stop | None = None  # what `ending` says in words

    @property
    def timed_out(self) -> bool:
        return self.stop is Stop.TIMEOUT

    @property
    def status(self) -> str:
        return self.ending or f"exit {self.exit_code}"

    @property
    def text(self) -> str:
        """The output, ended by the lab's own line where the step did not exit."""
        if self.ending is None:
            return self.output
        gap = "\n" if self.output and not self.output.endswith("\n") else ""
        return f"{self.output}{gap}{self.ending}\n"


@dataclass(frozen=True)
class StepReport:
    step: str
    moved: bool
    lock: str  # the digest that names the environment
    lock_file: str
    day: str | None
    versions: dict[str, str]  # Python, and the packages that were asked for
    status: str | None  # None: an earlier step failed


@dataclass(frozen=True)
class Failure:
    """One distinct way in which a trial failed."""

    line: str
    signature: str  # proposed


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    reason: str = ""
    cached: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    steps: tuple[StepReport, ...] = ()
    log: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    where: str | None = None
