"""The values of --env, kept out of all that is stored or shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from fixedin.model import Step
from fixedin.needs import UnmetNeeds
from fixedin.outcomes import Outcome
from fixedin.suites import FailedTest, SuiteRun

_SHORTEST = 4  # hiding every "1" or "cpu" would ruin a log


def hidden(step: Step, outcome: Outcome) -> Outcome:
    return _replaced(outcome, _pairs(step))


def revealed(step: Step, outcome: Outcome) -> Outcome:
    return _replaced(outcome, [(name, value) for value, name in _pairs(step)])


def revealed_tests(step: Step, tests: Iterable[str]) -> list[str]:
    plain = revealed(step, Outcome("", tests=SuiteRun(frozenset(tests)))).tests
    return sorted(plain.passed) if plain else []


def _pairs(step: Step) -> list[tuple[str, str]]:
    """Each value, the longest first, and what stands for it."""
    pairs = [(value, f"${{{name}}}") for name, value in step.variables if len(value) >= _SHORTEST]
    return sorted(pairs, key=lambda pair: -len(pair[0]))


def _replaced(outcome: Outcome, pairs: list[tuple[str, str]]) -> Outcome:
    if not pairs:
        return outcome
    change = _changer(dict(pairs))

    def in_needs(needs: UnmetNeeds) -> UnmetNeeds:
        return needs and tuple(replace(need, name=change(need.name)) for need in needs)

    def in_test(one: FailedTest) -> FailedTest:
        texts = change(one.test), change(one.error), change(one.output)
        return FailedTest(*texts, in_needs(one.unmet))

    tests = outcome.tests
    if tests:
        failed = tuple(map(in_test, tests.failed))
        tests = replace(tests, passed=frozenset(map(change, tests.passed)), failed=failed)
    return replace(
        outcome, output=change(outcome.output), tests=tests, unmet=in_needs(outcome.unmet)
    )


def _changer(replacements: dict[str, str]) -> Callable[[str], str]:
    """In one pass, since a value may be part of another's name."""
    pattern = re.compile("|".join(map(re.escape, replacements)))
    return lambda text: pattern.sub(lambda match: replacements[match[0]], text)
