"""Staying alive, and answering the lab's questions. Both come and go as files."""

import json
import os
import time
from typing import Any, Callable, Dict, Optional

from . import lines

Json = Dict[str, Any]

_MOST_IDLE_SECONDS = 60  # the lab may have been killed. If not, it starts the step again


def serve(answer: Callable[[Json], Json]) -> None:
    answered = None
    idle_since = time.monotonic()
    while time.monotonic() - idle_since < _MOST_IDLE_SECONDS:
        question = _question()
        if question is None or question["number"] == answered:
            time.sleep(lines.pause_after(time.monotonic() - idle_since))
            continue
        if question["about"] is None:
            return
        answered = question["number"]
        text = json.dumps(answer(question["about"]))  # first, so that no child inherits the file
        with open("draft.json", "w") as file:
            file.write(text)
        os.rename("draft.json", lines.answer_file(answered))
        idle_since = time.monotonic()


def _question() -> Optional[Json]:
    try:
        with open(os.path.join("/case", lines.QUESTION)) as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return None
