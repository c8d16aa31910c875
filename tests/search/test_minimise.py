from hypothesis import given
from hypothesis import strategies as st

from fixedin.search.minimise import Among, smallest


@given(st.integers(1, 14), st.data())
def test_the_smallest_flipping_set_is_found(size, data):
    packages = [f"p{n}" for n in range(size)]
    cause = data.draw(st.sets(st.sampled_from(packages), min_size=1, max_size=3))
    differences = Among(packages, lambda subsets: [cause <= each for each in subsets])
    assert set(smallest(differences)) == cause


def test_a_single_cause_is_found_among_mixes_that_will_not_run():
    def flips(subsets):
        return [("c" in each) if len(each) in (1, 6) else None for each in subsets]

    assert smallest(Among("abcdef", flips)) == ["c"]


@given(st.integers(1, 12), st.randoms(use_true_random=False))
def test_the_answer_flips_and_needs_every_member_whatever_else_is_broken(size, chance):
    members = [f"m{n}" for n in range(size)]
    outcomes = {frozenset(): False, frozenset(members): True}

    def flips(subsets):
        return [outcomes.setdefault(each, chance.choice([True, False, None])) for each in subsets]

    found = frozenset(smallest(Among(members, flips)))
    assert outcomes[found] is True
    assert all(outcomes[found - {member}] is not True for member in found)
