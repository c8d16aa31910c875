"""What a batch of trials would download and take on disk, said before it starts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fixedin.errors import LabError
from fixedin.locked import Lock
from fixedin.model import Trial
from fixedin.outcomes import Result
from fixedin.running.runner import Runner
from fixedin.running.services import Services
from fixedin.storage.needs import Needs, needs_of
from fixedin.text import megabytes


@dataclass(frozen=True)
class Forecast:
    needs: Needs
    free_bytes: int
    known: list[Result | None]  # for each trial: its stored result, or why it cannot run here

    @property
    def summary(self) -> str:
        download, disk = megabytes(self.needs.download_bytes), megabytes(self.needs.disk_bytes)
        free = megabytes(self.free_bytes)
        return f"about {download} to download, and {disk} of disk; {free} is free"

    @property
    def lack_of_room(self) -> str | None:
        if self.needs.disk_bytes <= self.free_bytes:
            return None
        return (
            f"This needs about {megabytes(self.needs.disk_bytes)} of disk, and the cache's has "
            f"{megabytes(self.free_bytes)} free. Run fewer cells, make room with "
            "`fixedin cache --prune 0`, or move the cache with FIXEDIN_CACHE."
        )

    @property
    def notes(self) -> list[str]:
        notes = [self.lack_of_room] if self.lack_of_room else []
        if unsized := ", ".join(self.needs.unsized):
            notes.append(f"The index gives no size for {unsized}, so the figures leave that out.")
        return notes


def forecast(
    services: Services, runner: Runner, trials: Sequence[tuple[Trial, list[Lock] | Result]]
) -> Forecast:
    """Each trial comes with its locks, or with the result that says why it has none."""
    known: list[Result | None] = []
    needed: dict[str, Lock] = {}
    has_run_before = services.bases.is_assembled() and not services.options.rerun
    for trial, locks in trials:
        if isinstance(locks, Result):
            known.append(locks)
            continue
        try:
            known.append(runner.stored(trial, locks) if has_run_before else None)
        except LabError:  # no engine answers, which the run will report
            known.append(None)
        if known[-1] is None:
            needed |= {lock.digest: lock for lock in locks}
    needs = needs_of(needed.values(), services.environments, services.pythons, services.bases)
    return Forecast(needs, services.cache.free_bytes(), known)
