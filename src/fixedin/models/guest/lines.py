"""What a model's steps and the lab agree on: the files' names, and how each line starts."""

HANDED_ON = ".reference"  # the folder that the reference step writes
PLAN = HANDED_ON + "/plan.json"
MEMORY_VARIABLE = "FIXEDIN_MEMORY_MB"  # the reference step's limit

# What the step is about to do. A crash leaves no other word.
LOADING = "[fixedin] loading the model"
RUNNING = "[fixedin] running the model"
COMPARING = "[fixedin] comparing its outputs"

# How it ended.
REFUSED = "refused for its opset or IR version: "
CANNOT_LOAD = "cannot load: "
FAILS = "fails when run: "
WRONG = "wrong values: "
DIFFERS = "only differs: "
NOT_TRIED = "not tried: "
UNCHECKED = "not checked: "
BAD_INPUT = "bad input: "

IF_IT_FAILS = "if this fails, the model or its inputs are at fault: "
NOTE = "note: "
SECONDS = "seconds for one run: "
DESCRIPTION = "description: "


class Unusable(Exception):
    """The model, or what the user gave with it, is bad input. The message says what to do."""


def inputs_file(sample: int) -> str:
    return "{}/inputs-{}.npz".format(HANDED_ON, sample)


def expected_file(sample: int) -> str:
    return "{}/expected-{}.npz".format(HANDED_ON, sample)


def say(start: str, text: str = "") -> None:
    """Prints one line. A model's names may hold line breaks, which would start another."""
    print(start + " ".join(text.split()), flush=True)
