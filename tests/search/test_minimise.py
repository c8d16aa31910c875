from hypothesis import given
from hypothesis import strategies as st

from fixedin.search.minimise import smallest


@given(st.integers(1, 14), st.data())
def test_the_smallest_flipping_set_is_found(size, data):
    packages = [f"p{n}" for n in range(size)]
    cause = data.draw(st.sets(st.sampled_from(packages), min_size=1, max_size=3))
    assert set(smallest(packages, lambda subsets: [cause <= each for each in subsets])) == cause


def test_a_single_cause_is_found_among_mixes_that_will_not_run():
    def flips(subsets):
        return [("c" in each) if len(each) in (1, 6) else None for each in subsets]

    assert smallest(list("abcdef"), flips) == ["c"]
