"""`upgrade`, as a short list of stages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fixedin import names
from fixedin.commands.upgrade.checking import Checker
from fixedin.commands.upgrade.claims import what_stays_behind
from fixedin.commands.upgrade.new_python import on_another_python
from fixedin.commands.upgrade.search import UpgradeSearch
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.commands.upgrade.start import StartingPoint, read_start
from fixedin.commands.upgrade.writing.files import PinnedFiles
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, Searched, until_stopped
from fixedin.reports.upgrade_answer import upgrade_markdown
from fixedin.request.adjustments import Adjustments
from fixedin.request.request import check_repeat
from fixedin.results.layout import Json
from fixedin.results.upgrade import Upgrade, upgrade_json
from fixedin.running.context import Context


@dataclass(frozen=True)
class UpgradeOptions:
    case: str | Path | None = None
    packages: Sequence[str] = ()
    write: bool = False
    repeat: int = 1
    max_time: float | None = None


def upgrade(context: Context, changes: Adjustments, wanted: UpgradeOptions) -> Searched[Upgrade]:
    """Files are written only after the search has ended, so that no time limit cuts into that."""
    prober = Prober(context, check_repeat(wanted.repeat))
    read: list[PinnedFiles] = []

    def search(keep: Keep[Upgrade]) -> Upgrade:
        start = read_start(context, wanted.case, changes, wanted.packages)
        read.append(PinnedFiles.read(context, start))
        if wanted.write:
            read[0].refuse_what_cannot_be_written()
        checker = Checker.at(prober, start.candidate)
        return prober.until_settled(partial(_search, start, checker, changes.python, keep))

    searched = until_stopped(context, search, Upgrade(), wanted.max_time)
    found = searched.answer
    if searched.is_complete:
        found = read[0].changed_to(found, wanted.write)
    elif wanted.write:
        found = replace(found, write_error="Nothing was written, since the search did not finish.")
    return replace(searched, answer=found)


def upgrade_document(searched: Searched[Upgrade]) -> Json:
    found = searched.answer
    return searched.with_counts({**upgrade_json(found), "markdown": upgrade_markdown(found)})


def _search(
    start: StartingPoint, checker: Checker, python: str | None, keep: Keep[Upgrade]
) -> Upgrade:
    def keep_set(passing: VersionSet) -> None:
        keep(_with_set(start, checker, passing))

    own = f"=={start.candidate.versions[PYTHON]}"
    stack = Stack(
        checker.prober, start.candidate, own, start.named, start.other_ranges, start.every_python
    )
    checker.prober.context.runs.each(
        partial(stack.later_releases, version="0"), stack.packages(start.candidate)
    )
    base = start.candidate
    keep_set(base)
    wanted = python and names.python_specifier(python, "--python")
    if wanted and names.unmet([PYTHON + wanted], base.versions):
        stack, base = on_another_python(stack, checker, wanted, keep_set)
    search = UpgradeSearch(stack, checker, base, keep_set)
    search.run()
    passing = checker.confirm(search.best)
    keep(replace(_with_set(start, checker, search.best), runs_of_the_set=passing.runs))
    held, capped = what_stays_behind(search, passing)
    return replace(
        _with_set(start, checker, search.best),
        held=held,
        capped=capped,
        runs_of_the_set=passing.runs,
        is_finished=True,
    )


def _with_set(start: StartingPoint, checker: Checker, passing: VersionSet) -> Upgrade:
    criterion, lessons = checker.criterion, checker.prober.lessons
    return Upgrade(
        started_from=start.in_words,
        before=start.candidate.versions,
        after=passing.versions,
        passing_tests=len(criterion.passed - criterion.left_out) or None,
        left_out=sorted(criterion.left_out),
        runs_of_the_set=1,
        environments=len(checker.environments),
        notes=lessons.notes,
    )
