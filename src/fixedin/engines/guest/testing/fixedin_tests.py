"""A pytest plugin that tells the lab how each test ended, and runs those that the lab selects.

It works with any pytest from 3 on. Each line of the report is written at once, since a test may
crash the process.
"""

import json
import os
import traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REPORT = "/tmp/.tests"
SELECTION = "/tmp/.selection"
MOST_FRAMES = 30
# A test may run pytest itself, which is then none of the lab's business.
IS_NESTED = "PYTEST_CURRENT_TEST" in os.environ


def pytest_configure(config: "Any") -> None:
    if IS_NESTED:
        return
    if not hasattr(config, "workerinput") and not hasattr(config, "slaveinput"):
        config.pluginmanager.register(Reporter())
    if os.path.exists(SELECTION):
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        with open(SELECTION) as file:
            only = json.load(file)
        if only:
            config.pluginmanager.register(Selector(only))


def pytest_exception_interact(call: "Any", report: "Any") -> None:
    """Reports the traceback as Python prints it, whatever style the user chose for pytest."""
    if IS_NESTED:
        return
    error = call.excinfo.value
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or error.__context__ or error
    parts = traceback.format_exception(type(error), error, error.__traceback__, limit=-MOST_FRAMES)
    kept = [part[:4000] for part in parts if not part.startswith("  File") or is_of_the_test(part)]
    write(report.nodeid, "raised", "".join(kept))


def is_of_the_test(frame: str) -> bool:
    return "/_pytest/" not in frame and "/pluggy/" not in frame


def write(*row: str) -> None:
    with open(REPORT, "a") as file:
        file.write(json.dumps(row) + "\n")


def error_of(report: "Any") -> str:
    """The exception that ended it, without the source lines that pytest shows around that."""
    error = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
    if error is None:
        lines = str(report.longrepr).rstrip().split("\n")
        marked = [line[1:].strip() for line in lines if line.startswith("E ")]
        named = [line for line in marked if line.partition(": ")[0].replace(".", "").isidentifier()]
        error = (named or marked or lines)[-1]
        if named:  # with the later lines of its message
            error = "\n".join(marked[len(marked) - 1 - marked[::-1].index(error) :])
    return ("AssertionError: " if error.startswith("assert") else "") + error[:4000]


class Reporter:
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        write(nodeid, "started")

    def pytest_collectreport(self, report: "Any") -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: "Any") -> None:
        if report.failed:
            output = "".join(text for _, text in report.sections)
            write(report.nodeid, "failed", error_of(report), output[-4000:])
        elif report.skipped:
            write(report.nodeid, "skipped")
        elif report.when == "call" and report.outcome == "passed":
            write(report.nodeid, "passed")


class Selector:
    def __init__(self, only: "list[str]") -> None:
        self.only = set(only)

    def pytest_collection_modifyitems(self, config: "Any", items: "list[Any]") -> None:
        chosen = [item for item in items if self.is_chosen(item)]
        config.hook.pytest_deselected(items=[item for item in items if not self.is_chosen(item)])
        items[:] = chosen

    def is_chosen(self, item: "Any") -> bool:
        return any(node.nodeid in self.only for node in item.listchain())
