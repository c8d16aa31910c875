"""The searches as the command line and the API start them, each of which may be stopped early."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.commands.blame.answer import Blame
from fixedin.commands.blame.command import BlameOptions, blame
from fixedin.commands.explain.command import ExplainOptions, explain
from fixedin.commands.shrink.command import ShrinkOptions, shrink
from fixedin.commands.shrink.output import add_to_results, stem_of, written
from fixedin.probing.stopping import Keep, Searched, until_stopped
from fixedin.reports.shrink_answer import shrink_markdown
from fixedin.request.adjustments import Adjustments
from fixedin.request.options import filled
from fixedin.request.request import read_request
from fixedin.results.bisection import Bisection
from fixedin.results.explanation import Explanation
from fixedin.results.folder import json_lines, output_folder
from fixedin.results.layout import Json
from fixedin.results.shrunk import Shrunk, shrunk_json
from fixedin.running.context import Context
from fixedin.storage.cache import write_whole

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


def search_shrink(context: Context, changes: Adjustments, values: Values) -> Searched[Shrunk]:
    """Also after a stop, the smallest model so far is written."""
    out = output_folder(_out(values))
    stopped_at = time.monotonic() + (values["max_time"] or math.inf)

    def search(keep: Keep[Shrunk]) -> Shrunk:
        request = read_request(context, values["case"], changes)
        wanted = filled(ShrinkOptions, values, stopped_at=stopped_at)
        found = shrink(context, request, wanted, keep)
        if out is None:
            add_to_results(context, request, found)
        return found

    searched = until_stopped(context, search, Shrunk(), values["max_time"], goes_on=False)
    searched = replace(searched, answer=written(context, searched.answer, out))
    if out and searched.answer.model:
        stem = stem_of(searched.answer)
        write_whole(out / f"{stem}.md", shrink_markdown(searched.answer).encode())
        write_whole(out / f"{stem}.json", json_lines(shrink_document(searched)))
    return searched


def shrink_document(searched: Searched[Shrunk]) -> Json:
    return searched.with_counts(shrunk_json(searched.answer))


def _out(values: Values) -> Path | None:
    return None if values["out"] is None else Path(values["out"])
