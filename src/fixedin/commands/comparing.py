"""Running mixes of two environments, for a boundary's control and for blame."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin.errors import LabError
from fixedin.model import Trial
from fixedin.outcomes import Result, Verdict
from fixedin.running.context import Context
from fixedin.search.minimise import Flips
from fixedin.search.mixes import Side, mix


def run_or_fail(context: Context, trials: Sequence[Trial], repeat: int = 1) -> list[Result]:
    """A search cannot step around a failure of the lab: the gap would look like a finding."""
    results = context.runs.run_all(trials, repeat)
    for trial, result in zip(trials, results, strict=True):
        if result.verdict is Verdict.ERROR:
            raise LabError(f"{trial.label}: {result.reason} Finished runs are kept; run again.")
    return results


def side_of(context: Context, trial: Trial) -> Side:
    return Side(trial, context.runs.locks(trial))


def flipping(context: Context, first: Side, second: Side, to: Verdict, repeat: int) -> Flips:
    known: dict[frozenset[str], bool | None] = {}

    def flips(subsets: Sequence[frozenset[str]]) -> list[bool | None]:
        # A batch ends at its first flip, since the caller takes only that one.
        for start in range(0, len(subsets), context.runs.jobs):
            batch = subsets[start : start + context.runs.jobs]
            new = [each for each in batch if each not in known]
            results = run_or_fail(context, [mix(first, second, each) for each in new], repeat)
            for subset, result in zip(new, results, strict=True):
                known[subset] = result.verdict is to if result.verdict.decisive else None
            if any(known[each] for each in batch):
                break
        return [known.get(each) for each in subsets]

    return flips
