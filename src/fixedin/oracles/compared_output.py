"""The oracle for `--compare output`: a run gives what it printed, to be set against another's."""

from __future__ import annotations

import re
from functools import lru_cache

from fixedin.model import Step
from fixedin.oracles.model_run import without_stages
from fixedin.oracles.protocol import Judgement
from fixedin.oracles.signature import other_failure
from fixedin.outcomes import STDERR_HEADING, Outcome, Verdict
from fixedin.text import one_line, unix_lines, without_ansi

_HEADING = r"\S+:\d+: \w*Warning: "
# Python follows a warning with its source line, if it finds one. What does not look like code
# that could warn is the script's own output: to keep a line is safer than to lose one.
_SOURCE_LINE = (
    r"  (?=[A-Za-z_@])(?:(?:import|from|class|def|with|for|if|return|assert) "
    r"|.*?(?:\w[(\[]|[A-Za-z_]\.[A-Za-z_]|\w [-+*/@%]{1,2}=? [A-Za-z_])).*\n"
)
_WARNING_CALL = r"  (?=\S)(?:import |from \S+ import |[\w.]*warn\w*\().*\n"
_MORE_MESSAGE = rf"(?:(?!  \S|{_HEADING}).*\n){{1,40}}"
_WARNINGS = re.compile(
    rf"^/{_HEADING}.*\n(?:{_SOURCE_LINE}|{_MORE_MESSAGE}{_WARNING_CALL})"
    rf"|^{_HEADING}.*\n"
    r"|^(?:WARNING|WARN|Warning|\[WARNING\]|\[ WARN:[^]\n]*\])[: ].*\n"  # logging, absl, OpenCV
    r"|^[\d-]{10} [\d:.,]+(?: \[W:|: [IW] |[ -]+WARNING\b).*\n"  # onnxruntime, TensorFlow
    r"|^\[?[IW]\d{3,4} [\d:.]+ .*\n",  # glog, torch
    re.M,
)
# Narrower than what a signature ignores: a printed hash or date may be the very difference.
_VOLATILE = [
    (re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}\b|\b0x0*[5-7f][0-9a-f]{11}\b"), "<address>"),
    (re.compile(r"/tmp/(?!home/)[^/\s'\"]+(?:/pytest-\d+)?"), "/tmp/<temporary>"),
    (re.compile(r"(/opt/(?:env|python)/lib/python3)\.\d+"), r"\1"),
    (re.compile(r"(?m)^((?:\d+ \w+, )*\d+ \w+ in |Ran \d+ tests? in )\d+\.\d+ ?s.*"), r"\1<time>"),
]


class ComparedOutput:
    def judge(self, step: Step, outcome: Outcome) -> Judgement:
        if outcome.exit_code != 0:
            return other_failure(step, outcome)
        # Libraries write all sorts to stderr, so it counts only for a script that has nothing else.
        stdout, _, stderr = outcome.output.partition(f"\n{STDERR_HEADING}\n")
        if step.runs_a_model:
            stdout = without_stages(stdout)
        printed, rest = comparable(stdout), comparable(stderr)
        notes = []
        if printed and rest:
            first_line = one_line(rest.partition("\n")[0], 100)
            notes.append(f"What {step.script} wrote to stderr was not compared: {first_line}")
        return Judgement(Verdict.PASS, notes=tuple(notes), output=printed or rest)


@lru_cache(maxsize=4)  # confirming judges the same outputs many times, and they can be large
def comparable(output: str) -> str:
    """The output less its warnings, addresses and temporary paths."""
    text = _WARNINGS.sub("", unix_lines(without_ansi(output)) + "\n")
    for pattern, replacement in _VOLATILE:
        text = pattern.sub(replacement, text)
    return text.rstrip("\n")
