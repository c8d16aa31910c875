"""What runs give, as plain immutable data."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from fixedin.model import Asset
from fixedin.needs import UnmetNeeds
from fixedin.suites import SuiteRun

STDERR_HEADING = "--- standard error ---"  # in an output whose two streams were kept apart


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


class Stop(StrEnum):
    """Why a step did not exit by itself."""

    SIGNAL = "signal"
    KILLED = "killed"  # by SIGKILL, which is also how the kernel frees memory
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
    peak_mb: int = 0
    script_seconds: float = 0  # without the container's start and end, or a timed Python's start
    tests: SuiteRun | None = None  # where a command ran pytest
    trace: str = ""
    unmet: UnmetNeeds = None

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
    undated: tuple[str, ...] = ()  # packages whose index gave no upload times


@dataclass(frozen=True)
class Failure:
    """One distinct way in which a trial failed."""

    line: str
    signature: str  # proposed


class FailureKind(StrEnum):
    """Why a failure is not taken for the bug, though no signature rules it out."""

    IMPORT = "import"
    SYNTAX = "syntax"
    LIMIT = "limit"
    NETWORK = "network"
    FILES = "files"
    TEST_SETUP = "test-setup"
    UNMET_NEED = "unmet-need"
    MODEL = "model"  # the model or its inputs are at fault, or no values are known to be right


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
    notes: tuple[str, ...] = ()
    excuse: FailureKind | None = None
    seconds: float = 0  # of one run
    script_seconds: float = field(default=0, compare=False)  # the same, less its containers' start
    output: str | None = None  # what a run that passed printed
    value: float | None = None  # seconds or MiB, where that is compared
    group: int | None = None  # in a bisect that compares: neighbours that are alike share one
    tests: SuiteRun | None = None
    trace: str = field(default="", repr=False)  # of its traced steps
    unmet: UnmetNeeds = field(default=None, compare=False)  # of the last step that ran
    repeats: tuple[Result, ...] = field(default=(), repr=False, compare=False)  # if over one

    @property
    def runs(self) -> tuple[Result, ...]:
        """Each run by itself."""
        return self.repeats or (self,)

    @property
    def locks(self) -> list[str]:
        return [step.lock for step in self.steps]

    @property
    def is_undated(self) -> bool:
        return any(step.undated for step in self.steps)
