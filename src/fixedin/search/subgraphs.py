"""The fewest nodes of a graph that show a failure. Nodes are numbered in running order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from fixedin.search.minimise import Among, first_to_flip, smallest

Nodes = frozenset[int]
Shows = Callable[[Nodes], bool]  # after True, only subsets of that set are asked about

_DISTANCES = (0, 1, 2, 4, 8)
_MOST_ALONE = 4
_FEW = 8  # so few go straight to the minimiser


def smallest_subgraph(
    after: Sequence[Collection[int]], suspects: Sequence[int], shows: Shows
) -> list[int]:
    """`after` has the nodes that feed each node. All of the nodes together show the failure."""
    shows = cache(shows)
    nodes = list(range(len(after)))
    if len(nodes) > _FEW:
        nodes = _near(after, suspects, nodes, shows)
    if len(nodes) > _FEW:
        nodes = _shortest(nodes, shows)
        nodes = _near(after, nodes[-1:], nodes, shows)
    if len(nodes) > _FEW:
        nodes = _shortest(nodes[::-1], shows)[::-1]
    run = first_to_flip(lambda subset: shows(frozenset(map(int, subset))))
    return list(map(int, smallest(Among(list(map(str, nodes)), run))))


def _shortest(nodes: list[int], shows: Shows) -> list[int]:
    """Bisects for the shortest start of the list that shows it."""
    too_few, enough = 0, len(nodes)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if shows(frozenset(nodes[:middle])):
            enough = middle
        else:
            too_few = middle
    return nodes[:enough]


def _near(
    after: Sequence[Collection[int]], suspects: Sequence[int], nodes: list[int], shows: Shows
) -> list[int]:
    """Tries the suspects, and then more and more of what surrounds them."""
    alone = [frozenset([node]) for node in suspects[:_MOST_ALONE]]
    for subset in (*alone, *_around(after, frozenset(suspects), frozenset(nodes))):
        if 0 < len(subset) < len(nodes) and shows(subset):
            return sorted(subset)
    return nodes


def _around(after: Sequence[Collection[int]], start: Nodes, within: Nodes) -> Iterator[Nodes]:
    neighbours = defaultdict(set)
    for node, feeders in enumerate(after):
        for feeder in feeders:
            neighbours[node].add(feeder)
            neighbours[feeder].add(node)
    reached = start
    for distance in range(_DISTANCES[-1] + 1):
        if distance in _DISTANCES:
            yield reached
        reached = within & reached.union(*(neighbours[node] for node in reached))
