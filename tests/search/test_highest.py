from hypothesis import given
from hypothesis import strategies as st

from fixedin.search.highest import NONE_PASSES, next_highest


def search(states):
    """A state is p(ass), u(nbuilt), or a letter for one way to fail."""
    passing, failures, skipped, runs = NONE_PASSES, {}, set(), 0
    while (number := next_highest(len(states), passing, failures, skipped)) is not None:
        runs += 1
        if states[number] == "p":
            passing = number
        elif states[number] == "u":
            skipped.add(number)
        else:
            failures[number] = states[number]
    return passing, runs


@given(st.text("pabu", max_size=10))
def test_of_a_few_releases_the_highest_that_passes_is_always_found(states):
    assert search(states)[0] == states.rfind("p")


@given(st.integers(0, 90), st.integers(1, 3), st.integers(1, 90))
def test_a_short_window_between_two_different_failures_is_found_in_few_runs(a, p, b):
    passing, runs = search("a" * a + "p" * p + "b" * b)
    assert passing == a + p - 1 and runs <= 20
