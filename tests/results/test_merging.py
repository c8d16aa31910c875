from dataclasses import replace
from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st
from support.results import bisection, letters, results

from fixedin.reports.answers import answer
from fixedin.results.bisection_json import bisection_json
from fixedin.results.matrix import Results
from fixedin.results.matrix_json import matrix_json
from fixedin.results.merging import merged


def test_merge_fills_gaps_and_reports_conflicts():
    joined, conflicts = merged(results("ubp "), [("theirs", results("bppb"))])
    assert letters(joined) == "bbpb"
    assert [conflict.problem for conflict in conflicts] == [
        "pass on linux-x86_64, but bug on linux-x86_64 is kept"
    ]
    joined, conflicts = merged(results("b"), [("theirs", results("b", lock="other"))])
    assert "another lock" in conflicts[0].problem
    assert joined.cells[0].result.steps[0].lock == "abc"


def test_between_two_sources_a_failure_beats_a_pass():
    joined, conflicts = merged(Results(), [("a", results("pb")), ("b", results("bp"))])
    assert letters(joined) == "bb"
    assert [(conflict.source, conflict.image) for conflict in conflicts] == [
        ("a", "widget-1.0"),
        ("b", "widget-1.1"),
    ]


@st.composite
def sweeps(draw):
    """Some columns of one family, perhaps with a bisect, as one machine saw them."""
    made = results(
        draw(st.text("ppbbofue", min_size=1, max_size=6)), lock=draw(st.sampled_from("aab"))
    )
    images = made.images[draw(st.integers(0, len(made.images) - 1)) :]
    cells = [cell for cell in made.cells if cell.image in {image.name for image in images}]
    versions = st.sampled_from([f"1.{minor}.{patch}" for minor in range(4) for patch in (0, 5)])
    probes = draw(st.dictionaries(versions, st.sampled_from("ppbbou"), max_size=5))
    searches = (bisection(probes),) if probes else ()
    return replace(made, images=images, cells=tuple(cells), bisections=searches)


@settings(max_examples=150)
@given(st.lists(sweeps(), min_size=2, max_size=3))
def test_merging_gives_one_answer_in_any_order(sources):
    answers = []
    for order in permutations(enumerate(sources)):
        joined, conflicts = merged(Results(), [(str(name), source) for name, source in order])
        searches = list(map(bisection_json, joined.bisections))
        said = answer(joined, joined.cases[0])
        answers.append((matrix_json(joined), searches, said, len(conflicts)))
    assert all(other == answers[0] for other in answers)
