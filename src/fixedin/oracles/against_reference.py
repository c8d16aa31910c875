"""A verdict from setting one result against a reference's."""

from __future__ import annotations

from dataclasses import replace

from fixedin.model import Comparison
from fixedin.oracles.output_difference import are_alike, difference
from fixedin.outcomes import Result, Verdict


def without_reference(result: Result, reference: Result) -> Result:
    """What a run that passed comes to when its reference did not."""
    verdict = Verdict.ERROR if reference.verdict is Verdict.ERROR else Verdict.UNAVAILABLE
    reason = f"the reference gives {reference.verdict}: {reference.reason}"
    return replace(result, verdict=verdict, reason=reason, value=None)


def by_output(result: Result, reference: Result, comparison: Comparison) -> Result:
    assert result.output is not None and reference.output is not None
    cached = result.cached and reference.cached
    if are_alike(reference.output, result.output, comparison):
        return replace(result, cached=cached)
    reason = (
        f"differs from the reference: {difference(reference.output, result.output, comparison)}"
    )
    runs = sum(result.counts.values())
    return replace(result, verdict=Verdict.BUG, reason=reason, cached=cached, counts={"bug": runs})
