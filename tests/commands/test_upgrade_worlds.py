"""`upgrade` in simulated worlds. `nox -s worlds -- --upgrade` scores many more."""

import pytest
from worlds.asking import ask_upgrade
from worlds.upgrade_checker import upgrade_complaints
from worlds.upgrading import make_upgrade_world, make_wide_world

from fixedin.commands.upgrade import search


def complaints_in(seeds):
    found = []
    for seed in seeds:
        made = make_upgrade_world(seed)
        for complaint in upgrade_complaints(made, ask_upgrade(made.world, made.start)):
            found.append(f"{seed}: {complaint}")
    return found


@pytest.mark.parametrize("first", [0, 40])
def test_the_set_passes_nothing_can_go_higher_and_each_held_line_is_true(first):
    assert complaints_in(range(first, first + 40)) == []


def test_a_resolver_that_spares_another_package_hides_no_release():
    assert complaints_in([154, 596, 2052, 2338]) == []


def test_a_pair_moves_together_beside_a_third_that_fails_alike():
    assert complaints_in([2804]) == []


def test_the_checker_catches_a_search_that_never_moves_two_together(monkeypatch):
    monkeypatch.setattr(search, "raise_together", lambda *_: None)
    assert any("it still passes" in line for line in complaints_in([100]))


def environments_for(packages, blockers, seed=0):
    made = make_wide_world(seed, packages, blockers)
    reply = ask_upgrade(made.world, made.start)
    assert upgrade_complaints(made, reply) == []
    assert len(reply.document["held"]) == blockers
    return reply.document["environments"]


def test_the_environments_grow_with_the_blockers_and_not_with_the_packages():
    usual = environments_for(100, 3)
    assert usual <= 60
    assert environments_for(100, 0) == 2
    assert environments_for(100, 1) < usual < 2 * environments_for(25, 3)
