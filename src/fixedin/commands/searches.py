"""The searches as the command line and the API start them, each of which may be stopped early."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.commands.blame.answer import Blame
from fixedin.commands.blame.command import BlameOptions, blame
from fixedin.commands.explain.command import ExplainOptions, explain
from fixedin.probing.stopping import Keep, Searched, until_stopped
from fixedin.request.adjustments import Adjustments
from fixedin.request.options import filled
from fixedin.request.request import read_request
from fixedin.results.bisection import Bisection
from fixedin.results.explanation import Explanation
from fixedin.running.context import Context

Values = Mapping[str, Any]  # of the options, by name, with `case` and `package`


def search_bisect(context: Context, changes: Adjustments, values: Values) -> Searched[Bisection]:
    wanted = filled(BisectOptions, values, every_release=values["all"])

    def search(keep: Keep[Bisection]) -> Bisection:
        request = read_request(context, values["case"], changes, wanted.package)
        return bisect(context, request, wanted, _out(values), keep)

    nothing_yet = Bisection("", wanted.package, "interrupted", None, (), (), ())
    return until_stopped(context, search, nothing_yet, values["max_time"])


def search_blame(context: Context, changes: Adjustments, values: Values) -> Searched[Blame]:
    def search(keep: Keep[Blame]) -> Blame:
        request = read_request(context, values["case"], changes)
        return blame(context, request, filled(BlameOptions, values), keep)

    return until_stopped(context, search, Blame(), values["max_time"])


def search_explain(context: Context, changes: Adjustments, values: Values) -> Searched[Explanation]:
    wanted = filled(ExplainOptions, values)

    def search(keep: Keep[Explanation]) -> Explanation:
        request = read_request(context, values["case"], changes, wanted.package)
        return explain(context, request, wanted, _out(values), keep)

    nothing_yet = Explanation("", wanted.package, "", ())
    return until_stopped(context, search, nothing_yet, values["max_time"])


def _out(values: Values) -> Path | None:
    return None if values["out"] is None else Path(values["out"])
