"""The optimizer, or other switch, without which the whole model passes on the failing release."""

from __future__ import annotations

from collections.abc import Sequence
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


def curing_switches(
    live: Prober, small: Trial, whole: Trial, optimizers: Sequence[str], error: str
) -> Sequence[str]:
    """They are looked for on the small model, whose runs are quick, and tried on the whole one."""
    named = [[name] for name in named_in(error, optimizers)[:1]]
    switches = [[name] for name in switches_of(task_of(whole).runtime)]
    for group in filter(None, [*named, list(optimizers), *switches]):
        if not _cures(live, small, group):
            continue
        fewest = _fewest(live, small, group)
        if _cures(live, whole, fewest):
            return fewest
        if fewest != group and _cures(live, whole, group):  # it has other such nodes too
            return _fewest(live, whole, group)
    return ()


def _fewest(live: Prober, trial: Trial, group: list[str]) -> list[str]:
    return smallest(Among(group, first_to_flip(lambda off: _cures(live, trial, sorted(off)))))


def _cures(live: Prober, trial: Trial, off: Sequence[str]) -> bool:
    return live.probe_one(without(trial, off)).sighting is Sighting.PASSES
