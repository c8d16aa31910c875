"""What a command is handed. Tests hand it fakes, so that it runs with no engine and no index."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.monitor import Monitor
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result
from fixedin.running.forecast import Forecast
from fixedin.running.live import LocalSteps
from fixedin.storage.catalog import Catalog as Catalog
from fixedin.storage.sources import Sources
from fixedin.storage.wheels import Builds

T = TypeVar("T")
R = TypeVar("R")


class Runs(Protocol):
    """Runs trials."""

    jobs: int

    @property
    def runs_made(self) -> int:
        """Counts the runs of steps. A stored run is not one."""

    def run_all(self, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
        """Returns each trial's result over at least `repeat` runs."""

    def fetch_ahead(self, trials: Sequence[Trial]) -> None:
        """Starts to install what the trials need, and returns at once."""

    def measure(self, trial: Trial) -> Judgement:
        """Returns the time or memory of one new run, made alone."""

    def forecast(self, trials: Sequence[Trial]) -> Forecast:
        """Returns what the trials would need. It resolves, but installs and runs nothing."""

    def locks(self, trial: Trial) -> list[Lock]:
        """Returns each step's lock, or raises Unavailable."""

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Does `work` on every item, in parallel."""


@dataclass(frozen=True)
class Context:
    lab: Lab
    runs: Runs
    catalog: Catalog
    monitor: Monitor
    sources: Sources
    builds: Builds
    local: LocalSteps | None = None  # None where steps run on a cluster, or in baked images
