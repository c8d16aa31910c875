import itertools
import random

import pytest

from fixedin.search.measuring import Gap, take_turns


def gap(first, second):
    return take_turns(itertools.cycle(first).__next__, itertools.cycle(second).__next__, 1.5)


@pytest.mark.parametrize(
    ("first", "second", "found", "rounds"),
    [
        ([1], [1.1], Gap.SAME, 2),
        ([1], [1.4], Gap.SAME, 6),
        ([1], [2], Gap.MORE, 6),
        ([10], [1], Gap.LESS, 3),
        ([1], [2, 2, 2, 2, 2, 1], Gap.SAME, 10),
        ([1], [1, 3], Gap.SAME, 5),
        ([3, *[1] * 9], [2], Gap.MORE, 10),
        ([1, 1.9, 1.8], [2, 3, 3.5], Gap.MORE, 10),
        ([*[1.6] * 7, 1], [2, 3, 3.5], Gap.MORE, 8),
        ([1, 3], [2], Gap.NOISE, 15),
    ],
)
def test_it_measures_until_it_can_tell(first, second, found, rounds):
    turns = gap(first, second)
    assert (turns.gap, turns.rounds) == (found, rounds)


def test_the_two_take_turns_at_going_first():
    order = []
    take_turns(lambda: order.append("a") or 1, lambda: order.append("b") or 1, 1.5)
    assert "".join(order) == "abba"


def test_a_machine_that_often_stalls_rarely_fakes_or_hides_a_difference():
    chance = random.Random(0)

    def noisy(seconds):
        return lambda: seconds * (chance.uniform(1, 3) if chance.random() < 0.2 else 1)

    equal = [take_turns(noisy(1), noisy(1), 1.5).gap for _ in range(2000)]
    twofold = [take_turns(noisy(1), noisy(2), 1.5).gap for _ in range(2000)]
    assert equal.count(Gap.MORE) + equal.count(Gap.LESS) <= 1
    assert twofold.count(Gap.MORE) >= 1950


def test_a_machine_whose_speed_swings_twofold_rarely_fakes_or_hides_a_difference():
    chance = random.Random(0)

    def swinging(seconds):
        return lambda: seconds * chance.choice([1, chance.uniform(1, 2), chance.uniform(1.5, 2)])

    equal = [take_turns(swinging(1), swinging(1), 1.5).gap for _ in range(2000)]
    twofold = [take_turns(swinging(1), swinging(2), 1.5).gap for _ in range(2000)]
    assert equal.count(Gap.MORE) + equal.count(Gap.LESS) <= 4
    assert twofold.count(Gap.MORE) >= 1940
