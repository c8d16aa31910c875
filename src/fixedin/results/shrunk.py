"""The answer of a shrink, as data, and its JSON."""

from __future__ import annotations

from dataclasses import dataclass, field

from fixedin.model import Asset
from fixedin.results.layout import Json, Layout


@dataclass(frozen=True)
class SmallNode:
    op: str
    name: str
    after: tuple[int, ...] = ()  # the nodes that feed it, by their place
    takes: tuple[str, ...] = ()  # the model's inputs, as in float32[1,3]
    gives: tuple[str, ...] = ()  # its outputs, likewise
    holds: tuple[str, ...] = ()  # the operators in its graphs, or in its function


@dataclass(frozen=True)
class Shrunk:
    model: str = ""
    package: str = ""  # the runtime
    failing: str = ""  # its release
    passing: str = ""  # the good side, in words
    reason: str = ""  # how the small model fails
    nodes_before: int = 0
    ops: tuple[str, ...] = ()  # of every node but the constants, at any depth
    graph: tuple[SmallNode, ...] = ()  # the outermost nodes, if they are few enough to draw
    is_smallest: bool = False  # else the search was stopped
    optimizers: tuple[str, ...] = ()  # with these off, the whole model passed
    code: tuple[str, ...] = ()  # that switches them off
    fault: str = ""  # where no runtime is to blame, and so nothing was shrunk
    script: str = ""  # the step that loads the model, which was not run on the small one
    runs: int = 0
    file: str | None = field(default=None, compare=False)  # where it was written; not stored
    files: tuple[Asset, ...] = field(default=(), compare=False, repr=False)

    @property
    def nodes_after(self) -> int:
        return len(self.ops)

    @property
    def words(self) -> str:
        """Returns the names that a commit about this failure may hold."""
        return " ".join([*dict.fromkeys(self.ops), *self.optimizers]) if self.graph else ""


SHRUNK = Layout(
    Shrunk,
    "nodes_before nodes_after ops optimizers code runs model script package failing passing reason"
    " is_smallest fault graph",
    graph=Layout(SmallNode, "op name after takes gives holds"),
)


def shrunk_json(shrunk: Shrunk) -> Json:
    return {"file": shrunk.file, **SHRUNK.write(shrunk)}
