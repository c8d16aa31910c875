from hypothesis import given
from hypothesis import strategies as st

from fixedin.search.commits import first_with_change
from fixedin.search.groups import flipping_group


@given(st.integers(1, 40), st.randoms(use_true_random=False), st.sampled_from([0, 0.3]))
def test_the_first_commit_is_never_ruled_out_and_is_alone_if_all_run(size, chance, broken):
    parents = {0: ["base"]}
    for number in range(1, size):
        parents[number] = [number - 1] if chance.random() < 0.7 else [chance.randrange(number)]
    parents[size] = list(range(size))  # it merges every branch
    first = chance.randrange(size + 1)
    has = {"base": False}
    for commit, own in parents.items():
        has[commit] = commit == first or any(has[parent] for parent in own)
    skipped = {commit for commit in parents if chance.random() < broken}
    found = first_with_change(parents, lambda sha: None if sha in skipped else has[sha], 100)
    assert first in found and (skipped or found == [first])


def test_a_long_history_takes_few_runs():
    asked = []
    parents = {number: [number - 1] for number in range(1356)}
    assert first_with_change(parents, lambda sha: asked.append(sha) or sha >= 900, 40) == [900]
    assert len(asked) <= 11


def test_a_broken_group_is_halved_and_a_cause_may_span_groups():
    def found(tiers, run):
        return flipping_group(tiers, [0, 1], run, lambda: True)

    assert found(
        [["a"], list("bcde")], lambda group, _: None if "b" in group else "e" in group
    ) == (["d", "e"], 0)
    assert found([["a"], ["b"]], lambda group, _: len(group) == 2) == (["a", "b"], 0)
    assert found([["a"]], lambda _, end: end == 1) == (["a"], 1)
    assert found([["a", "b"]], lambda *_: None) is None
