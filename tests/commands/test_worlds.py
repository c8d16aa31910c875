"""`why`, `blame` and `bisect` in simulated worlds. `nox -s worlds -- --seed N` shows one."""

import pytest
from worlds.asking import ask
from worlds.kinds import KINDS
from worlds.making import make_world
from worlds.scoring import WHOLE_SHARE, score

from fixedin.probing import remedies
from fixedin.probing.prober import Prober
from fixedin.probing.whole_command import WholeRun

CHUNK = 2 * len(KINDS)


@pytest.mark.parametrize("first", range(0, 7 * CHUNK, CHUNK))
def test_no_claim_is_false_and_nearly_every_answer_is_whole(first):
    scores = [score(seed) for seed in range(first, first + CHUNK)]
    complaints = "\n".join(line for one in scores for line in one.complaints)
    assert not any(one.is_false for one in scores), complaints
    are_whole = [one.is_whole for one in scores if one.has_answer]
    assert sum(are_whole) >= WHOLE_SHARE * len(are_whole), complaints


def seeds_of(kind, count):
    return range(list(KINDS).index(kind), count * len(KINDS), len(KINDS))


def why_in(world):
    return ask(world, ("why",))["why"].document


def test_the_checker_catches_a_search_that_confirms_nothing(monkeypatch):
    monkeypatch.setattr(Prober, "confirm", lambda self, probes, most=None: list(probes))
    assert any(score(seed).is_false for seed in seeds_of("flaky-everywhere", 12))


@pytest.mark.parametrize("kind", ["harmful-fix", "harmful-pin"])
def test_the_checker_catches_a_remedy_that_ran_only_the_watched_tests(monkeypatch, kind):
    def on_the_watched_tests(bug, changed, tests):
        probe = bug.prober.probe_one(changed)
        return WholeRun(probe.result, None if probe.sighting.is_gone else "it fails")

    monkeypatch.setattr(remedies, "try_cure", on_the_watched_tests)
    assert all(score(seed, ("why",)).is_false for seed in seeds_of(kind, 3))


@pytest.mark.parametrize("seed", seeds_of("flaky-everywhere", 10))
def test_a_failure_that_comes_and_goes_names_no_release(seed):
    found = why_in(make_world(seed))
    assert (found["breaks"], found["fixes"], found["pins"]) == ([], [], [])
    assert (found["starts"], found["ends"]) == (None, None)


@pytest.mark.parametrize("seed", seeds_of("flaky-break", 5))
def test_a_failure_in_some_runs_is_reproduced_and_has_its_release(seed):
    world = make_world(seed)
    found = why_in(world)
    (span,) = world.faults[0].spans
    assert found["flaky"] and found["pins"]
    assert (found["broke"]["package"], found["broke"]["after"]) == (span.package, span.first)


@pytest.mark.parametrize("seed", seeds_of("flaky-tests", 5))
def test_flaky_tests_are_named_and_are_not_the_break(seed):
    world = make_world(seed)
    found = why_in(world)
    (note,) = [note for note in found["notes"] if note.startswith("These tests are flaky")]
    named = {test for test in world.program.calls if f"{test}," in note or f"{test}." in note}
    assert named and named <= world.hopeless_tests
    assert found["breaks"] and not world.hopeless_tests & set(found["tests"])


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(10056, id="a pin pulls the other test's cause back"),
        pytest.param(10066, id="a flaky release passes once, and fails with today's dependencies"),
        pytest.param(30112, id="a release pulls another break along, which has its own tests"),
        pytest.param(4132, id="the release that gives the rate fails more often than usual"),
        pytest.param(30536, id="a flaky release passes 18 times in a row"),
        pytest.param(10104, id="another package's failure takes over before anything passes"),
    ],
)
def test_rare_worlds_get_their_whole_answer(seed):
    assert score(seed).complaints == []


@pytest.mark.parametrize(
    ("seed", "command"), [(20799, "blame"), (20958, "blame"), (21118, "bisect")]
)
def test_what_a_cause_only_requires_gives_neither_its_error_nor_its_name(seed, command):
    assert not score(seed, (command,)).is_false


@pytest.mark.parametrize(("seed", "command"), [(10135, "blame"), (20071, "bisect")])
def test_a_cause_is_not_padded_by_a_lucky_pass(seed, command):
    assert score(seed, (command,)).complaints == []


def test_a_release_gets_no_credit_for_a_dependency_that_it_does_not_hold_back():
    assert not score(4775, ("why",)).is_false


def test_mixes_are_confirmed_once_any_release_has_varied():
    assert not score(30099, ("bisect",)).is_false
