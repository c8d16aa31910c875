"""The optimizer, or other switch, without which the whole model passes on the failing release."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fixedin.model import Trial
from fixedin.models.switches import switches_of
from fixedin.probing.model_failures import named_in
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.running.live_runs import task_of, with_task
from fixedin.search.minimise import Among, first_to_flip, smallest


def without(trial: Trial, off: Sequence[str]) -> Trial:
    return with_task(trial, replace(task_of(trial), off=tuple(off)))


def switches_to_try(
    live: Prober, small: Trial, whole: Trial, optimizers: Sequence[str], error: str
) -> Iterator[list[str]]:
    """Yields what cures the small model, whose runs are quick. The mildest comes first."""
    named = [[name] for name in named_in(error, optimizers)[:1]]
    switches = [[name] for name in switches_of(task_of(whole).runtime)]
    for group in filter(None, [*named, list(optimizers), *switches]):
        if not _cures(live, small, group):
            continue
        yield _fewest(live, small, group)
        if group[1:] and _cures(live, whole, group):  # the whole model has other such nodes too
            yield _fewest(live, whole, group)


def _fewest(live: Prober, trial: Trial, group: list[str]) -> list[str]:
    return smallest(Among(group, first_to_flip(lambda off: _cures(live, trial, sorted(off)))))


def _cures(live: Prober, trial: Trial, off: Sequence[str]) -> bool:
    return live.probe_one(without(trial, off)).sighting is Sighting.PASSES
