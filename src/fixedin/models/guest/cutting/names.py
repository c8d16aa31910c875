"""The names in a graph: which a node needs, which a graph defines, and changing them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..reference.graphs import Proto, nodes_within, subgraphs


def graphs_within(holder: Proto) -> Iterator[Proto]:
    """Yields the graphs in the nodes of a graph or a function, at any depth."""
    for node in nodes_within(holder):
        yield from subgraphs(node)


def defined_in(graph: Proto) -> set[str]:
    """Returns the values that the graph itself defines."""
    names = {name for node in graph.node for name in node.output}
    names |= {value.name for value in (*graph.input, *graph.initializer)}
    return names | {tensor.values.name for tensor in graph.sparse_initializer}


def needed_by(node: Proto) -> list[str]:
    """Returns its inputs, and the outer values that its graphs use."""
    names = list(node.input)
    for graph in subgraphs(node):
        used = [name for inner in graph.node for name in needed_by(inner)]
        used += [output.name for output in graph.output]
        own = defined_in(graph)
        names += [name for name in used if name not in own]
    return [name for name in dict.fromkeys(names) if name]


def in_running_order(nodes: Sequence[Proto]) -> list[Proto]:
    """Some converters append their nodes at the end. Nodes that are in order stay so."""
    makers = {name: place for place, node in enumerate(nodes) for name in node.output}
    ordered = []
    seen = set()
    waiting = [(place, False) for place in reversed(range(len(nodes)))]
    while waiting:
        place, is_ready = waiting.pop()
        if is_ready:
            ordered.append(nodes[place])
        elif place not in seen:
            seen.add(place)
            waiting.append((place, True))
            waiting += [(makers[name], False) for name in needed_by(nodes[place]) if name in makers]
    return ordered


def rename_values(holder: Proto, new_name: Callable[[str], str]) -> None:
    """Renames every value in a graph or a function, and in the graphs within it."""
    for node in nodes_within(holder):
        node.input[:] = [name and new_name(name) for name in node.input]
        node.output[:] = [name and new_name(name) for name in node.output]
    is_a_graph = hasattr(holder, "initializer")
    if not is_a_graph:
        holder.input[:] = [new_name(name) for name in holder.input]
        holder.output[:] = [new_name(name) for name in holder.output]
    for graph in [*([holder] if is_a_graph else []), *graphs_within(holder)]:
        sparse = [tensor.values for tensor in graph.sparse_initializer]
        for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer, *sparse):
            value.name = new_name(value.name)
