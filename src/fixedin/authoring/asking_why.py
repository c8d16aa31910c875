"""`why` on what people have: a case as it is, or a report once the user agrees to run it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fixedin import names
from fixedin.authoring.new_case import Draft, from_report, write_case
from fixedin.commands.adjustments import Adjustments
from fixedin.commands.request import read_request
from fixedin.commands.why import WhyOptions, why
from fixedin.commands.why_places import Reported
from fixedin.errors import Unavailable
from fixedin.lab.header import with_header
from fixedin.outside.github import is_address, read_issue
from fixedin.reports.why_answer import why_markdown
from fixedin.results.folder import json_lines
from fixedin.results.why import Why, why_json
from fixedin.running.context import Context
from fixedin.running.runner import result_of
from fixedin.storage.cache import write_whole
from fixedin.text import one_line, printable, read_text

Consent = Callable[[str], None]  # is shown what would run, and raises unless that may

_CASE_SUFFIXES = (".py", ".ipynb", ".toml")


def ask_why(
    context: Context,
    word: str | Path | None,
    changes: Adjustments,
    wanted: WhyOptions,
    consent: Consent,
    found: Why,
) -> None:
    if word is None or not _is_a_report(str(word)):
        _of_case(context, word, changes, wanted, found)
        return
    if is_address(str(word)):
        issue = read_issue(str(word))
        name, text, day = issue.name, issue.text, issue.day
    else:
        name, text, day = Path(word).stem, read_text(Path(word)), None
    found.case = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "report"
    draft = _installable(context, from_report(text, context.catalog))
    found.missing += [f"The module {module}. Ask for its file." for module in draft.missing]
    found.missing += [] if draft.code else ["Code. The report has none that could be found."]
    if found.missing:
        found.outcome = "not-reproduced"
        return
    consent(_what_would_run(draft, changes))
    python = re.match(r"3\.(?:[6-9]|\d\d)\b(?:\.\d+)?", draft.versions.get("python", [""])[0])
    wanted = replace(wanted, reported=Reported(python[0] if python else None, day))
    # As a case's folder it sees none of the user's files, whatever paths it names.
    with tempfile.TemporaryDirectory(prefix="fixedin-") as folder:
        write_case(Path(folder, found.case), draft)
        _of_case(context, Path(folder, found.case), changes, wanted, found)
    if found.place is None:
        found.notes += draft.todo
        found.notes.append("To edit the code, start a case with `fixedin new --from-report`.")


def write_answer(found: Why, folder: Path, with_json: bool) -> Path:
    """Returns the Markdown's path."""
    path = folder / f"{found.case}.why.md"
    markdown = why_markdown(found)
    write_whole(path, markdown.encode())
    if with_json:
        write_whole(path.with_suffix(".json"), json_lines(why_json(found, markdown)))
    return path


def _of_case(
    context: Context, word: str | Path | None, changes: Adjustments, wanted: WhyOptions, found: Why
) -> None:
    try:
        request = read_request(context, word, changes)
    except Unavailable as problem:  # the project, or a --with, does not build
        found.missing.append(f"A build that works: {result_of(problem).reason}")
        found.outcome = "not-reproduced"
        return
    why(context, request, wanted, found)


def _is_a_report(word: str) -> bool:
    path = Path(word)
    if is_address(word):
        return True
    if not path.exists() or path.is_dir() or path.suffix in _CASE_SUFFIXES:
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
