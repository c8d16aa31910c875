"""From how a step ended to what that says of the bug."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fixedin.model import Outcome, Result, Step, Trial, Verdict
from fixedin.oracles.failures import failure_line, scrubbed, searchable
from fixedin.text import one_line, unix_lines, without_ansi

_FRAME = re.compile(r'^ +File "([^"\n]+)", line \d+(?:, in (.*))?\n((?: {4}.*\n)*)', re.M)
_IMPORT = re.compile(r"\s*(?:import|from)\s[^;\n]*\n")


def succeeded(step: Step, outcome: Outcome) -> bool:
    # pytest exits 0 when every test was skipped, which checked nothing.
    checked = not step.pytest or re.search(r"\b\d+ passed\b", outcome.output)
    return outcome.exit_code == 0 and bool(checked)


def judge(trial: Trial, step: Step, outcome: Outcome) -> tuple[Verdict, str]:
    """The verdict and the reason for a step that did not succeed."""
    if step.pytest and outcome.exit_code in (0, 5):
        return Verdict.OTHER, f"{step.script} ran no test"
    text = searchable(outcome.text)
    match = re.search(trial.signature, text, re.M) if trial.signature else None
    reason = one_line(scrubbed(_around(match)) if match else failure_line(outcome))
    if trial.fails_in not in (None, step.script):
        return Verdict.OTHER, f"in {step.script}: {reason}"
    if trial.signature:
        return (Verdict.BUG if match else Verdict.OTHER), reason
    if excuse := _why_not_the_bug(outcome):
        return Verdict.OTHER, f"{excuse}: {reason}"
    return Verdict.BUG, reason


def is_cacheable(signature: str | None, outcome: Outcome) -> bool:
    """A time-out may be a busy machine. It is kept only where the signature expects one."""
    if not outcome.timed_out:
        return True
    if not signature:
        return False
    text = searchable(outcome.text)
    ending_starts = len(text) - len(outcome.status) - 1
    return any(match.end() > ending_starts for match in re.finditer(signature, text, re.M))


def combine(results: Sequence[Result]) -> Result:
    """One result for repeated runs."""
    unobserved = [each for each in results if not each.verdict.observed]
    if unobserved:
        return unobserved[0]
    counts = dict(sorted(Counter(each.verdict.value for each in results).items()))
    shown = next((each for each in results if each.verdict.failed), results[0])
    combined = replace(
        shown,
        cached=all(each.cached for each in results),
        counts=counts,
        failures=tuple({f.signature: f for each in results for f in each.failures}.values()),
    )
    if len(counts) == 1:
        return combined
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    return replace(combined, verdict=Verdict.FLAKY, reason=f"{tally}: {shown.reason}")


def _around(match: re.Match[str]) -> str:
    """The line of the match, from near the match where the line is long."""
    text = match.string
    first = match.start() + len(match[0]) - len(match[0].lstrip())
    start = text.rfind("\n", 0, first) + 1
    end = text.find("\n", max(first, match.end() - 1))
    end = len(text) if end < 0 else end
    if first - start > 120 and end - start > 300:
        return "..." + text[first:end]
    return text[start:end].lstrip("> ")


def _why_not_the_bug(outcome: Outcome) -> str | None:
    """Why a failure cannot be the bug even without a signature."""
    text = unix_lines(without_ansi(outcome.output[-200_000:]))
    if outcome.ending:
        dump = text.rpartition("most recent call first")[2] if "call first" in text else ""
        return "while importing" if "importlib._bootstrap" in dump else None
    line = failure_line(outcome)
    if re.match(r"(?:E +)?(?:ModuleNotFound|Import)Error\b", line):
        return "while importing"
    frames = _FRAME.findall(text.rpartition("Traceback (most recent call last):")[2])
    own = [number for number, (path, _, _) in enumerate(frames) if path.startswith("/case/")]
    if not own:
        return None
    deeper = frames[own[-1] + 1 :]
    if re.match(r"(?:Syntax|Indentation|Tab)Error\b", line) and not deeper:
        return "the script does not parse"
    # An import runs another module's body. An extension module has no frame, only the statement.
    in_module = any(where == "<module>" and path.startswith("/") for path, where, _ in deeper)
    return "while importing" if in_module or _IMPORT.match(frames[own[-1]][2]) else None
