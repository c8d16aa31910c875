"""A case's own workarounds, each run with its last step in the failing environment."""

from __future__ import annotations

from dataclasses import replace

from fixedin import names
from fixedin.model import Trial, Workaround
from fixedin.probing.learning import Bug
from fixedin.probing.moves import only_moving, spec_of, with_spec
from fixedin.probing.symptoms import Sighting
from fixedin.request.request import Request
from fixedin.results.remedy import Remedy


def workarounds(bug: Bug, request: Request) -> list[Remedy]:
    failing = bug.probe.trial
    if request.row or failing.comparison:
        return []
    rows = [row for row in request.case.workarounds if row.remedy]
    probes = bug.prober.probe([_where_it_fails(request, row, failing) for row in rows])
    remedies = []
    for row, probe in zip(rows, probes, strict=True):
        if probe.sighting is Sighting.PASSES:
            about = f" ({row.about})" if row.about else ""
            remedies.append(Remedy("workaround", workaround=row.name + about))
    return remedies


def _where_it_fails(request: Request, row: Workaround, failing: Trial) -> Trial:
    trial = replace(request, row=row).trial
    from_the_end = len(failing.steps) - failing.focus
    trial = only_moving(trial, max(0, len(trial.steps) - from_the_end))
    spec = spec_of(failing)
    named = set(map(names.library_of, spec.requires))
    more = [text for text in spec_of(trial).requires if names.library_of(text) not in named]
    spec = replace(spec, requires=(*spec.requires, *more))
    return with_spec(trial, spec, f"the workaround {row.name}")
