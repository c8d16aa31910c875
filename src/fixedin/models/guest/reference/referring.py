"""The step that writes a model's inputs and its right outputs, for the step that runs it."""

from __future__ import annotations

import json
import os

import numpy as np

from .. import lines
from .agreement import OutputCheck
from .describing import Json
from .graphs import Graph
from .implementations import IMPLEMENTATIONS
from .panel import Judged, Panel, listed
from .reading import external_files


def main(task: Json, folder: str) -> None:
    panel = Panel(task, folder)
    panel.ask_until_sure()
    judged = panel.judged()
    fault = None
    if not judged:
        fault = panel.objection(0)
        if panel.are_guessed:
            fault += ". The inputs were guessed; give yours with --input or --shape"
        reason = "no implementation gave a reference for it"
        judged = [Judged(panel.samples[0], [reason] * len(panel.graph.outputs))]
    os.makedirs(lines.HANDED_ON)
    for number, one in enumerate(judged):
        np.savez(lines.inputs_file(number), *one.sample.feeds.values())
        expected = [np.zeros(0) if isinstance(it, str) else it.expected for it in one.checks]
        np.savez(lines.expected_file(number), *expected)
    plan = {
        "inputs": list(judged[0].sample.feeds),
        "outputs": panel.graph.outputs,
        "samples": [_sample_json(one) for one in judged],
        "external_data": list(external_files(panel.graph)),
        "fault": fault,
        "loads": panel.answers[0].loads,
        "unchecked": _unchecked(panel.graph, judged),
    }
    with open(lines.PLAN, "w") as file:
        json.dump(plan, file)
    _say_whose(panel, judged)


def _sample_json(judged: Judged) -> Json:
    checks = [
        None if isinstance(check, str) else {"tolerance": check.tolerance, "doubt": check.doubt}
        for check in judged.checks
    ]
    return {"about": judged.sample.about, "checks": checks}


def _unchecked(graph: Graph, judged: list[Judged]) -> str | None:
    """Says what a pass does not show: of the first output that no sample is sure about."""
    for place, name in enumerate(graph.outputs):
        checks = [one.checks[place] for one in judged]
        if any(isinstance(check, OutputCheck) and check.doubt is None for check in checks):
            continue
        if isinstance(checks[0], str):
            return f"it runs, but '{name}' was not compared, since {checks[0]}"
        return f"it runs, but no two implementations confirm the values of '{name}'"
    return None


def _say_whose(panel: Panel, judged: list[Judged]) -> None:
    checks = [check for one in judged for check in one.checks if isinstance(check, OutputCheck)]
    groups = {tuple(check.agreeing) for check in checks if check.agreeing and not check.doubt}
    if groups:
        names = [one.name for one in IMPLEMENTATIONS if any(one in group for group in groups)]
        whose = f"two or more of {listed(names)}" if len(groups) > 1 else listed(names)
        lines.say(lines.NOTE, f"The right values are those on which {whose} agree.")
    if panel.are_guessed and checks:
        lines.say(
            lines.NOTE, "The inputs were made up, as `fixedin inspect` shows. --input gives yours."
        )
