"""A case from a report's likeliest candidates, for people to read and edit. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from fixedin import names
from fixedin.authoring.new_case import BLANK, NO_SIGNATURE, SCRIPT, Draft
from fixedin.authoring.report.programs import Program
from fixedin.authoring.report.reading import Reading, read_report
from fixedin.authoring.report.releases import (
    Projects,
    imported_by,
    nightly_builds,
    projects_of,
    python_of,
    stated_releases,
    stated_versions,
)
from fixedin.authoring.report.versions import PYTHON
from fixedin.commands.why.report_places import StatedRelease
from fixedin.lab.header import with_header
from fixedin.models.runtimes import runtime_of
from fixedin.oracles.report_words import Form, Stance
from fixedin.running.context import Catalog
from fixedin.text import one_line

_FETCHES = re.compile(
    r"https?://[^\s'\"]+|\b(?:pretrained\w*|weights)\s*=\s*(?!None|False)[^\s,)]+"
    r"|\.from_pretrained\(|torch\.hub\.load\(|\bdownload\s*=\s*True"
)
_MOST_SHOWN = 10
_NAMES_OF_STANCES = {Stance.WRONG: "actual", Stance.RIGHT: "expected", Stance.UNSAID: "shown"}


class Candidates(TypedDict):
    """What `why` would try. Each list has the likeliest first."""

    code: list[str]
    versions: dict[str, list[str]]
    date: str | None
    errors: list[str]
    outputs: dict[str, list[str]]


@dataclass(frozen=True)
class ReportDraft:
    draft: Draft
    code: str
    python: str | None
    versions: dict[str, list[str]]  # as the report writes them
    missing: Sequence[str]  # modules that no project has
    candidates: Candidates


def from_report(text: str, catalog: Catalog) -> ReportDraft:
    reading = read_report([text])
    program = next(iter(reading.programs), None)
    code = program.code if program else ""
    imported = imported_by(code, reading, catalog)
    stated = stated_versions(reading)
    # The code may lack an import of what the report is about.
    has_all_names = program is not None and not program.undefined
    spoken_of = [name for name in stated if names.is_well_known(name) and not has_all_names]
    spoken_of += filter(runtime_of, stated)
    builds = {names.library(name): name for name in (*spoken_of, *imported.packages)}
    projects = projects_of(builds.values(), reading, catalog)
    releases = stated_releases(reading, projects)

    todo = _shortcomings(reading, program)
    todo += [f"The code imports {name}, which the report lacks." for name in imported.missing]
    requires = []
    for name in sorted(builds.values()):
        requirement, notes = _requirement(name, reading, projects, releases)
        requires.append(requirement)
        todo += notes
    signature = reading.signature_of(program)
    if signature is None:
        todo.append(f"The report quotes no error. {NO_SIGNATURE}")
    python = python_of(reading)
    if python:
        # Not in the header: there it would hold every other release to that Python too.
        minor = names.minor_of(python)
        todo.append(f"The report used Python {minor}: try it with --python {minor}.")

    settings: dict[str, object] = {
        "title": one_line(reading.title, 200) or None,
        "steps": [SCRIPT],
        "signature": signature,
    }
    draft = Draft({SCRIPT: with_header(code or BLANK, requires, None)}, settings, todo, requires)
    versions = {
        name: own
        for name, own in stated.items()
        if name == PYTHON or names.is_well_known(name) or name in imported.packages
    }
    candidates = _candidates(reading, program, releases)
    return ReportDraft(draft, code, python, versions, imported.missing, candidates)


def candidate_lines(candidates: Candidates) -> list[str]:
    """For a terminal. The likeliest code is shown apart."""
    rows = [f"{name} {', '.join(own)}" for name, own in candidates["versions"].items()]
    if candidates["date"]:
        rows.append(f"the releases of {candidates['date']}, and those just before")
    rows += [f"error: {error}" for error in candidates["errors"]]
    for kind, outputs in candidates["outputs"].items():
        rows += [f"{kind} output: {output}" for output in outputs]
    rows += [f"other code: {code}" for code in candidates["code"][1:]]
    lines = [f"    {one_line(row, 160)}" for row in rows]
    return ["  Candidates:", *lines] if lines else []


def _shortcomings(reading: Reading, program: Program | None) -> list[str]:
    todo = [] if reading.parts.is_whole else ["The report is very long. Only a part was read."]
    if program is None:
        return [*todo, "No code was found. Write the reproducer."]
    if len(reading.programs) > 1:
        count = len(reading.programs)
        todo.append(f"The report has {count} pieces of code. Check the one that was taken.")
    if program.added:
        todo.append(f"The code lacked its imports, so this was added: {'; '.join(program.added)}.")
    if program.has_lost_its_indentation:
        todo.append("The code has lost its indentation. Restore it.")
    elif error := program.parse_error:
        todo.append(f"The code does not parse ({getattr(error, 'msg', error)}). Fix it.")
    if program.undefined:
        todo.append(f"The code uses names that it never defines: {', '.join(program.undefined)}.")
    uncommented = re.sub(r"(?m)^[ \t]*#.*", "", program.code)
    for fetched in dict.fromkeys(_FETCHES.findall(uncommented)):
        todo.append(
            f"The code has a download ({fetched}), and steps have no network. "
            "Use seeded data, or list the file under [files]."
        )
    if not re.search(r"\bassert|\braise\b", uncommented):
        todo.append("The code checks no values. Add an assert, so that a pass means right.")
    return todo


def _requirement(
    name: str, reading: Reading, projects: Projects, releases: Sequence[StatedRelease]
) -> tuple[str, list[str]]:
    """Returns it with what is left to do."""
    written = []
    for package, versions in stated_versions(reading).items():
        if names.library(package) == names.library(name):
            written += versions
    own = [one for one in releases if one.package == name and _is_meant(one, releases)]
    nightly = nightly_builds(reading, [name]).get(name)
    if nightly and not own:
        return name, [f"The report used a nightly build, {name} {nightly}. Pin a release."]
    if not own and not written:
        return name, [f"The report gives no version of {name}. Pin it, if it matters."]
    version = own[0].version if own else written[0]
    notes = []
    if len(written) > 1:
        notes.append(f"The versions of {name} disagree: {', '.join(written)}. {version} was taken.")
    if own and own[0].is_said_to_work:
        notes.append(f"The report says that {name} {version} works. Pin a release that fails.")
    project = projects.get(name)
    if project is None:
        notes.append(f"The index did not answer. Check that {name} {version} is a release.")
    elif version not in project or not project[version].wheels:
        with_wheels = [release.version for release in project.values() if release.wheels]
        near = names.suggest_version(version, with_wheels)
        notes.append(f"The index has no Linux wheel of {name} {version}.{near}")
    return f"{name}=={version}", notes


def _is_meant(release: StatedRelease, releases: Sequence[StatedRelease]) -> bool:
    """A version with no name pins only the package that it is likeliest to be of."""
    likeliest = next(one for one in releases if one.version == release.version)
    return release.is_named or release is likeliest


def _candidates(
    reading: Reading, program: Program | None, releases: Sequence[StatedRelease]
) -> Candidates:
    versions: dict[str, list[str]] = {}
    for release in releases:
        versions.setdefault(release.package, []).append(release.version)
    words = reading.words_on(program)
    outputs: dict[str, list[str]] = {name: [] for name in _NAMES_OF_STANCES.values()}
    for shown in words.outputs:
        if shown.form is not Form.MAYBE:
            outputs[_NAMES_OF_STANCES[shown.stance]].append(shown.text)
    return {
        "code": [one.code for one in reading.programs],
        "versions": versions,
        "date": reading.day.isoformat() if reading.day else None,
        "errors": list(words.errors[:_MOST_SHOWN]),
        "outputs": {name: texts[:_MOST_SHOWN] for name, texts in outputs.items()},
    }
