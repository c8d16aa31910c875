import random

import pytest

from fixedin.search.confirming import next_run_count, runs_to_rule_out


@pytest.mark.parametrize(("enough", "rounds"), [(11, [3, 7, 11]), (5, [3, 5]), (1, [])])
def test_repeats_come_in_growing_rounds(enough, rounds):
    counts = [1]
    while counts[-1]:
        counts.append(next_run_count(counts[-1], enough))
    assert counts[1:-1] == rounds


@pytest.mark.parametrize("chance", [0.2, 0.5, 0.8])
def test_a_flaky_failure_is_seldom_ruled_out_by_luck(chance):
    coins = random.Random(0)
    failures = [sum(coins.random() < chance for _ in range(20)) for _ in range(500)]
    lucky = [(1 - chance) ** runs_to_rule_out(seen, 20, 0.01) for seen in failures if seen]
    assert sum(lucky) / len(lucky) < 0.02
