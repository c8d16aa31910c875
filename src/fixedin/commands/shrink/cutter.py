"""The lab's side of the container that reads a model and writes smaller ones."""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fixedin.errors import FixedinError
from fixedin.models.guest import lines
from fixedin.models.tasks import OWN_FOLDER
from fixedin.outcomes import Outcome
from fixedin.results.layout import Json
from fixedin.results.shrunk import SmallNode
from fixedin.running.live import LiveStep
from fixedin.text import one_line

_FOLDER = f"{OWN_FOLDER}smaller"


@dataclass(frozen=True)
class Candidate:
    folder: str  # named by its content; empty for the whole model
    nodes: int


@dataclass(frozen=True)
class OutlinedNode:
    drawn: SmallNode
    names: tuple[str, ...]  # its own, its outputs', and those within it
    ways_in: int  # to replace it with what it holds
    in_bodies: int  # nodes


@dataclass(frozen=True)
class Outline:
    nodes: tuple[OutlinedNode, ...]  # the outermost, less the constants, in running order
    ops: tuple[str, ...]
    names: tuple[str, ...]
    sizes: tuple[int, ...]  # of its tensors' axes, the largest first


class NoCut(FixedinError):
    """The reference cannot make that model, or compute its values."""


class ModelCutter:
    def __init__(self, step: LiveStep) -> None:
        self.root = step.case  # a candidate's folder counts from here
        self.sample = 0  # of the whole model's, the one that is recorded
        self._step = step
        self._outlines: dict[tuple[str, int], Outline] = {}

    def whole(self) -> Candidate:
        return Candidate("", len(self.outline(Candidate("", 0)).ops))

    def outline(self, candidate: Candidate) -> Outline:
        key = candidate.folder, self.sample
        if key not in self._outlines:
            answer = self._ask(candidate, "outline")
            nodes = tuple(map(_node, answer["nodes"]))
            lists = (tuple(answer[name]) for name in ("ops", "names", "sizes"))
            self._outlines[key] = Outline(nodes, *lists)
        return self._outlines[key]

    def own_data(self, candidate: Candidate) -> list[str]:
        """Names its inputs and weights."""
        return list(self._ask(candidate, "list")["names"])

    def changed(self, candidate: Candidate, change: str, *arguments: object) -> Candidate:
        """The changes are those of models/guest/cutting/answering.py."""
        answer = self._ask(candidate, change, *arguments)
        digest = re.sub(r"\W", "", answer["digest"])[:16]
        made = Candidate(f"{_FOLDER}/{digest}", answer["nodes"])
        for name in lines.SMALL_FILES:
            path = self.root / made.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            (self._step.work / path.name).replace(path)
            if path.is_symlink() or not path.is_file():  # the container is not trusted
                raise NoCut(f"its {path.name} is not a plain file")
        return made

    def files(self, candidate: Candidate) -> dict[str, Path]:
        return {name: self.root / candidate.folder / name for name in lines.SMALL_FILES}

    def keep_only(self, candidates: Collection[Candidate]) -> None:
        """Each may be nearly as large as the whole model."""
        kept = {self.root / candidate.folder for candidate in candidates}
        for folder in set(self.root.glob(f"{_FOLDER}/*")) - kept:
            shutil.rmtree(folder)

    def _ask(self, candidate: Candidate, do: str, *arguments: object) -> Json:
        about = {"folder": candidate.folder, "sample": self.sample, "do": do, "with": arguments}
        answer = self._step.ask(about)
        if isinstance(answer, Outcome):
            raise NoCut(f"its container ended: {answer.status}. --memory may help")
        if "error" in answer:
            raise NoCut(one_line(answer["error"]))
        return answer


def _node(values: Json) -> OutlinedNode:
    lists = (tuple(values[key]) for key in ("after", "takes", "gives", "holds"))
    drawn = SmallNode(values["op"], values["name"], *lists)
    return OutlinedNode(drawn, tuple(values["names"]), values["ways_in"], values["in_bodies"])
