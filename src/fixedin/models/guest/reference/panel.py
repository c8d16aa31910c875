"""Asking the implementations about each sample, and what their answers add up to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import lines, values
from ..values import Array, Feeds
from .agreement import Closeness, Opinion, OutputCheck, agreed
from .describing import Json, inputs_for, read_task
from .graphs import node_in_words
from .implementations import IMPLEMENTATIONS, Answers, Computed
from .inputs import MadeInput, Sample, samples
from .reading import check_external_files
from .sizes import OTHER_SIZES, in_words

_NUDGE = 1e-5  # a hundred times the rounding of a float32
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Judged:
    """A sample that is fit to run, and for each output its check, or why it has none."""

    sample: Sample
    checks: list[OutputCheck | str]


class Panel:
    """The implementations that have been asked so far."""

    def __init__(self, task: Json, folder: str) -> None:
        self.graph, made, self.expected = read_task(task, folder)
        self.path = os.path.join(folder, task["file"])
        check_external_files(self.graph, os.path.dirname(self.path))
        self._guessed = [one.name for one in made if not one.is_given]
        self.are_guessed = bool(self._guessed)
        self.closeness = Closeness.of(self.graph, task["given"]["rtol"], task["given"]["atol"])
        self._inputs_for = partial(inputs_for, self.graph, task, folder)
        self._start_with(made)
        is_refused = all(one.outputs is None for one in self.answers[0].computed)
        if is_refused and self.answers[0].loads and (others := self._with_other_sizes(made)):
            self._start_with(others)

    def ask_until_sure(self) -> None:
        """Two that agree are enough. After any disagreement, all are heard."""
        feeds = [sample.feeds for sample in self.samples]
        for implementation in IMPLEMENTATIONS[1:]:
            if self._is_settled():
                return
            self.answers.append(implementation.ask(self.graph, self.path, feeds))

    def _start_with(self, made: list[MadeInput]) -> None:
        self.samples = samples(made)
        self.nudged = [_nudged(sample.feeds) for sample in self.samples]
        feeds = [sample.feeds for sample in self.samples]
        feeds += [other for both in self.nudged for other in both]
        self.answers: list[Answers] = [IMPLEMENTATIONS[0].ask(self.graph, self.path, feeds)]

    def _with_other_sizes(self, refused: list[MadeInput]) -> list[MadeInput] | None:
        for usual in OTHER_SIZES:
            try:
                made = self._inputs_for(usual)
            except lines.Unusable:  # too large
                continue
            changed = [one for one, was in zip(made, refused) if one.shape != was.shape]
            feeds = [samples(made)[-1].feeds] if changed else []
            if feeds and IMPLEMENTATIONS[0].ask(self.graph, self.path, feeds).computed[0].outputs:
                shapes = listed([f"'{one.name}' is {in_words(one.shape)}" for one in changed])
                lines.say(lines.NOTE, f"The model refused the first sizes, so {shapes}.")
                return made
        return None

    def judged(self) -> list[Judged]:
        found = []
        for number, sample in enumerate(self.samples):
            if not self.objection(number):
                places = range(len(self.graph.outputs))
                found.append(Judged(sample, [self._check(number, place) for place in places]))
        return found

    def objection(self, number: int) -> str:
        """Says why a sample could make a healthy release fail. Empty if nothing is wrong."""
        computed = [one.computed[number] for one in self.answers]
        ran = [one for one in self.answers if one.computed[number].outputs is not None]
        if not ran:
            return _errors_in_words("no runtime accepts it", computed)
        if self._fails_in_one_node(number):
            return _errors_in_words("onnxruntime and the reference of onnx refuse it", computed)
        if not self.are_guessed:
            return ""
        if self._may_be_rightly_refused(computed[0], len(ran)):
            return _errors_in_words(f"{IMPLEMENTATIONS[0].name} refuses them", computed)
        if computed[0].undefined:
            return f"the made inputs are outside what {computed[0].undefined} is defined for"
        for one in [one for one in ran if one.implementation.is_plain] or ran[:1]:
            floats = [it for it in one.computed[number].outputs or () if it.dtype.kind == "f"]
            if not all(np.isfinite(array).all() for array in floats):
                return "the made inputs give a NaN or an infinity"
        return ""

    def _fails_in_one_node(self, number: int) -> bool:
        """In both plain implementations. Another may compute something even for a wrong shape."""
        plain = [one for one in self.answers if one.implementation.is_plain and one.loads]
        nodes = [one.computed[number].node for one in plain]
        return len(nodes) > 1 and all(nodes) and len(set(nodes)) == 1

    def _may_be_rightly_refused(self, strict: Computed, accepting: int) -> bool:
        """Only onnxruntime checks an operator's settings. The others compute with any value."""
        if strict.outputs is not None or not self.answers[0].loads:
            return False
        users = [user for name in self._guessed for user in self.graph.users_of_its_values(name)]
        return accepting < 2 or strict.node in [node_in_words(node) for node, _ in users]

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

    def _check(self, number: int, place: int) -> OutputCheck | str:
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

    def _of_the_user(self, name: str, ours: OutputCheck) -> OutputCheck:
        expected = self.expected[name]
        tolerance = self.closeness.to(expected, ())
        how = values.mismatch(ours.expected, expected, tolerance)
        if ours.agreeing and how:
            lines.say(
                lines.NOTE,
                f"{listed([one.name for one in ours.agreeing])} agree with each other, and "
                f"their '{name}' {how}, against --expected. Check the export, and that file.",
            )
        return OutputCheck(expected, tolerance)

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


def _errors_in_words(start: str, computed: Sequence[Computed]) -> str:
    failures = [one for one in computed if one.outputs is None]
    first = next((one for one in failures if one.node), failures[0])
    where = f", and it fails in {first.node}" if first.node else ""
    return f"{start}{where}: {first.error[-_LONGEST_ERROR:].rstrip('. ')}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
