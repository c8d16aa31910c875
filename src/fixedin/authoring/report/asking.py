"""`why` on someone's report: what would run is shown, and after a yes its candidates are run."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin import names
from fixedin.authoring.new_case import SCRIPT, Draft, write_case
from fixedin.authoring.report import replies
from fixedin.authoring.report.files import Offered, gathered, offered_in, with_names_of
from fixedin.authoring.report.programs import Program
from fixedin.authoring.report.reading import Reading, read_report
from fixedin.authoring.report.releases import (
    Imported,
    imported_by,
    nightly_builds,
    projects_of,
    python_of,
    stated_releases,
    stated_versions,
)
from fixedin.authoring.report.session import as_a_session
from fixedin.commands.why.command import WhyOptions, why
from fixedin.commands.why.report_places import Reported, ReportedCase
from fixedin.errors import BadInput
from fixedin.lab.header import with_header
from fixedin.lab.model_steps import is_model
from fixedin.models.runtimes import runtimes_among
from fixedin.oracles.lacks import Lack
from fixedin.outside.github import Issue
from fixedin.probing.stopping import Keep
from fixedin.request.adjustments import Adjustments
from fixedin.request.local_packages import is_place
from fixedin.request.request import Request, read_request
from fixedin.results.why import Why
from fixedin.running.context import Context
from fixedin.text import megabytes, one_line, printable, read_text

Consent = Callable[[str], None]  # is shown what would run, and raises unless that may

_MOST_FILES_TRIED = 3  # models, or attached scripts
_RUNTIMES = {
    "onnxruntime": r"onnx ?runtime|\bort\b",
    "opencv-python": r"opencv|\bcv2\b",
    "openvino": r"openvino",
}


@dataclass(frozen=True)
class _Report:
    context: Context
    changes: Adjustments
    name: str
    reading: Reading

    def imported(self, program: Program) -> Imported:
        return imported_by(program.code, self.reading, self.context.catalog)

    def lacking(self, lack: Lack) -> Why:
        return Why(self.name, "not-reproduced", missing=[str(lack)], reply=lack.reply)


def why_of_report(
    context: Context,
    issue: Issue,
    changes: Adjustments,
    wanted: WhyOptions,
    consent: Consent,
    keep: Keep[Why],
) -> Why:
    name = re.sub(r"[^A-Za-z0-9]+", "-", issue.name).strip("-") or "report"
    report = _Report(context, changes, name, read_report(issue.posts, issue.around))
    offered = offered_in("\n".join([*issue.posts, *issue.around]), issue.address, changes.files)
    for note in (*issue.notes, *offered.refusals):
        context.monitor.warn(note)
    if not report.reading.parts.is_whole:
        context.monitor.warn("The report is very long. Only a part was read.")
    if not offered.attachments and not changes.files and (lack := _lack(report, {})):
        return report.lacking(lack)
    consent(_what_would_run(report, offered))
    with tempfile.TemporaryDirectory(prefix="fixedin-") as folder:
        files = gathered(offered.attachments, changes.files, Path(folder), context.monitor)
        if not report.reading.programs and (scripts := _scripts_among(files)):
            report = replace(report, reading=read_report([*issue.posts, *scripts], issue.around))
            consent(_what_would_run(report, Offered([], [])))
        cases = [*_of_code(report, files, Path(folder)), *_of_models(report, files)]
        if not cases:
            return report.lacking(_lack(report, files) or replies.lack_of_code(report.reading))
        reported = _reported(report, cases, issue.day)
        found = why(context, cases[0].request, replace(wanted, reported=reported), keep)
    return _with_a_reply(report, found, reported) if found.outcome == "not-reproduced" else found


def _lack(report: _Report, files: Mapping[str, Path]) -> Lack | None:
    """What keeps the likeliest code from running, if the same goes for all of it."""
    lacks = [_lack_of(report, program, files) for program in report.reading.programs]
    if not lacks:
        return replies.lack_of_code(report.reading)
    return lacks[0] if all(lacks) else None


def _lack_of(report: _Report, program: Program, files: Mapping[str, Path]) -> Lack | None:
    if program.has_lost_its_indentation:
        reply = (
            "Could you paste the code again between lines of ```, so that it keeps its indentation?"
        )
        return Lack("The code's indentation", "Restore it in a saved copy of the report.", reply)
    given = {re.split(r"[./]", name)[0] for name in files}
    for module in report.imported(program).missing:
        if module not in given and not report.changes.requires:
            return Lack(f"The module {module}", "Ask for its file.")
    return None


def _what_would_run(report: _Report, offered: Offered) -> str:
    programs = report.reading.programs
    lines = []
    for number, program in enumerate(programs):
        opening = "This code from the report would run, in a container with no network:"
        code = [f"    {line}".rstrip() for line in printable(program.code).rstrip().split("\n")]
        lines += ["And this, if that does not show the bug:" if number else opening, "", *code, ""]
    packages = [name for program in programs for name in report.imported(program).packages]
    if not programs:
        lines.append("A model among the report's files would run, in a container with no network.")
        packages = _runtime(report)
    releases = stated_releases(
        report.reading, projects_of(packages, report.reading, report.context.catalog)
    )
    pins = {one.package: one.version for one in reversed(releases) if one.is_named}
    requires = [f"{name}=={pins[name]}" if name in pins else name for name in sorted(set(packages))]
    listed = one_line(", ".join([*requires, *report.changes.requires]), 2000)
    lines.append(f"It would install: {listed or 'no package'}")
    if offered.attachments:
        lines.append("It would fetch these attachments:")
    for attachment in offered.attachments:
        lines.append(f"    {attachment.name} ({_size(attachment.size)}) from {attachment.url}")
    return printable("\n".join(lines))


def _size(size: int | None) -> str:
    if size is None:
        return "size not known"
    return megabytes(size) if size >= 1e6 else f"{size:,} bytes"


def _scripts_among(files: Mapping[str, Path]) -> list[str]:
    """Each as a block of the report."""
    paths = [path for name, path in files.items() if name.endswith(".py") and path.is_file()]
    return [f"``````python\n{read_text(path)}\n``````" for path in paths[:_MOST_FILES_TRIED]]


def _of_code(report: _Report, files: Mapping[str, Path], folder: Path) -> list[ReportedCase]:
    changes = replace(report.changes, files={name: files[name] for name in files if name != SCRIPT})
    cases = []
    for number, program in enumerate(report.reading.programs):
        if _lack_of(report, program, files):
            continue
        code = with_names_of(files, as_a_session(program), report.context.monitor)
        script = with_header(code, report.imported(program).packages, None)
        # As a case's folder it sees none of the user's files, whatever paths it names.
        case = folder / f"code-{number}" / report.name
        write_case(case, Draft({SCRIPT: script}, {"steps": [SCRIPT]}, []))
        request = read_request(report.context, case, changes)
        label = f"code {number + 1}" if number else ""
        cases.append(ReportedCase(label, request, report.reading.words_on(program)))
    return cases


def _of_models(report: _Report, files: Mapping[str, Path]) -> list[ReportedCase]:
    """A model runs by itself where the report has no whole program."""
    programs = report.reading.programs
    if any(not one.undefined and not _lack_of(report, one, files) for one in programs):
        return []
    changes = report.changes
    changes = replace(changes, files={}, requires=[*changes.requires, *_runtime(report)])
    cases = []
    for name in list(filter(is_model, files))[:_MOST_FILES_TRIED]:
        try:
            request = _named(read_request(report.context, files[name], changes), report.name)
        except BadInput as problem:
            if name in report.changes.files:
                raise
            report.context.monitor.warn(
                f"{name}:{str(problem).partition(name + ':')[2] or problem}"
            )
        else:
            cases.append(ReportedCase(name, request, report.reading.words_on(None)))
    return cases


def _named(request: Request, name: str) -> Request:
    return replace(request, case=replace(request.case, name=name))


def _runtime(report: _Report) -> list[str]:
    """The one that the report speaks of most, unless the user names one."""
    given = [
        names.requirement(one, "--with") for one in report.changes.requires if not is_place(one)
    ]
    if runtimes_among(names.package_for(names.name_of(text)) for text in given):
        return []
    text = "\n".join([report.name, *(one.text for one in report.reading.parts.passages)]).lower()
    return [max(_RUNTIMES, key=lambda name: len(re.findall(_RUNTIMES[name], text)))]


def _reported(report: _Report, cases: Sequence[ReportedCase], day: str | None) -> Reported:
    reading = report.reading
    packages = sorted({name for case in cases for name in case.packages})
    projects = projects_of(packages, reading, report.context.catalog)
    releases = stated_releases(reading, projects)
    nightly = nightly_builds(reading, packages)
    stated = stated_versions(reading)
    found = {release.package for release in releases if release.is_named}
    for package in stated.keys() & projects.keys() - found - nightly.keys():
        version = stated[package][0]
        report.context.monitor.warn(
            f"The index has no {package} {version}, so its version was not pinned."
        )
    return Reported(
        cases=cases,
        releases=releases,
        nightly=nightly,
        others={name: versions[0] for name, versions in stated.items() if name not in packages},
        python=python_of(reading),
        day=day or (reading.day.isoformat() if reading.day else None),
    )


def _with_a_reply(report: _Report, found: Why, reported: Reported) -> Why:
    advice = "To edit the code, start a case with `fixedin new --from-report`."
    found = replace(found, notes=[*found.notes, *([advice] if report.reading.programs else [])])
    if found.missing:
        return found
    if lack := replies.lack_after_running(report.reading, reported.nightly):
        return replace(found, missing=[str(lack)], reply=lack.reply)
    return replace(found, reply=found.reply or replies.reply_to_a_pass(report.reading))
