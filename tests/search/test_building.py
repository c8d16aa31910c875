"""A release without a wheel is built only where the answer depends on it."""

import pytest

from fixedin.outcomes import Result, Verdict
from fixedin.search.ordered import boundaries
from fixedin.search.walk import SearchInput, walk

VERDICTS = {"p": Verdict.PASS, "b": Verdict.BUG, "u": Verdict.UNAVAILABLE}


def searched(history, hints=()):
    """A capital letter is a release that has to be built."""
    to_build = {number for number, letter in enumerate(history) if letter.isupper()}
    built = set()

    def run(numbers):
        built.update(to_build.intersection(numbers))
        return [Result(VERDICTS[history[number].lower()]) for number in numbers]

    given = SearchInput([None] * len(history), hints=hints, to_build=to_build)
    results = walk(given, run, run, width=2)
    return boundaries({number: result.verdict for number, result in results.items()}), built


@pytest.mark.parametrize("history", ["P" * 25 + "ppbbpp", "pPpPpbbBbb", "U" * 25 + "pb"])
def test_nothing_is_built_for_a_boundary_between_wheels(history):
    found, built = searched(history)
    assert found and all(after == before + 1 for before, after in found)
    assert built == set()


def test_a_boundary_among_source_archives_is_still_found():
    found, built = searched("P" * 20 + "B" * 5 + "bbpp")
    assert found == [(19, 20), (26, 27)]
    assert len(built) <= 7


def test_builds_that_keep_failing_are_given_up_unless_the_user_asks_for_them():
    history = "U" * 25 + "bbpp"
    found, built = searched(history)
    assert (found, len(built)) == ([(26, 27)], 4)
    assert len(searched(history, hints=range(len(history)))[1]) == 25
