import random

import pytest

from fixedin.search.subgraphs import smallest_subgraph


def chain(count):
    return [[node - 1] if node else [] for node in range(count)]


@pytest.mark.parametrize("seed", range(50))
def test_any_planted_set_is_found_whatever_the_suspects(seed):
    chance = random.Random(seed)
    count = chance.randint(1, 300)
    after = [chance.sample(range(node), min(node, 2)) for node in range(count)]
    guilty = set(chance.sample(range(count), min(count, chance.randint(1, 4))))
    suspects = chance.sample(range(count), min(count, chance.randint(0, 3)))
    assert smallest_subgraph(after, suspects, guilty.issubset) == sorted(guilty)


@pytest.mark.parametrize(("suspects", "most_runs"), [([2500], 1), ([], 20)])
def test_one_node_of_thousands_takes_few_runs(suspects, most_runs):
    asked = []

    def shows(nodes):
        asked.append(nodes)
        return 2500 in nodes

    assert smallest_subgraph(chain(4000), suspects, shows) == [2500]
    assert len(asked) <= most_runs
