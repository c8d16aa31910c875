"""The one thing that a report lacks, as far as its text can tell."""

from __future__ import annotations

import re
from collections.abc import Collection

from fixedin.authoring.report.reading import Reading
from fixedin.authoring.report.releases import nightly_builds
from fixedin.oracles.lacks import GPU, Lack

_USES_A_GPU = re.compile(r"(?:CUDA|Tensorrt|Dml)ExecutionProvider|\.cuda\(|['\"]cuda[:'\"]|_CUDA\b")
_OTHER_SYSTEMS = {"Windows": r"\bwindows\b|\bwin(?:32|10|11)\b", "macOS": r"\bmac ?os|\bdarwin\b"}
_NAMES_A_MODEL = re.compile(r"(?i)\w\.onnx\b|\b(?:attached|this|my) (?:onnx )?model\b")


def lack_of_code(reading: Reading) -> Lack:
    advice = "The report has none that could be found."
    if reading.parts.languages:
        language = reading.parts.languages[0]
        reply = f"Could you show the problem in a short Python script, as we cannot run {language}?"
        return Lack("Code in Python", f"The report's is in {language}.", reply)
    if _NAMES_A_MODEL.search("\n".join(reading.prose)):
        reply = "Could you attach the model to this issue, as a zip file, so that we can run it?"
        return Lack("The model", "Give it with --file.", reply)
    return Lack("Code", advice, "Could you add a short Python script that shows the problem?")


def lack_after_running(reading: Reading, packages: Collection[str]) -> Lack | None:
    """For code that ran, and did not do what the report says."""
    if reading.programs and _USES_A_GPU.search(reading.programs[0].code):
        return GPU
    for package, version in nightly_builds(reading, packages).items():
        reply = f"Could you check whether this happens with a release of {package}, and say which?"
        advice = f"The report used a nightly build, {package} {version}."
        return Lack("A release that has the bug", advice, reply)
    return None


def reply_to_a_pass(reading: Reading) -> str:
    text = "\n".join(passage.text for passage in reading.parts.passages).lower()
    for system, pattern in _OTHER_SYSTEMS.items():
        if re.search(pattern, text) and not re.search(r"linux|ubuntu", text):
            return f"Could you check whether this happens on Linux too, or only on {system}?"
    return "Could you add the output of `pip freeze`, since we do not see this with what we tried?"
