"""Run records: how one step ended, under a key made of all that can change it."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

from fixedin.model import Asset
from fixedin.needs import NeedKind, UnmetNeed, UnmetNeeds
from fixedin.outcomes import Outcome, Stop
from fixedin.storage.cache import Cache, write_whole
from fixedin.suites import FailedTest, SuiteRun

FORMAT = 1
# A record without "stop" has only the ending's words. The first of them tells the kind.
_STOP_BY_FIRST_WORD = {
    "killed": Stop.SIGNAL,
    "timed": Stop.TIMEOUT,
    "out": Stop.MEMORY,
    "output": Stop.OUTPUT,
    "process": Stop.PROCESSES,
    "file": Stop.DISK,
}


class Records:
    def __init__(self, cache: Cache) -> None:
        self._folder = cache.root / "records"

    def get(self, key: str) -> Outcome | None:
        try:
            record = json.loads(gzip.decompress(self._path(key).read_bytes()))
            if record["format"] != FORMAT:
                return None
            return Outcome(
                output=record["output"],
                exit_code=record["exit_code"],
                ending=record["ending"],
                files=tuple(Asset(*key) for key in record["files"]),
                seconds=record["seconds"],
                script_seconds=record.get("script_seconds", 0),
                stop=_stop(record),
                peak_mb=record.get("peak_mb", 0),
                tests=_read_tests(record["tests"]) if "tests" in record else None,
                trace=record.get("trace", ""),
                unmet=_read_needs(record.get("unmet")),
            )
        except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error):
            return None  # absent, or cut short by a power failure: the step runs again

    def put(self, key: str, outcome: Outcome) -> None:
        record: dict[str, object] = {
            "format": FORMAT,
            "output": outcome.output,
            "exit_code": outcome.exit_code,
            "ending": outcome.ending,
            "files": [asset.key for asset in outcome.files],
            "seconds": outcome.seconds,
            "script_seconds": outcome.script_seconds,
            "stop": outcome.stop,
            "peak_mb": outcome.peak_mb,
        }
        if outcome.trace:
            record["trace"] = outcome.trace
        if outcome.unmet is not None:
            record["unmet"] = [astuple(need) for need in outcome.unmet]
        if outcome.tests:
            record["tests"] = {
                "passed": sorted(outcome.tests.passed),
                "failed": [astuple(failure) for failure in outcome.tests.failed],
                "skipped": outcome.tests.skipped,
            }
        write_whole(self._path(key), gzip.compress(json.dumps(record).encode(), 1))

    def answer(self, key: str) -> dict[str, Any] | None:
        """Returns what was kept of a search whose own runs leave no records."""
        try:
            return dict(json.loads((self._folder / "answers" / f"{key}.json").read_bytes()))
        except (OSError, ValueError):
            return None

    def put_answer(self, key: str, answer: Mapping[str, Any]) -> None:
        write_whole(self._folder / "answers" / f"{key}.json", json.dumps(answer).encode())

    def forget(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.json.gz"


def _read_tests(values: dict[str, Any]) -> SuiteRun:
    failed = tuple(_read_failure(*failure) for failure in values["failed"])
    return SuiteRun(frozenset(values["passed"]), failed, values["skipped"])


def _read_failure(test: str, error: str, output: str, unmet: Any = None) -> FailedTest:
    return FailedTest(test, error, output, _read_needs(unmet))


def _read_needs(rows: list[list[str]] | None) -> UnmetNeeds:
    if rows is None:
        return None
    return tuple(UnmetNeed(NeedKind(kind), name) for kind, name in rows)


def _stop(record: dict[str, Any]) -> Stop | None:
    if record["ending"] is None:
        return None
    if "stop" in record:
        return Stop(record["stop"])
    return _STOP_BY_FIRST_WORD[record["ending"].partition(" ")[0]]
