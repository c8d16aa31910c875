"""`inspect`: what the lab reads in a file. It runs none of the file's code."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NotRequired, TypedDict

from fixedin import names
from fixedin.authoring.report.draft import Candidates, from_report
from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.reading import read_any_listing
from fixedin.lab.notebooks.reading import read_notebook
from fixedin.lab.script import script_text
from fixedin.oracles.failures import propose_signature
from fixedin.outside import host
from fixedin.reports.operator_hints import hints_for_any_release
from fixedin.request.adjustments import Adjustments
from fixedin.request.imported import with_checked_imports
from fixedin.request.kinds import InputKind, kind_of
from fixedin.request.model_case import Description, described_model, is_a_model_file, model_meant
from fixedin.request.option_table import HubOption, ModelOptions
from fixedin.request.options import flags_given
from fixedin.results.operators_json import known_table
from fixedin.running.context import Catalog, Context
from fixedin.text import read_text, shown


class Inspection(TypedDict):
    kind: str
    packages: dict[str, str | None]
    python: str | None
    code: str | None
    signature: str | None
    missing: list[str]
    notes: list[str]
    model: NotRequired[Description]
    candidates: NotRequired[Candidates]


def inspect(context: Context, file: str | Path | None, changes: Adjustments) -> Inspection:
    word = model_meant(file, changes.hf)
    if word is None:
        raise BadInput("Name a file, or a model with --hf REPO:FILE.")
    if is_a_model_file(word):
        _, description = described_model(context, word, changes)
        table = known_table(context.lab.results)
        hints = hints_for_any_release(table, description["operators"]) if table else []
        return {**_found("model", {}, None, hints), "model": description}
    if flags := flags_given(ModelOptions, vars(changes)) + flags_given(HubOption, vars(changes)):
        raise BadInput(f"{flags[0]}: is for a .onnx file. Leave it out.")
    return inspect_text(Path(word), changes.python, context.catalog)


def inspect_text(path: Path, python: str | None, catalog: Catalog) -> Inspection:
    """Markers are judged for `python`, or else for the file's own."""
    if python is not None:
        python = names.python_named_by(names.python_specifier(python, "--python"))
    kind = kind_of(path)
    if path.is_dir() or kind is InputKind.CASE_FILE or kind.is_code:
        return _of_case(path, python, catalog)
    if kind is not InputKind.REPORT:
        listing = read_any_listing(path)
        if not _is_mostly_prose(listing):
            return _of_listing(listing, python)
    return _of_report(path, catalog)


def _is_mostly_prose(listing: Listing) -> bool:
    read = len(listing.wanted) + len(listing.conditional)
    return listing.kind == "requirements" and (listing.unread > read or not (read or listing.asked))


def _of_listing(listing: Listing, python: str | None) -> Inspection:
    python = python or listing.python
    undecided = set()
    if python:
        listing = listing.on(names.in_full(python), host.architecture())
    elif listing.conditional:
        ways = [listing.on(f"3.{minor}.99", host.architecture()) for minor in range(6, 20)]
        named = {name for way in ways for name in way.wanted}
        undecided = {name for name in named if len({way.wanted.get(name) for way in ways}) > 1}
        listing = ways[-1]
    notes = list(listing.notes)
    if undecided:
        notes.append(f"The version of {', '.join(sorted(undecided))} depends on --python.")
    packages = {names.canonical(line.name): None for line in listing.asked if not line.marker}
    pinned = _versions(name + specifier for name, specifier in listing.wanted.items())
    return _found(listing.kind, packages | pinned | dict.fromkeys(undecided), listing.python, notes)


def _of_case(path: Path, python: str | None, catalog: Catalog) -> Inspection:
    if not path.exists():
        raise BadInput(f"{shown(path)}: there is no such file.")
    case, missing = with_checked_imports(catalog, load_case(path))
    step = case.steps[-1]
    if step.model:
        return {**_found("case", _versions(step.requires), None, []), "signature": case.signature}
    notebook = read_notebook(step.source) if step.cells else None
    header = Listing(path)
    header.allow_pythons(step.python or "")
    own_python = header.python or (notebook.python if notebook else None)
    python = python or own_python
    requires = [
        text
        for text in step.requires
        if not python
        or names.applies(names.parse(text), names.in_full(python), host.architecture())
    ]
    kind = "notebook" if notebook else "script" if case.source == path else "case"
    notes = [guess.note for guess in case.assumed]
    found = _found(kind, _versions(requires), own_python, [*notes, *step.notes])
    saved = propose_signature(notebook.error) if notebook and notebook.error else None
    found["missing"] = sorted({module for _, module in missing})
    code = notebook.text if notebook else script_text(step.source)
    return {**found, "code": code, "signature": case.signature or saved}


def _of_report(path: Path, catalog: Catalog) -> Inspection:
    report = from_report(read_text(path), catalog)
    draft = report.draft
    if not report.code and not draft.requires:
        raise BadInput(
            f"{shown(path)}: found no code and no package with a version. Give a script, a "
            "notebook, a bug report, a lock file or the output of pip freeze."
        )
    python = report.python and names.minor_of(report.python)
    signature = draft.settings["signature"]
    return {
        **_found("report", _versions(draft.requires), python, draft.todo),
        "code": report.code or None,
        "signature": str(signature) if signature else None,
        "missing": list(report.missing),
        "candidates": report.candidates,
    }


def _versions(requires: Iterable[str]) -> dict[str, str | None]:
    return {names.name_of(text): names.pin_of(text) for text in requires}


def _found(
    kind: str, packages: dict[str, str | None], python: str | None, notes: list[str]
) -> Inspection:
    if python and names.is_patch(python):
        notes = [*notes, f"It is Python {python} exactly."]
    return {
        "kind": kind,
        "packages": dict(sorted(packages.items())),
        "python": python and names.minor_of(python),
        "code": None,
        "signature": None,
        "missing": [],
        "notes": notes,
    }
