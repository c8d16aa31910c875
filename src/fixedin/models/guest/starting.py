"""Where each of a model's steps starts. Its one argument is its task, as JSON."""

import importlib
import json
import sys

from . import lines

_MODULES = {
    "describe": ".reference.describing",
    "reference": ".reference.referring",
    "tests": ".reference.standard",
    "run": ".running",
    "live": ".live",
    "cut": ".cutting.answering",
}


def main() -> None:
    task = json.loads(sys.argv[1])
    module = importlib.import_module(_MODULES[task["role"]], __package__)
    try:
        module.main(task, "/case")
    except lines.Unusable as problem:
        lines.say(lines.BAD_INPUT, str(problem))
        sys.exit(2)
