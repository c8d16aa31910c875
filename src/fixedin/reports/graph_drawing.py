"""A small graph, with one row for each node: as text, as Mermaid, and as the parts of an SVG."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fixedin.results.shrunk import SmallNode
from fixedin.text import one_line, some_of

_LONGEST_NAME = 60
_ROW, _BOX, _LEFT, _CHARACTER = 44, 26, 60, 8  # pixels


@dataclass(frozen=True)
class DrawnBox:
    x: int
    y: int
    width: int
    height: int
    op: str
    details: str


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    boxes: list[DrawnBox]
    paths: list[str]


def details(node: SmallNode) -> str:
    parts = [f"'{one_line(node.name, _LONGEST_NAME)}'"] if node.name else []
    parts += [f"holds {some_of(node.holds, 6)}"] if node.holds else []
    parts += [f"in: {some_of(node.takes)}"] if node.takes else []
    parts += [f"out: {some_of(node.gives)}"] if node.gives else []
    return one_line("  ".join(parts), 300).replace(" in: ", "  in: ").replace(" out: ", "  out: ")


def graph_text(nodes: Sequence[SmallNode]) -> list[str]:
    ops = [one_line(node.op, _LONGEST_NAME) for node in nodes]
    rails = _rails(nodes)
    rail_width = max((len(row) for _, row in rails), default=0)
    op_width = max(map(len, ops), default=0)
    lines = []
    for (above, row), op, node in zip(rails, ops, nodes, strict=True):
        lines += [above, f"{row:<{rail_width}}  {op:<{op_width}}  {details(node)}".rstrip()]
    return lines[1:]


def _rails(nodes: Sequence[SmallNode]) -> list[tuple[str, str]]:
    """Returns the line above each node, and its own. A value runs down a lane to its last use."""
    last_use = {feeder: place for place, node in enumerate(nodes) for feeder in node.after}
    lanes: list[int | None] = [None] * len(nodes)
    rails = []
    for place, node in enumerate(nodes):
        above = " ".join(" " if lane is None else "|" for lane in lanes)
        joining = [lanes.index(feeder) for feeder in node.after]
        lanes = [None if lane is None or last_use[lane] == place else lane for lane in lanes]
        own = next(lane for lane in (*sorted(joining), *range(len(lanes))) if lanes[lane] is None)
        lanes[own] = place if place in last_use else None
        row = list(above)
        for column in range(2 * min([own, *joining]), 2 * max([own, *joining])):
            row[column] = "-" if row[column] == " " else row[column]
        for lane in joining:
            row[2 * lane] = "+"
        row[2 * own] = "o"
        rails.append((above.rstrip(), "".join(row).rstrip()))
    return rails


def mermaid(nodes: Sequence[SmallNode]) -> list[str]:
    """GitHub draws this as a picture."""
    lines = ["flowchart TD"]
    for place, node in enumerate(nodes):
        label = "<br>".join(map(_as_text, filter(None, [node.op, details(node)])))
        lines.append(f'  n{place}["{label}"]')
        lines += [f"  n{feeder} --> n{place}" for feeder in node.after]
    return lines


def _as_text(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ,/]", lambda found: f"#{ord(found[0])};", one_line(text, 300))


def picture(nodes: Sequence[SmallNode]) -> Picture:
    """An edge that passes over a row bends out to the left."""
    box_width = _CHARACTER * (2 + max(len(node.op[:_LONGEST_NAME]) for node in nodes))
    boxes, paths = [], []
    for place, node in enumerate(nodes):
        top = 1 + place * _ROW
        boxes.append(DrawnBox(_LEFT, top, box_width, _BOX, node.op[:_LONGEST_NAME], details(node)))
        for feeder in node.after:
            start, end = 1 + feeder * _ROW + _BOX // 2, top + _BOX // 2
            bend = max(0, _LEFT - 12 * (place - feeder))
            if feeder == place - 1:
                paths.append(f"M{_LEFT + box_width // 2} {start + _BOX // 2}V{top}")
            else:
                paths.append(f"M{_LEFT} {start}C{bend} {start} {bend} {end} {_LEFT} {end}")
    longest = max(len(box.details) for box in boxes)
    width = _LEFT + box_width + _CHARACTER * (longest + 1)
    return Picture(width, len(nodes) * _ROW - _ROW + _BOX + 2, boxes, paths)
