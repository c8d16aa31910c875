"""The step that runs a model on one runtime, and compares its outputs with the reference's."""

import importlib
import json
import os
import re
import statistics
import sys
import time
import traceback
from itertools import islice
from typing import TYPE_CHECKING, Any, Dict, List, NoReturn

import numpy as np

from . import lines, values
from .runtimes import NoResult
from .values import Array, Feeds, Tolerance

if TYPE_CHECKING:
    from .runtimes.protocol import ModelRuntime

Json = Dict[str, Any]

# y = Relu(x), for x of 1x1x1x2 floats, with opset 9 and IR version 4.
_PLAIN_MODEL = bytes.fromhex(
    "08043a4b0a0c0a0178120179220452656c751201675a1b0a017812160a14080112100a0208010a0208010a020801"
    "0a020802621b0a017912160a14080112100a0208010a0208010a0208010a02080242040a001009"
)
_OF_THE_VERSION = re.compile(
    r"Unsupported model IR version|Unknown model file format version"
    r"|support for models stamped with|Opset \d+ is under development"
)
_NOT_LOADED = "cannot be loaded by the DNN engine"  # OpenCV 5.1 says so only at the first run
_SECONDS_OF_TIMING = 0.3
_LEAST_TIMED_RUNS = 5
_MOST_PRINTED = 1000  # values of each output


def main(task: Json, folder: str) -> None:
    kind = runtime_class(task)
    try_a_plain_model(kind)
    try_the_model(kind, task, folder)


def runtime_class(task: Json) -> Any:
    return importlib.import_module(".runtimes." + task["runtime"], __package__).RUNTIME


def try_the_model(kind: Any, task: Json, folder: str) -> None:
    folder = os.path.join(folder, task["folder"])
    with open(os.path.join(folder, lines.PLAN)) as file:
        plan = json.load(file)
    samples = []
    for number in range(len(plan["samples"])):
        arrays = values.read_arrays(os.path.join(folder, lines.inputs_file(number)))
        samples.append(_feeds(arrays, plan))

    runtime: "ModelRuntime" = kind(task["off"]) if task["off"] else kind()
    _load(runtime, os.path.join(folder, task["file"]), samples[0], plan)
    if not runtime.can_run:
        lines.say(lines.UNCHECKED, "it parses and builds, and was not run")
        return
    outputs = _run(runtime, samples, plan)
    if task["mode"] == "print":
        _print(outputs, plan)
    elif task["mode"] == "time":
        lines.say(lines.SECONDS, repr(_seconds_for_one_run(runtime, samples[0], plan)))
    else:
        _compare(outputs, plan, folder)


def _feeds(arrays: List[Array], plan: Json) -> Feeds:
    """An input that is a sequence takes several of the arrays."""
    lengths = plan.get("sequences", {})
    rest = iter(arrays)
    return {
        name: list(islice(rest, lengths[name])) if name in lengths else next(rest)
        for name in plan["inputs"]
    }


def _end(start: str, text: str) -> NoReturn:
    lines.say(start, text)
    sys.exit(1)


def try_a_plain_model(kind: Any) -> None:
    """If that fails, the fault is in how this release is called, or in the machine."""
    path = "/tmp/plain.onnx"
    with open(path, "wb") as file:
        file.write(_PLAIN_MODEL)
    feeds = {"x": np.array([[[[-1, 2]]]], np.float32)}
    try:
        runtime = kind()
        runtime.load(path, feeds)
        if runtime.can_run and runtime.run(feeds, ["y"])[0].ravel().tolist() != [0, 2]:
            raise ValueError("its values are wrong")
    except NoResult as error:
        _end(lines.NOT_TRIED, str(error))
    except Exception as error:
        _end(lines.NOT_TRIED, "a model of one Relu does not run on it either: {}".format(error))


def _load(runtime: "ModelRuntime", path: str, sample: Feeds, plan: Json) -> None:
    lines.say(lines.LOADING)
    if plan["fault"] and not plan["loads"]:
        lines.say(lines.IF_IT_FAILS, plan["fault"])
    try:
        runtime.load(path, sample)
    except Exception as error:
        is_refusal = _OF_THE_VERSION.search(str(error))
        _end_with(runtime, error, lines.REFUSED if is_refusal else lines.CANNOT_LOAD)


def _run(runtime: "ModelRuntime", samples: List[Feeds], plan: Json) -> List[List[Array]]:
    lines.say(lines.RUNNING)
    if plan["fault"]:
        lines.say(lines.IF_IT_FAILS, plan["fault"])
    if plan.get("tests_its_types") and hasattr(runtime, "takes"):
        for name, value in samples[0].items():
            if not runtime.takes(value):
                lines.say(lines.NOT_ITS_TYPE, name)
    outputs = []
    for number, sample in enumerate(samples):
        lines.say(lines.SAMPLE, str(number + 1))
        try:
            returned = runtime.run(sample, plan["outputs"])
        except Exception as error:
            is_of_loading = _NOT_LOADED in str(error)
            _end_with(runtime, error, lines.CANNOT_LOAD if is_of_loading else lines.FAILS)
        outputs.append([values.as_array(output) for output in returned])
    return outputs


def _end_with(runtime: "ModelRuntime", error: Exception, start: str) -> NoReturn:
    if isinstance(error, (NoResult, MemoryError)):
        _end(lines.NOT_TRIED, str(error) or "out of memory")
    traceback.print_exc()
    _end(start, runtime.substance(str(error)) or type(error).__name__)


def _compare(outputs: List[List[Array]], plan: Json, folder: str) -> None:
    lines.say(lines.COMPARING)
    differences = []
    for number, sample in enumerate(plan["samples"]):
        expected = values.read_arrays(os.path.join(folder, lines.expected_file(number)))
        for place, check in enumerate(sample["checks"]):
            if check is None:
                continue
            tolerance = Tolerance(*check["tolerance"])
            how = values.mismatch(outputs[number][place], expected[place], tolerance)
            if how is None:
                continue
            text = "with {}, the output '{}' {}".format(
                sample["about"], plan["outputs"][place], how
            )
            if check["doubt"] is None:
                lines.say(lines.SAMPLE, str(number + 1))
                _end(lines.WRONG, text)
            differences.append("{}; {}".format(text, check["doubt"]))
    if differences:
        _end(lines.DIFFERS, differences[0])
    if plan["unchecked"]:
        lines.say(lines.UNCHECKED, plan["unchecked"])


def _print(outputs: List[List[Array]], plan: Json) -> None:
    for sample, arrays in zip(plan["samples"], outputs):
        for name, array in zip(plan["outputs"], arrays):
            stride = max(1, -(-array.size // _MOST_PRINTED))
            print(
                "{!r}, with {}: {}".format(name, sample["about"], array.ravel()[::stride].tolist())
            )


def _seconds_for_one_run(runtime: "ModelRuntime", sample: Feeds, plan: Json) -> float:
    """The median, of runs that follow the first ones."""
    times: List[float] = []
    end = time.perf_counter() + _SECONDS_OF_TIMING
    while len(times) < _LEAST_TIMED_RUNS or time.perf_counter() < end:
        began = time.perf_counter()
        runtime.run(sample, plan["outputs"])
        times.append(time.perf_counter() - began)
    return statistics.median(times)
