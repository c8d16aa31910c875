"""`why` on what people have: a case as it is, or a report once the user agrees to run it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from fixedin.authoring.report.asking import Consent, why_of_report
from fixedin.commands.searches import Values
from fixedin.commands.shrink.output import written
from fixedin.commands.why.command import WhyOptions, why
from fixedin.errors import Unavailable
from fixedin.outside.github import Issue, is_address, read_issue
from fixedin.probing.stopping import Keep, Searched, until_stopped
from fixedin.reports.why_answer import why_markdown
from fixedin.request.adjustments import Adjustments
from fixedin.request.kinds import InputKind, kind_of
from fixedin.request.options import filled
from fixedin.request.request import read_request
from fixedin.results.folder import json_lines
from fixedin.results.layout import Json
from fixedin.results.why import Why, why_json
from fixedin.running.context import Context
from fixedin.running.runner import result_of
from fixedin.storage.cache import write_whole
from fixedin.text import read_text


def search_why(
    context: Context, changes: Adjustments, values: Values, consent: Consent, has_lines: bool = True
) -> Searched[Why]:
    wanted = filled(WhyOptions, values, has_lines=has_lines)
    search = partial(_ask_why, context, values["case"], changes, wanted, consent)
    nothing_yet = Why(Path(values["case"] or "command").stem)
    searched = until_stopped(context, search, nothing_yet, values["max_time"])
    found = searched.answer
    if found.shrunk:
        out = values["out"] and Path(values["out"])
        try:
            found = replace(found, shrunk=written(context, found.shrunk, out))
        except OSError as problem:
            context.monitor.warn(f"The small model could not be written: {problem.strerror}.")
    notes = [*context.monitor.warnings, *found.notes]
    return replace(searched, answer=replace(found, notes=notes))


def why_document(searched: Searched[Why]) -> Json:
    return searched.with_counts(why_json(searched.answer, why_markdown(searched.answer)))


def _ask_why(
    context: Context,
    word: str | Path | None,
    changes: Adjustments,
    wanted: WhyOptions,
    consent: Consent,
    keep: Keep[Why],
) -> Why:
    try:
        if word is None or not _is_a_report(str(word)):
            return why(context, read_request(context, word, changes), wanted, keep)
        if is_address(str(word)):
            issue = read_issue(str(word))
        else:
            issue = Issue(Path(word).stem, [read_text(Path(word))])
        return why_of_report(context, issue, changes, wanted, consent, keep)
    except Unavailable as problem:  # the project, or a --with, does not build
        missing = f"A build that works: {result_of(problem).reason}"
        return Why(Path(word or "command").stem, "not-reproduced", missing=[missing])


def write_answer(searched: Searched[Why], folder: Path, with_json: bool) -> Path:
    """Returns the Markdown's path."""
    path = folder / f"{searched.answer.case}.why.md"
    document = why_document(searched)
    write_whole(path, document["markdown"].encode())
    if with_json:
        write_whole(path.with_suffix(".json"), json_lines(document))
    return path


def _is_a_report(word: str) -> bool:
    path = Path(word)
    if is_address(word):
        return True
    if (
        not path.exists()
        or path.is_dir()
        or kind_of(path) not in (InputKind.REPORT, InputKind.UNKNOWN)
    ):
        return False
    return bool(path.suffix) or not path.is_file() or not read_text(path).startswith("#!")
