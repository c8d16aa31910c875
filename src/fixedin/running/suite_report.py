"""What the lab's pytest plugin is told, and what it reports. See `engines/guest/testing`."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from fixedin.engines.protocol import TEST_REPORT
from fixedin.oracles.failures import TRACEBACK
from fixedin.oracles.unmet import Evidence, programs_tested_by, unmet_needs
from fixedin.outcomes import Outcome
from fixedin.storage.files import left_in
from fixedin.suites import FailedTest, SuiteRun


def write_selection(only: list[str], tmp: Path) -> None:
    (tmp / ".selection").write_text(json.dumps(only))


def read_report(tmp: Path, outcome: Outcome, evidence: Evidence) -> SuiteRun | None:
    """None if no test was met. It is the step's file, so it is not trusted."""
    lines = left_in(tmp / TEST_REPORT).split("\n")
    states: dict[str, str] = {}
    failed: dict[str, FailedTest] = {}
    tracebacks: dict[str, str] = {}
    for line in lines:
        try:
            test, state, *details = map(str, json.loads(line))
        except (ValueError, TypeError, RecursionError):
            continue
        if state == "raised":
            tracebacks.setdefault(test, "".join(details))
            continue
        states[test] = state
        if state == "failed" and len(details) == 2:
            failed.setdefault(test, FailedTest(test, details[0], details[1]))
    for test, failure in failed.items():
        error = tracebacks.get(test, f"{TRACEBACK}\n{failure.error}")
        unmet = unmet_needs(error, evidence, failure.output) or programs_tested_by(test, evidence)
        failed[test] = replace(failure, unmet=unmet)
    for test, state in states.items():
        if state == "started" and outcome.exit_code != 0:  # the process ended in it
            failed.setdefault(test, FailedTest(test, outcome.status))
    passed = {test for test, state in states.items() if state == "passed"} - failed.keys()
    skipped = sum(state == "skipped" for state in states.values())
    return SuiteRun(frozenset(passed), tuple(failed.values()), skipped) if states else None
