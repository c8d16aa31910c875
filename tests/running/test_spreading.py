"""Repeats take a second core only where it is idle, and where they are worth a container."""

import threading

import pytest

from fixedin.outcomes import Result, Verdict
from fixedin.running.spreading import Spreader


def ran(number, script_seconds, start=0.0):
    seconds = script_seconds + start
    return Result(Verdict.PASS, str(number), seconds=seconds, script_seconds=script_seconds)


def most_at_once(spreader, script_seconds, start=0.0):
    """Each repeat waits a moment for company."""
    pair = threading.Barrier(2)
    counts = [1]

    def attempt(number):
        if number:
            try:
                pair.wait(0.5)
                counts.append(2)
            except threading.BrokenBarrierError:
                pass
        return ran(number, script_seconds, start)

    results = spreader.attempts(attempt, range(3))
    assert [result.reason for result in results] == ["0", "1", "2"]
    return max(counts)


@pytest.mark.parametrize(
    ("jobs", "script_seconds", "start", "expected"),
    [(2, 5, 0.3, 2), (1, 5, 0.3, 1), (2, 0.01, 0, 1), (2, 0.3, 0.02, 2), (2, 0.3, 0.5, 1)],
)
def test_a_second_container_must_pay_for_its_start(jobs, script_seconds, start, expected):
    assert most_at_once(Spreader(jobs), script_seconds, start) == expected


def test_a_core_that_another_trial_has_is_not_taken():
    spreader = Spreader(2)
    seen = []

    def other_trial(number):
        seen.append(most_at_once(spreader, 5))
        return ran(number, 5)

    spreader.attempts(other_trial, range(1))
    assert seen == [1]


def test_no_repeat_starts_after_an_error():
    started = []

    def attempt(number):
        started.append(number)
        if number == 1:
            raise OSError("the disk is full")
        return ran(number, 0.01)

    with pytest.raises(OSError, match="full"):
        Spreader(2).attempts(attempt, range(9))
    assert started == [0, 1]
