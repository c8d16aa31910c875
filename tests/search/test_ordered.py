import math

from hypothesis import given
from hypothesis import strategies as st
from support.results import LETTERS

from fixedin.outcomes import Verdict
from fixedin.search.ordered import boundaries, next_probes


def histories(letters):
    stretch = st.tuples(st.sampled_from(letters), st.integers(1, 40))
    stretches = st.lists(stretch, min_size=1, max_size=7)
    return stretches.map(lambda parts: [LETTERS[letter] for letter, n in parts for _ in range(n)])


def searched(history, hints=(), width=1, at_hand=()):
    seen = {number: history[number] for number in hints}
    while probes := next_probes(len(history), seen, width, at_hand=at_hand):
        assert len(probes) == len(set(probes)) <= width
        assert not set(probes) & set(seen)
        seen |= {number: history[number] for number in probes}
    return seen


@given(histories("ppbbouf"), st.integers(1, 8), st.data())
def test_no_boundary_is_false_and_none_hides_an_untested_release(history, width, data):
    hints = data.draw(st.lists(st.integers(0, len(history) - 1), max_size=2))
    at_hand = data.draw(st.sets(st.integers(0, len(history) - 1)))
    seen = searched(history, hints, width, at_hand)
    true = boundaries(dict(enumerate(history)))
    for before, after in boundaries(seen):
        assert (before, after) in true
        assert set(range(before, after)) <= set(seen)
    assert (Verdict.BUG in seen.values()) == (Verdict.BUG in history)
    decided = [number for number, verdict in enumerate(history) if verdict.decisive]
    assert not decided or decided[-1] in seen, "fixed or not is said of the newest that can tell"


@given(histories("pou"), histories("bou"), histories("pou"), st.integers(1, 4))
def test_both_sides_of_a_lone_window_are_found(before, window, after, width):
    history = [*before, *window, Verdict.BUG, *after]
    assert boundaries(searched(history, width=width)) == boundaries(dict(enumerate(history)))


@given(histories("pb").filter(lambda history: Verdict.BUG in history), st.data())
def test_a_known_bad_release_makes_it_logarithmic(history, data):
    bad = data.draw(st.sampled_from([n for n, v in enumerate(history) if v is Verdict.BUG]))
    assert len(searched(history, [bad])) <= 2 * math.ceil(math.log2(len(history))) + 4


def test_it_uses_every_worker():
    assert next_probes(100, {0: Verdict.BUG, 99: Verdict.PASS}, 3) == [24, 49, 74]
    assert len(next_probes(100, {}, 8)) == 8


def test_a_downloaded_release_is_taken_if_it_is_near_the_middle():
    ends = {0: Verdict.BUG, 99: Verdict.PASS}
    assert next_probes(100, ends, 1, at_hand=[3, 40, 70]) == [40]
    assert next_probes(100, ends, 1, at_hand=[3, 90]) == [49]
