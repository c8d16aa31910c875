"""What a batch of trials would download and take on disk, said before it starts."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fixedin.errors import LabError
from fixedin.locked import Lock
from fixedin.model import EnvSpec, Trial
from fixedin.outcomes import Result
from fixedin.running.runner import Runner
from fixedin.running.services import Services
from fixedin.storage.estimates import Needs
from fixedin.storage.needs import needs_of
from fixedin.storage.room import LIMIT_VARIABLE
from fixedin.text import megabytes


@dataclass(frozen=True)
class Forecast:
    needs: Needs
    free_bytes: int
    limit: int  # of the cache
    too_large: int  # the bytes of a trial that would not fit even in an emptied cache; else 0
    known: list[Result | None]  # for each trial: its stored result, or why it cannot run here

    @property
    def summary(self) -> str:
        download, disk = megabytes(self.needs.download_bytes), megabytes(self.needs.disk_bytes)
        free = megabytes(self.free_bytes)
        return f"about {download} to download, and {disk} of disk; {free} is free"

    @property
    def lack_of_room(self) -> str | None:
        if not self.too_large:
            return None
        return (
            f"One run needs about {megabytes(self.too_large)} of disk, and the cache's disk has "
            f"{megabytes(self.free_bytes)} free. Make room on that disk, or move the cache with "
            "FIXEDIN_CACHE."
        )

    @property
    def notes(self) -> list[str]:
        notes = [self.lack_of_room] if self.lack_of_room else []
        if self.needs.disk_bytes > self.limit and not self.too_large:
            notes.append(
                f"That is more than the cache may keep ({megabytes(self.limit)}), so packages are "
                f"dropped after use, and some may be downloaded twice. {LIMIT_VARIABLE} sets that."
            )
        if unsized := ", ".join(self.needs.unsized):
            notes.append(f"The index gives no size for {unsized}, so the figures leave that out.")
        return notes


def forecast(
    services: Services, runner: Runner, trials: Sequence[tuple[Trial, list[Lock] | Result]]
) -> Forecast:
    """Each trial comes with its locks, or with the result that says why it has none."""
    known: list[Result | None] = []
    needed: dict[str, tuple[Lock, EnvSpec]] = {}

    def needs(wanted: Collection[tuple[Lock, EnvSpec]]) -> Needs:
        return needs_of(wanted, services.environments, services.pythons, services.bases)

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
            for lock, placed in zip(locks, trial.steps, strict=True):
                needed.setdefault(lock.digest, (lock, placed.spec))
    largest = max((needs([one]).disk_bytes for one in needed.values()), default=0)
    room = services.room
    too_large = largest if largest > room.capacity else 0
    free = services.cache.free_bytes()
    return Forecast(needs(needed.values()), free, room.limit, too_large, known)
