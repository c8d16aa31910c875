"""Reading one run from a started container: its two streams, kept within bounds."""

from __future__ import annotations

import re
import signal
from dataclasses import dataclass, replace

from fixedin.engines.protocol import (
    GRACE_SECONDS,
    MAX_DISK_MB,
    MAX_FILES,
    MAX_OUTPUT_MB,
    MAX_PROCESSES,
    Started,
)
from fixedin.errors import LabError
from fixedin.model import Limits
from fixedin.monitor import Monitor
from fixedin.outcomes import Outcome, Stop
from fixedin.outside.processes import after
from fixedin.text import clipped, one_line

_MOST_REPORT_BYTES = 1 << 16
_WAITS = b"fixedin-waits\n"


@dataclass(frozen=True)
class Watched:
    outcome: Outcome
    waits: bool  # the container is still there, for another run


def watch(started: Started, limits: Limits, monitor: Monitor, end_mark: bytes = b"") -> Watched:
    """Reads until the container ends, or until its supervisor has written `end_mark` and waits."""
    capture = read(started, limits, monitor, end_mark)
    if capture.waits or capture.flooded:
        return Watched(capture.outcome(limits), capture.waits)
    return Watched(capture.outcome(limits, started.ran_out_of_memory()), waits=False)


def read(started: Started, limits: Limits, monitor: Monitor, end_mark: bytes = b"") -> Capture:
    capture = Capture(end_mark)
    with after(limits.timeout + GRACE_SECONDS, started.kill), monitor.on_stop(started.kill):
        while not capture.flooded and not capture.waits and (piece := started.read()):
            capture.feed(*piece)
    return capture


class Capture:
    def __init__(self, end_mark: bytes) -> None:
        self._end_mark = end_mark
        self._output = bytearray()
        self._report = bytearray()
        self.flooded = False
        self.waits = False

    def feed(self, output: bytes, report: bytes) -> None:
        if len(self._report) < _MOST_REPORT_BYTES:
            self._report += report[:_MOST_REPORT_BYTES]
        self._output += output
        # The two streams arrive in any order, so each says for itself that the run is over.
        if self._end_mark and self._report.endswith(_WAITS):
            self.waits = self._output.endswith(self._end_mark)
        if self.waits:
            del self._output[-len(self._end_mark) :]
            del self._report[-len(_WAITS) :]
        self.flooded = len(self._output) > MAX_OUTPUT_MB << 20

    @property
    def text(self) -> str:
        return (self._output + self._report).decode(errors="replace")

    def outcome(self, limits: Limits, out_of_memory: bool = False) -> Outcome:
        output = self._output.decode(errors="replace")
        if self.flooded:
            ending = f"output limit of {MAX_OUTPUT_MB} MiB exceeded"
            return Outcome(clipped(output, 1 << 20), ending=ending, stop=Stop.OUTPUT)
        if out_of_memory:
            return Outcome(output, ending="out of memory", stop=Stop.MEMORY)
        report = self._report.decode(errors="replace")
        if unstarted := re.search(r"^fixedin-unstarted (.*)", report, re.M):
            raise LabError(
                f"The container cannot start the step: {one_line(unstarted[1])}. "
                "Run `fixedin doctor`, with --gpu if the step needs one."
            )
        match = re.search(r"^fixedin-report (\w+) (\d+) (\d+) ([\d.]+)\n\Z", report, re.M)
        if match is None:
            detail = one_line(report or output[-400:]) or "it was stopped from outside"
            raise LabError(f"The container ended without a result: {detail}")
        outcome = replace(ended(output, match[1], int(match[2]), limits), peak_mb=int(match[3]))
        return outcome if outcome.stop else replace(outcome, script_seconds=float(match[4]))


def ended(output: str, kind: str, number: int, limits: Limits) -> Outcome:
    """`kind` is "exit", with the status as `number`, or the value of a `Stop`."""
    if kind == "exit":
        return Outcome(output, exit_code=number)
    endings = {
        Stop.SIGNAL: f"killed by {_signal_name(number)}",
        Stop.TIMEOUT: f"timed out after {limits.timeout:g} s",
        Stop.MEMORY: "out of memory",
        Stop.PROCESSES: f"process limit of {MAX_PROCESSES} exceeded",
        Stop.DISK: f"file limit of {MAX_DISK_MB} MiB or {MAX_FILES} files exceeded",
    }
    stop = Stop(kind)
    ending = endings[stop]
    if stop is Stop.SIGNAL and number == signal.SIGKILL:
        stop = Stop.KILLED
    return Outcome(output, ending=ending, stop=stop)


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
