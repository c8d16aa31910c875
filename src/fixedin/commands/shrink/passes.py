"""The passes that propose smaller models. A poor proposal costs runs, and never correctness."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count, product

from fixedin.commands.shrink.cutter import Outline
from fixedin.commands.shrink.shrinking import Attempted, Shrinking
from fixedin.errors import FixedinError
from fixedin.models.guest.lines import Feeding
from fixedin.probing.model_failures import named_in
from fixedin.search.minimise import Among, first_to_flip, smallest
from fixedin.search.subgraphs import Nodes, smallest_subgraph

_FEEDINGS = (Feeding.AS_DECLARED, Feeding.AS_RECORDED, Feeding.ONLY_FLOATS)
_SMALL_SIZES = (2, 4, 8, 16)
_SMALL_ENOUGH = 4
_TRIES_IN_VAIN = 30
_MOST_SIZES = 8
_MOST_NAMED = 12
_MOST_REPLACED_IN_TURN = 20
_SEEDS = (0, 1, 2)


class NoCutFails(FixedinError):
    """The file fails, and a model of all its nodes does not."""


@dataclass(frozen=True)
class StillOwn:
    """What of the user's could not be replaced, since the failure went with it."""

    names: bool = True
    data: bool = True


def shrink_fully(state: Shrinking, log: str) -> None:
    """`log` is that of the whole model's failure. In the end, no node can be left out."""
    _fewest_nodes(state, log)
    _leave_the_file(state)
    while _goes_inside(state):
        _fewest_nodes(state, log)
    state.current = state.best
    while True:
        nodes = state.current.nodes
        _hollow(state)
        _plainest_inputs(state)
        _smaller_tensors(state)
        _one_node_less(state)
        if state.current.nodes == nodes:
            return
        _fewest_nodes(state, log)


def made_private(state: Shrinking) -> StillOwn:
    state.current = state.best
    has_own_names = not state.adopts("rename")
    names = state.cutter.own_data(state.current)

    def replaces(some: list[str]) -> bool:
        return any(state.adopts("replace", some, seed) for seed in _SEEDS)

    if not names or replaces(names):
        return StillOwn(has_own_names, data=False)
    replaced = [name for name in names[:_MOST_REPLACED_IN_TURN] if replaces([name])]
    return StillOwn(has_own_names, data=replaced != names)


def _fewest_nodes(state: Shrinking, log: str) -> None:
    base = state.current
    outline = state.cutter.outline(base)
    feedings = list(_FEEDINGS)
    tries = count(1)

    def shows(nodes: Nodes) -> bool:
        if next(tries) == _TRIES_IN_VAIN:
            _leave_the_file(state)
        for feeding in feedings:
            tried = state.attempt(base, "cut", sorted(nodes), feeding)
            if tried is Attempted.COUNTS:
                feedings.sort(key=lambda other: other != feeding)
                return True
            if tried is Attempted.PASSES:  # other feedings get their turn when few nodes are left
                break
        return False

    after = [node.drawn.after for node in outline.nodes]
    smallest_subgraph(after, _suspects(outline, log), shows)


def _leave_the_file(state: Shrinking) -> None:
    """If no cut has failed so far, one of all the nodes must, or the search has no end."""
    nodes = [] if state.current.folder else state.cutter.outline(state.current).nodes
    if nodes and not any(state.adopts("cut", [*range(len(nodes))], way) for way in _FEEDINGS):
        raise NoCutFails(
            "With all of its nodes and nothing else, the model no longer fails that way. The cause "
            "may be a weight that no node uses, external data, or the order of its nodes."
        )


def _one_node_less(state: Shrinking) -> None:
    """With other sizes or inputs, a node may no longer be needed."""
    nodes = set(range(len(state.cutter.outline(state.current).nodes)))
    rests = [sorted(nodes - {node}) for node in nodes if len(nodes) > 1]
    base = state.current
    for rest, feeding in product(rests, _FEEDINGS):
        state.attempt(base, "cut", rest, feeding)
        if state.current.nodes < base.nodes:
            return
        state.current = state.best = base  # the node came along, since its value cannot be fed


def _suspects(outline: Outline, log: str) -> list[int]:
    """Returns the nodes that the log names. It may give only a node's operator."""
    places = {name: place for place, node in enumerate(outline.nodes) for name in node.names}
    names = [name for name in named_in(log, places) if len(name) > 2]
    found = [places[name] for name in names if not any(name in one != name for one in names)]
    first_of = {node.drawn.op: place for place, node in reversed(list(enumerate(outline.nodes)))}
    ops = {outline.nodes[place].drawn.op for place in found}
    found += [first_of[op] for op in named_in(log, first_of) if op not in ops]
    return list(dict.fromkeys(found))[:_MOST_NAMED]


def _goes_inside(state: Shrinking) -> bool:
    base = state.current
    for place, node in enumerate(state.cutter.outline(base).nodes):
        if any(state.adopts("inline", place, way) for way in range(node.ways_in)):
            return state.current != base  # onnx leaves a function that it cannot inline
    return False


def _hollow(state: Shrinking) -> None:
    """The failure needs the If, Loop or Scan itself, but maybe little of what is in it."""
    for place, node in enumerate(state.cutter.outline(state.current).nodes):
        if node.in_bodies and not state.adopts("hollow", place, []):
            _fewest_within(state, place, node.in_bodies)


def _fewest_within(state: Shrinking, place: int, total: int) -> None:
    base = state.current

    def shows(kept: frozenset[str]) -> bool:
        return state.attempt(base, "hollow", place, sorted(map(int, kept))) is Attempted.COUNTS

    smallest(Among(list(map(str, range(total))), first_to_flip(shows)))


def _plainest_inputs(state: Shrinking) -> None:
    """With fixed sizes and only floats as inputs, the model fails on made-up inputs too."""
    nodes = list(range(len(state.cutter.outline(state.current).nodes)))
    if not state.adopts("cut", nodes, Feeding.ONLY_FLOATS):
        state.adopts("cut", nodes, Feeding.AS_RECORDED)


def _smaller_tensors(state: Shrinking) -> None:
    for size in state.cutter.outline(state.current).sizes[:_MOST_SIZES]:
        for smaller in _SMALL_SIZES if size > _SMALL_ENOUGH else ():
            if smaller >= size or state.adopts("resize", size, smaller):
                break
