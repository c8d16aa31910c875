"""The warning that the last good release gives of a change, which says what to edit."""

from __future__ import annotations

import re
from dataclasses import replace

from fixedin import names
from fixedin.probing.causes import Cause
from fixedin.probing.criteria import WatchedTests
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import symptom_of
from fixedin.text import one_line, without_ansi

_SHOW_WARNINGS = ("PYTHONWARNINGS", "d")  # `default`; a longer value would be hidden as a secret
_WARNING = re.compile(r"(?m)^ *(?P<file>\S[^\n:]*):(?P<line>\d+): (?P<text>\w+: .+)$")
_OF_A_CHANGE = re.compile(r"(?i)deprecat|FutureWarning|removed|will (?:be|change|no longer)")
_QUOTED = re.compile(r"""['"`]([A-Za-z_][\w.]*)['"`]""")


def warning_of(prober: Prober, cause: Cause) -> str | None:
    """Runs the passing side once with warnings on. Returns one that is about the failure."""
    boundary = cause.boundary
    failing, passing = cause.bracket.sides
    if passing.trial.comparison:
        return None
    steps = []
    for placed in passing.trial.steps:
        if placed.moved:
            step = replace(placed.step, variables=(*placed.step.variables, _SHOW_WARNINGS))
            placed = replace(placed, step=step)
        steps.append(placed)
    trial = replace(passing.trial, steps=tuple(steps), label=f"{passing.trial.label}, and warnings")
    prober = prober.looking_for(WatchedTests(boundary.tests))
    (result,) = prober.results([prober.as_run(trial)])
    failed = [run for run in failing.result.runs if run.verdict.failed]
    lines = set(symptom_of(failed[0]).frames) if failed else set()
    files = tuple(test.partition("::")[0] for test in boundary.tests)
    named = _names_in(boundary.error, boundary.package)
    found = [
        one
        for one in _WARNING.finditer(without_ansi(result.log))
        if _OF_A_CHANGE.search(one["text"])
    ]
    naming = [one for one in found if named.intersection(re.findall(r"\w+", one["text"]))]
    there = [
        one
        for one in found
        if (one["file"], int(one["line"])) in lines or one["file"].endswith(files)
    ]
    return next((one_line(one["text"], 400) for one in (*naming, *there)), None)


def _names_in(error: str, package: str) -> set[str]:
    """What an error quotes, as the attribute that is gone; but not the package itself."""
    quoted = {name.rpartition(".")[2] for name in _QUOTED.findall(error)}
    return {name for name in quoted if not names.may_install(package, name)}
