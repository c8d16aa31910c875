"""Scores `upgrade` in simulated worlds, and counts the environments that a wide stack takes."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import mean

from worlds.asking import ask_upgrade
from worlds.upgrade_checker import upgrade_complaints
from worlds.upgrading import make_upgrade_world, make_wide_world

_SIZES = ((25, 3), (100, 3), (200, 3), (100, 1), (100, 6))  # packages and blockers
_WORLDS_OF_A_SIZE = 10


def score_upgrades(seeds: Sequence[int]) -> int:
    """Returns the exit status."""
    wrong = 0
    for seed in seeds:
        made = make_upgrade_world(seed)
        if complaints := upgrade_complaints(made, ask_upgrade(made.world, made.start)):
            print(f"seed {seed}: {'; '.join(complaints)}")
            wrong += 1
    print(f"{wrong} of {len(seeds)} answers are wrong.\n")
    print("| packages | blockers | mean environments | most |\n|---|---|---|---|")
    for packages, blockers in _SIZES:
        counts = []
        for seed in seeds[:_WORLDS_OF_A_SIZE]:
            made = make_wide_world(seed, packages, blockers)
            reply = ask_upgrade(made.world, made.start)
            wrong += bool(upgrade_complaints(made, reply))
            counts.append(reply.document["environments"])
        print(f"| {packages} | {blockers} | {mean(counts):.0f} | {max(counts)} |")
    return 1 if wrong else 0
