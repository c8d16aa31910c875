"""What a step is to do with a model, as plain immutable data."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Literal

OWN_FOLDER = ".fixedin/"  # beside the model, for what the lab adds
STARTER = f"{OWN_FOLDER}start.py"

Mode = Literal["check", "print", "time"]


@dataclass(frozen=True)
class GivenWithModel:
    """What the user says of a model's inputs and outputs. Files count from the step's folder."""

    input: str | None = None
    expected: str | None = None
    shapes: tuple[tuple[str, tuple[int, ...]], ...] = ()
    rtol: float | None = None
    atol: float | None = None


@dataclass(frozen=True)
class ModelTask:
    role: Literal["describe", "reference", "tests", "run", "live", "cut"]
    file: str
    given: GivenWithModel = GivenWithModel()  # a run gets it through the reference's files
    runtime: str = ""  # of a run
    off: tuple[str, ...] = ()  # the runtime's optimizers and switches that are turned off
    folder: str = ""  # of a smaller model that a live step is handed

    @property
    def is_run(self) -> bool:
        return self.role == "run"

    def as_json(self, mode: Mode = "check") -> str:
        return json.dumps({**asdict(self), "mode": mode})
