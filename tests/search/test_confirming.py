import pytest

from fixedin.outcomes import Result, Verdict
from fixedin.search.confirming import next_run_count


@pytest.mark.parametrize(
    ("seconds", "repeat", "saw_flaky", "rounds"),
    [
        (1, 1, False, [3, 7, 11]),
        (60, 1, False, [3, 5]),
        (60, 1, True, [3, 7, 11]),
        (1, 24, False, [25]),
    ],
)
def test_slow_runs_are_confirmed_less_often_unless_something_is_flaky(
    seconds, repeat, saw_flaky, rounds
):
    counts = [repeat]
    while counts[-1]:
        result = Result(Verdict.PASS, counts={"pass": counts[-1]}, seconds=seconds)
        counts.append(next_run_count(result, repeat, saw_flaky))
    assert counts[1:-1] == rounds
