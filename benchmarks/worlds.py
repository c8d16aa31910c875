"""Scores the searches in simulated worlds, which are in tests/worlds."""

from __future__ import annotations

import argparse
import itertools
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

from worlds.asking import COMMANDS
from worlds.kinds import KINDS
from worlds.making import kind_of
from worlds.scoring import WHOLE_SHARE, WorldScore, describe, score

from benchmarks.upgrade_worlds import score_upgrades

_FALSE_SHARE_OF_FLAKY = 1 / 1000


def main() -> int:
    arguments = _parser().parse_args()
    if arguments.seed is not None:
        print(describe(arguments.seed))
        return 0
    if arguments.upgrade:
        return score_upgrades(range(arguments.first, arguments.first + arguments.count))
    seeds = _seeds(arguments.first, arguments.count, arguments.kind)
    scores = _score_all(seeds, arguments.jobs)
    _print_complaints(scores, arguments.complaints)
    _print_table(scores)
    misses = _misses(scores)
    print("", *(misses or ["All targets are met."]), sep="\n")
    return 1 if misses else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nox -s worlds --", description=__doc__)
    parser.add_argument("--count", type=_positive, default=1000, help="how many worlds")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("-j", "--jobs", type=_positive, default=1, help="processes")
    parser.add_argument("--kind", action="append", choices=KINDS, help="default: every kind")
    parser.add_argument("--upgrade", action="store_true", help="score `upgrade`, and no other")
    parser.add_argument("--seed", type=int, help="show this world, its answers and the complaints")
    parser.add_argument(
        "--complaints", type=int, default=10, metavar="N", help="list those of N worlds"
    )
    return parser


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def _seeds(first: int, count: int, kinds: Sequence[str] | None) -> list[int]:
    wanted = (seed for seed in itertools.count(first) if kind_of(seed) in (kinds or KINDS))
    return list(itertools.islice(wanted, count))


def _score_all(seeds: Sequence[int], jobs: int) -> list[WorldScore]:
    if jobs == 1:
        return [score(seed) for seed in seeds]
    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(score, seeds, chunksize=10))


def _print_complaints(scores: Sequence[WorldScore], most: int) -> None:
    faulted = [one for one in scores if one.complaints]
    faulted.sort(key=lambda one: not one.is_false)
    for one in faulted[:most]:
        print(*one.complaints, sep="\n")


def _print_table(scores: Sequence[WorldScore]) -> None:
    print(f"\nThree figures in a cell are those of {' / '.join(COMMANDS)}.\n")
    print("| kind | worlds | with a false claim | by command | whole answers | mean runs |")
    print("|---|---|---|---|---|---|")
    for kind in KINDS:
        if of_kind := [one for one in scores if one.kind == kind]:
            print(_row(kind, of_kind))
    print(_row("all", scores))


def _row(label: str, scores: Sequence[WorldScore]) -> str:
    false, runs = [], []
    for command in COMMANDS:
        false.append(str(sum(bool(one.false[command]) for one in scores)))
        runs.append(f"{mean(one.runs[command] for one in scores):.0f}")
    whole, answerable = _whole_answers(scores)
    cells = [
        label,
        str(len(scores)),
        str(sum(one.is_false for one in scores)),
        " / ".join(false),
        f"{whole} ({whole / answerable:.0%})" if answerable else "n/a",
        " / ".join(runs),
    ]
    return f"| {' | '.join(cells)} |"


def _whole_answers(scores: Sequence[WorldScore]) -> tuple[int, int]:
    """Returns how many worlds got their whole answer, and how many have one."""
    return sum(one.is_whole for one in scores), sum(one.has_answer for one in scores)


def _misses(scores: Sequence[WorldScore]) -> list[str]:
    misses = []
    steady = [one.is_false for one in scores if not one.is_flaky]
    if any(steady):
        misses.append(f"{sum(steady)} of {len(steady)} steady worlds have a false claim; none may.")
    flaky = [one.is_false for one in scores if one.is_flaky]
    if sum(flaky) > _FALSE_SHARE_OF_FLAKY * len(flaky):
        misses.append(f"{sum(flaky)} of {len(flaky)} flaky worlds have one; 1 in 1,000 may.")
    whole, answerable = _whole_answers(scores)
    if whole < WHOLE_SHARE * answerable:
        misses.append(f"{whole} of {answerable} answers are whole; {WHOLE_SHARE:.0%} must be.")
    return misses


if __name__ == "__main__":
    sys.exit(main())
