"""A shrunk model, for a terminal, for Markdown and for the page."""

from __future__ import annotations

from collections import Counter

from fixedin.models.guest.lines import CANNOT_LOAD, WRONG
from fixedin.reports.escaping import code_block, escaped
from fixedin.reports.graph_drawing import graph_text, mermaid
from fixedin.reports.rows import AnswerRow, row_items, row_lines, under_a_row
from fixedin.results.shrunk import Shrunk
from fixedin.text import counted, one_line, printable, some_of

_WIDTH = 120
_VERBS = {WRONG: "gives wrong values", CANNOT_LOAD: "cannot be loaded", "crashes": "crashes"}


def ops_in_words(found: Shrunk) -> str:
    nodes = found.graph
    is_a_chain = all(node.after == (place,) for place, node in enumerate(nodes[1:]))
    if is_a_chain and len(found.ops) == len(nodes) <= 4:
        return " then ".join(found.ops)
    counts = Counter(found.ops).most_common()
    return some_of([op if count == 1 else f"{count} {op}" for op, count in counts], 8)


def shrink_headline(found: Shrunk) -> str:
    if found.fault:
        return f"No runtime is to blame for {found.model}"
    if not found.ops:
        return "Stopped before a smaller model was found"
    sizes = f"{len(found.ops)} of {counted(found.nodes_before, 'node')}"
    text = f"{ops_in_words(found)}: {sizes}{'' if found.is_smallest else ' so far'}"
    return one_line(text + (f"; switch off {_off(found)}" if found.optimizers else ""))


def issue_title(found: Shrunk) -> str:
    verb = next((verb for start, verb in _VERBS.items() if found.reason.startswith(start)), "fails")
    title = f"{ops_in_words(found)} {verb} in {found.package} {found.failing}"
    return one_line(title + (f", unless {_off(found)} is off" if found.optimizers else ""))


def _off(found: Shrunk) -> str:
    return " and ".join(found.optimizers)


def node_rows(found: Shrunk) -> list[AnswerRow]:
    if found.fault:
        return [AnswerRow("The model", found.fault)]
    if not found.ops:
        return []
    text = (
        f"{ops_in_words(found)}: {len(found.ops)} of the {found.nodes_before} in {found.model}. "
        f"Alone, that fails on {found.package} {found.failing}, and passes on {found.passing}."
    )
    if not found.is_smallest:
        text += " The search was stopped, so fewer nodes may be enough."
    return [AnswerRow("The nodes", text), AnswerRow("Their error", found.reason, is_code=True)]


def switch_rows(found: Shrunk) -> list[AnswerRow]:
    if not found.optimizers:
        return []
    text = f"{_off(found)}. The whole model then passed on {found.package} {found.failing}."
    if found.script:
        text += f" {found.script} itself was not run that way."
    return [AnswerRow("Switch off", text)]


def _file_rows(found: Shrunk) -> list[AnswerRow]:
    return [AnswerRow("Small model", found.file)] if found.file else []


def shrunk_lines(found: Shrunk, width: int = _WIDTH) -> list[str]:
    lines = row_lines(node_rows(found), width)
    lines += under_a_row(graph_text(found.graph))
    lines += row_lines(switch_rows(found), width)
    lines += under_a_row(list(map(printable, found.code)))
    return lines + row_lines(_file_rows(found), 1000)


def shrink_text(found: Shrunk, width: int) -> str:
    return "\n".join([shrink_headline(found), *shrunk_lines(found, width)])


def shrunk_markdown(found: Shrunk) -> list[str]:
    """It is forwarded, so it names no path."""
    lines = row_items([*node_rows(found), *switch_rows(found)])
    if found.code:
        lines += ["", *code_block(list(map(printable, found.code)), "python")]
    if found.graph:
        lines += ["", *code_block(mermaid(found.graph), "mermaid")]
    return lines


def shrink_markdown(found: Shrunk) -> str:
    return "\n".join([f"### {escaped(shrink_headline(found))}", "", *shrunk_markdown(found), ""])
