"""How many tests ran, from the last lines of pytest or unittest."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fixedin.model import Step
from fixedin.outcomes import Outcome
from fixedin.text import one_line, unix_lines, without_ansi

_NOTHING_RAN = (0, 5)  # the exit statuses with which both runners can end without a test
_PYTEST = re.compile(r"^(?:=+ )?((?:\d+ [a-z ]+,? )+)in [\d.]+ ?s", re.M)
_PYTEST_PASSED_OVER = re.compile(r"^(?:SKIPPED \[\d+\]|XFAIL) (?:\S*case/)?(.+)", re.M)
_UNITTEST = re.compile(r"^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|NO TESTS RAN)(?: \((.*)\))?$", re.M)


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    skipped: int = 0
    expected_failures: int = 0
    passed_over: tuple[str, ...] = ()  # which tests, where the runner says

    def notes(self, step: Step) -> tuple[str, ...]:
        parts = []
        if self.skipped:
            parts.append(f"{self.skipped} skipped")
        if self.expected_failures:
            parts.append(f"{self.expected_failures} expected to fail (xfail)")
        if not parts:
            return ()
        which = f": {one_line('; '.join(self.passed_over), 300)}" if self.passed_over else "."
        return (f"The verdict leaves out tests of {step.script}, {' and '.join(parts)}{which}",)


def tally_of(step: Step, outcome: Outcome) -> Tally | None:
    """None if the step ran no test runner, or a test failed."""
    if outcome.exit_code not in _NOTHING_RAN:
        return None
    if outcome.tests:
        return Tally(len(outcome.tests.passed), outcome.tests.skipped)
    text = unix_lines(without_ansi(outcome.output[-200_000:]))
    return _pytest_tally(text) if step.pytest else _unittest_tally(text)


def _pytest_tally(text: str) -> Tally:
    summaries = _PYTEST.findall(text)
    last = summaries[-1] if summaries else ""
    counts = {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", last)}
    return Tally(
        passed=counts.get("passed", 0) + counts.get("xpassed", 0),
        skipped=counts.get("skipped", 0),
        expected_failures=counts.get("xfailed", 0),
        passed_over=tuple(_PYTEST_PASSED_OVER.findall(text)),
    )


def _unittest_tally(text: str) -> Tally | None:
    summaries = _UNITTEST.findall(text)
    if not summaries:
        return None
    ran, details = summaries[-1]
    counts = {word: int(number) for word, number in re.findall(r"(\w+)=(\d+)", details)}
    skipped = counts.get("skipped", 0)
    expected_failures = counts.get("failures", 0)
    return Tally(max(0, int(ran) - skipped - expected_failures), skipped, expected_failures)
