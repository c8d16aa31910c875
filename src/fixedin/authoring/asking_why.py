"""`why` on what people have: a case as it is, or a report once the user agrees to run it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.authoring.new_case import Draft, from_report, write_case
from fixedin.commands.searches import Values
from fixedin.commands.shrink.output import written
from fixedin.commands.why.command import WhyOptions, why
from fixedin.commands.why.places import Reported
from fixedin.errors import Unavailable
from fixedin.lab.header import with_header
from fixedin.outside.github import is_address, read_issue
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
from fixedin.text import one_line, printable, read_text

Consent = Callable[[str], None]  # is shown what would run, and raises unless that may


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
    if word is None or not _is_a_report(str(word)):
        return _of_case(context, word, changes, wanted, keep)
    if is_address(str(word)):
        issue = read_issue(str(word))
        name, text, day, around = issue.name, issue.text, issue.day, issue.context
    else:
        name, text, day, around = Path(word).stem, read_text(Path(word)), None, ""
    case = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "report"
    draft = _installable(context, from_report(text, context.catalog, around=around))
    missing = [f"The module {module}. Ask for its file." for module in draft.missing]
    if not draft.code:
        missing.append("Code. The report has none that could be found.")
    if missing:
        return Why(case, "not-reproduced", missing=missing)
    consent(_what_would_run(draft, changes))
    python = re.match(r"3\.(?:[6-9]|\d\d)\b(?:\.\d+)?", draft.versions.get("python", [""])[0])
    wanted = replace(wanted, reported=Reported(python[0] if python else None, day))
    # As a case's folder it sees none of the user's files, whatever paths it names.
    with tempfile.TemporaryDirectory(prefix="fixedin-") as folder:
        write_case(Path(folder, case), draft)
        found = _of_case(context, Path(folder, case), changes, wanted, keep)
    if found.place is not None:
        return found
    advice = "To edit the code, start a case with `fixedin new --from-report`."
    return replace(found, notes=[*found.notes, *draft.todo, advice])


def write_answer(searched: Searched[Why], folder: Path, with_json: bool) -> Path:
    """Returns the Markdown's path."""
    path = folder / f"{searched.answer.case}.why.md"
    document = why_document(searched)
    write_whole(path, document["markdown"].encode())
    if with_json:
        write_whole(path.with_suffix(".json"), json_lines(document))
    return path


def _of_case(
    context: Context,
    word: str | Path | None,
    changes: Adjustments,
    wanted: WhyOptions,
    keep: Keep[Why],
) -> Why:
    try:
        request = read_request(context, word, changes)
    except Unavailable as problem:  # the project, or a --with, does not build
        missing = f"A build that works: {result_of(problem).reason}"
        return Why(Path(word or "command").stem, "not-reproduced", missing=[missing])
    return why(context, request, wanted, keep)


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


def _installable(context: Context, draft: Draft) -> Draft:
    """A report may state a version that was never released."""
    requires = []
    for text in draft.requires:
        name, pin = names.name_of(text), names.pin_of(text)
        project = context.catalog.project(name) or {}
        if pin and pin not in project:
            context.monitor.warn(f"The index has no {name} {pin}, so that version was left open.")
        requires.append(text if pin in project else name)
    files = {name: with_header(draft.code, requires, None) for name in draft.files}
    return replace(draft, requires=requires, files=dict(files))


def _what_would_run(draft: Draft, changes: Adjustments) -> str:
    packages = one_line(", ".join([*draft.requires, *changes.requires]), 2000) or "no package"
    code = [f"    {line}".rstrip() for line in printable(draft.code).rstrip().split("\n")]
    opening = "This code from the report would run, in a container with no network:"
    return "\n".join([opening, "", *code, "", f"It would install: {packages}"])
