"""What a model's steps and the lab agree on: the files' names, and how each line starts."""

HANDED_ON = ".reference"  # the folder that the reference step writes
PLAN = HANDED_ON + "/plan.json"
QUESTION = ".fixedin/question.json"  # for a step that stays alive
MEMORY_VARIABLE = "FIXEDIN_MEMORY_MB"  # the reference step's limit

# What the step is about to do. A crash leaves no other word.
LOADING = "[fixedin] loading the model"
RUNNING = "[fixedin] running the model"
SAMPLE = "[fixedin] sample "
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
NOT_ITS_TYPE = "this release cannot be given the type of the input "
NOTE = "note: "
SECONDS = "seconds for one run: "
DESCRIPTION = "description: "

# A model that was cut from another has one sample.
SMALL_MODEL = "model.onnx"
SMALL_FILES = (SMALL_MODEL, PLAN, HANDED_ON + "/inputs-0.npz", HANDED_ON + "/expected-0.npz")
RECORDED = "its inputs"

# The standard's operator tests are such small models, each in its own folder of one archive.
TESTS = "operator-tests.zip"
LIST_OF_TESTS = "tests.json"
OF_THE_TEST = "the test's inputs"
EXPANDED = "_expanded"  # in the name of a test that has other operators in place of its own

# What can be switched off, beside onnxruntime's named optimizers.
LAYOUT_OPTIMIZATIONS = "layout optimizations"
EXTENDED_OPTIMIZATIONS = "extended optimizations"
ALL_OPTIMIZATIONS = "all graph optimizations"
MEMORY_REUSE = "memory reuse"
PREPACKING = "prepacking"
FUSION = "layer fusion"
WINOGRAD = "Winograd convolution"
NEW_ENGINE = "the new engine"


class Feeding:
    """How a cut model gets the values of the nodes that were left out."""

    AS_DECLARED = "as declared"  # as inputs, with any symbolic sizes
    AS_RECORDED = "as recorded"  # as inputs of fixed sizes
    ONLY_FLOATS = "only floats"  # likewise, and the others are constants


class Unusable(Exception):
    """The model, or what the user gave with it, is bad input. The message says what to do."""


def inputs_file(sample: int) -> str:
    return "{}/inputs-{}.npz".format(HANDED_ON, sample)


def expected_file(sample: int) -> str:
    return "{}/expected-{}.npz".format(HANDED_ON, sample)


def answer_file(number: int) -> str:
    return "answer-{}.json".format(number)


def pause_after(seconds: float) -> float:
    """How long to sleep before looking again, after waiting that long."""
    return min(0.0005 + seconds / 20, 0.01)


def say(start: str, text: str = "") -> None:
    """Prints one line. A model's names may hold line breaks, which would start another."""
    print(start + " ".join(text.split()), flush=True)
