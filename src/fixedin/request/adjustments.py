"""What the user changes about a case, on the command line or in a call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.casefile import MAX_MEMORY_MB, MAX_TIMEOUT, MIN_MEMORY_MB
from fixedin.lab.questions import as_of, comparison_of
from fixedin.model import Case
from fixedin.oracles.patterns import check_signature


@dataclass(frozen=True)
class Adjustments:
    workaround: str | None = None
    image: str | None = None
    requires: Sequence[str] = ()
    python: str | None = None
    signature: str | None = None
    timeout: float | None = None
    memory: int | None = None
    files: Mapping[str, str | Path] = field(default_factory=dict)
    bad_output: str | None = None
    as_of: str | None = None
    compare: str | None = None
    rtol: float | str | None = None
    atol: float | str | None = None
    factor: float | str | None = None
    reference: Sequence[str] = ()
    command: Sequence[str] = ()
    project: str | Path | None = None
    extras: Sequence[str] = ()
    groups: Sequence[str] = ()
    requirements: Sequence[str] = ()
    env: Sequence[str] = field(default=(), repr=False)
    hf: Sequence[str] = ()
    input: str | Path | None = None
    expected: str | Path | None = None
    shape: Sequence[str] = ()
    conda: Sequence[str] = ()
    plan: bool = False  # nothing may run, so a model is not read


def adjusted(case: Case, changes: Adjustments) -> Case:
    limits = case.limits
    if changes.timeout is not None:
        if not 0 < changes.timeout <= MAX_TIMEOUT:
            raise BadInput(f"--timeout: must be above 0 seconds, up to {MAX_TIMEOUT}.")
        limits = replace(limits, timeout=changes.timeout)
    if changes.memory is not None:
        if not MIN_MEMORY_MB <= changes.memory <= MAX_MEMORY_MB:
            raise BadInput(f"--memory: must be from {MIN_MEMORY_MB} to {MAX_MEMORY_MB} MiB.")
        limits = replace(limits, memory_mb=changes.memory)
    if signature := check_signature(changes.signature, "--signature"):
        rows = tuple(replace(row, signature=None) for row in case.workarounds)
        case = replace(case, signature=signature, workarounds=rows)
    if bad_output := check_signature(changes.bad_output, "--bad-output"):
        rows = tuple(replace(row, bad_output=None) for row in case.workarounds)
        case = replace(case, bad_output=bad_output, workarounds=rows)
    if changes.as_of is not None:
        case = replace(case, as_of=as_of(changes.as_of, "--as-of"))
    return _with_comparison(replace(case, limits=limits), changes)


def compares_output(case: Case, changes: Adjustments) -> bool:
    return (changes.compare or (case.comparison and case.comparison.kind)) == "output"


def _with_comparison(case: Case, changes: Adjustments) -> Case:
    """The command line's way of telling the bug replaces the case's."""
    if changes.signature or changes.bad_output:
        if changes.compare:
            raise BadInput(
                "--compare: already says what counts as the bug. "
                "Leave out --signature and --bad-output."
            )
        case = replace(case, comparison=None)
    own = case.comparison
    rtol, atol, factor = changes.rtol, changes.atol, changes.factor
    if case.has_a_model and not compares_output(case, changes):
        rtol = atol = None  # they are for the model's values
    kind = changes.compare or (own.kind if own else None)
    comparison = comparison_of(kind, rtol, atol, factor, lambda key: f"--{key}")
    if comparison is None:
        if changes.reference:
            raise BadInput("--reference: is for a comparison. Add e.g. --compare output.")
        return case
    if own and own.kind == kind:
        given = {"rtol": rtol, "atol": atol, "factor": factor}
        kept = {key: getattr(own, key) for key, value in given.items() if value is None}
        comparison = replace(comparison, **kept)
    reference = tuple(names.requirement(text, "--reference") for text in changes.reference)
    return replace(
        case,
        comparison=comparison,
        reference=reference or case.reference,
        signature=None,
        bad_output=None,
        workarounds=tuple(
            replace(row, signature=None, bad_output=None) for row in case.workarounds
        ),
    )
