from hypothesis import given
from hypothesis import strategies as st

from fixedin.outcomes import Verdict
from fixedin.search.nearest import nearest_boundary, next_dates, next_releases

KINDS = {"p": Verdict.PASS, "b": Verdict.BUG, "o": Verdict.OTHER, "u": Verdict.UNAVAILABLE}


def walked(choose, states, width, known=(0,)):
    seen = {number: KINDS[states[number]] for number in known}
    while numbers := choose(len(states), seen, width):
        assert not seen.keys() & set(numbers)
        seen |= {number: KINDS[states[number]] for number in numbers}
    return seen


@given(st.text("pbou", max_size=40), st.integers(1, 4))
def test_a_boundary_is_a_failure_and_a_pass_with_nothing_between_that_can_run(middle, width):
    states = f"b{middle}p"
    seen = walked(next_releases, states, width, (0, len(states) - 1))
    failing, passing = nearest_boundary(seen)
    assert states[failing] in "bo" and states[passing] == "p"
    assert set(states[failing + 1 : passing]) <= {"u"}


def test_a_near_fix_is_found_before_a_far_one_and_in_few_runs():
    states = "bp" + "b" * 200 + "p"
    seen = walked(next_releases, states, 1, (0, len(states) - 1))
    assert nearest_boundary(seen) == (0, 1) and len(seen) == 3


def test_dates_are_stepped_in_growing_steps_until_one_passes():
    assert list(walked(next_dates, "b" * 20 + "p" * 80, 1)) == [0, 1, 3, 7, 15, 31]


def test_a_pass_just_before_the_script_stops_running_is_found():
    seen = walked(next_dates, "b" * 10 + "p" + "o" * 80, 1)
    assert seen[10] is Verdict.PASS


def test_dates_far_past_the_last_that_runs_are_left_alone():
    assert max(walked(next_dates, "bb" + "u" * 98, 2)) <= 16
