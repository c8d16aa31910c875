"""The step that writes a model's inputs and its right outputs, for the step that runs it."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import lines, values
from ..values import Array, Feeds
from .agreement import Check, Closeness, Opinion, agreed
from .describing import Json, read_task
from .graphs import Graph, node_in_words
from .implementations import IMPLEMENTATIONS, Answers, Computed
from .inputs import Sample, samples
from .reading import check_external_files, external_files

_NUDGE = 1e-5  # a hundred times the rounding of a float32
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Judged:
    """A sample that is fit to run, and for each output its check, or why it has none."""

    sample: Sample
    checks: list[Check | str]


class Panel:
    """The implementations that have been asked so far."""

    def __init__(self, task: Json, folder: str) -> None:
        self.graph, made, self.expected = read_task(task, folder)
        self.path = os.path.join(folder, task["file"])
        check_external_files(self.graph, os.path.dirname(self.path))
        self.samples = samples(made)
        self.are_guessed = not all(one.is_given for one in made)
        self.closeness = Closeness.of(self.graph, task["given"]["rtol"], task["given"]["atol"])
        self.nudged = [_nudged(sample.feeds) for sample in self.samples]
        self.answers: list[Answers] = []

    def ask_until_sure(self) -> None:
        """Two that agree are enough. After any disagreement, all are heard."""
        feeds = [sample.feeds for sample in self.samples]
        nudged = [other for both in self.nudged for other in both]
        first, second, *others = IMPLEMENTATIONS
        self.answers.append(first.ask(self.graph, self.path, [*feeds, *nudged]))
        for implementation in (second, *others):
            if self._is_settled():
                return
            self.answers.append(implementation.ask(self.graph, self.path, feeds))

    def judged(self) -> list[Judged]:
        found = []
        for number, sample in enumerate(self.samples):
            if not self.objection(number):
                places = range(len(self.graph.outputs))
                found.append(Judged(sample, [self._check(number, place) for place in places]))
        return found

    def objection(self, number: int) -> str:
        """Says why a sample could make a healthy release fail. Empty if nothing is wrong."""
        plain = [one for one in self.answers if one.implementation.is_plain and one.loads]
        ran = [one.computed[number] for one in plain or self.answers]
        if all(one.outputs is None for one in ran):
            return _errors_in_words([one.computed[number] for one in self.answers])
        first = next(one for one in ran if one.outputs is not None)
        if self.are_guessed and first.undefined:
            return f"the made inputs are outside what {first.undefined} is defined for"
        floats = [array for array in first.outputs or () if array.dtype.kind == "f"]
        if self.are_guessed and not all(np.isfinite(array).all() for array in floats):
            return "the made inputs give a NaN or an infinity"
        return ""

    def _is_settled(self) -> bool:
        for number in range(len(self.samples)):
            if self.answers[0].computed[number].outputs is None:
                return False
            for place, name in enumerate(self.graph.outputs):
                if self.objection(number) or (self.are_guessed and self._is_random(name)):
                    continue
                opinions = self._opinions(number, place)
                check = agreed(opinions, self.closeness, self._nudged_outputs(number, place))
                if len(check.agreeing) < max(2, len(opinions)):
                    return False
        return True

    def _is_random(self, output: str) -> bool:
        return output in self.graph.random_outputs

    def _check(self, number: int, place: int) -> Check | str:
        name = self.graph.outputs[place]
        nudged = self._nudged_outputs(number, place)
        opinions = self._opinions(number, place)
        check = agreed(opinions, self.closeness, nudged)
        if self._is_random(name):
            why = f"it depends on {node_in_words(self.graph.random_outputs[name])}, which is random"
            # The user's inputs may silence it, and then no implementation disagrees.
            if self.are_guessed or len(check.agreeing) < len(opinions):
                return why
            return replace(check, expected=self.expected.get(name, check.expected), doubt=why)
        if name in self.expected:
            return self._of_the_user(name, check)
        if check.expected.size and 2 * check.tolerance.may_miss >= check.expected.size:
            return "the slightest change of the inputs changes it"
        return check

    def _of_the_user(self, name: str, ours: Check) -> Check:
        expected = self.expected[name]
        tolerance = self.closeness.to(expected, ())
        how = values.mismatch(ours.expected, expected, tolerance)
        if ours.agreeing and how:
            lines.say(
                lines.NOTE,
                f"{_listed([one.name for one in ours.agreeing])} agree with each other, and "
                f"their '{name}' {how}, against --expected. Check the export, and that file.",
            )
        return Check(expected, tolerance)

    def _opinions(self, number: int, place: int) -> list[Opinion]:
        found = []
        for answers in self.answers:
            if outputs := answers.computed[number].outputs:
                found.append(Opinion(answers.implementation, outputs[place]))
        return sorted(found, key=lambda opinion: not opinion.implementation.is_plain)

    def _nudged_outputs(self, number: int, place: int) -> list[Array]:
        computed = self.answers[0].computed
        if computed[number].outputs is None:
            return []
        start = len(self.samples) + sum(map(len, self.nudged[:number]))
        own = computed[start : start + len(self.nudged[number])]
        return [one.outputs[place] for one in own if one.outputs]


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


def _nudged(feeds: Feeds) -> list[Feeds]:
    """Both ways, so that a value beside a threshold crosses it in one of them."""
    random = np.random.RandomState(0)
    up, down = {}, {}
    for name, array in feeds.items():
        # Whole numbers are a mask, a count or a setting, which no rounding changes.
        if array.dtype.kind == "f" and not np.array_equal(array, array.round()):
            step = max(_NUDGE, float(np.finfo(array.dtype).eps))
            change = array * step * random.choice([-1, 1], array.shape)
            up[name] = np.asarray(array + change, array.dtype)
            down[name] = np.asarray(array - change, array.dtype)
    return [feeds | up, feeds | down] if up else []


def _errors_in_words(failures: Sequence[Computed]) -> str:
    first = next((one for one in failures if one.node), failures[0])
    where = f", and it fails in {first.node}" if first.node else ""
    return f"no runtime accepts it{where}: {first.error[:_LONGEST_ERROR].rstrip('. ')}"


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
        if any(isinstance(check, Check) and check.doubt is None for check in checks):
            continue
        if isinstance(checks[0], str):
            return f"it runs, but '{name}' was not compared, since {checks[0]}"
        return f"it runs, but no two implementations confirm the values of '{name}'"
    return None


def _say_whose(panel: Panel, judged: list[Judged]) -> None:
    checks = [check for one in judged for check in one.checks if isinstance(check, Check)]
    whose = {tuple(one.name for one in check.agreeing) for check in checks if check.doubt is None}
    for names in sorted(filter(None, whose)):
        lines.say(lines.NOTE, f"The right values are those on which {_listed(names)} agree.")
    if panel.are_guessed and checks:
        lines.say(
            lines.NOTE, "The inputs were made up, as `fixedin inspect` shows. --input gives yours."
        )


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
