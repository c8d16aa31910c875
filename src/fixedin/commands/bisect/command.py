"""`bisect`: the release that broke a case, the release that fixed it, and the pin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from fixedin.commands.bisect.flaky import past_flakiness
from fixedin.commands.bisect.patches import down_to_patches
from fixedin.commands.bisect.range import Range, bisect_range
from fixedin.commands.bisect.search import Search
from fixedin.commands.bisect.suite import bisect_suite
from fixedin.errors import BadInput
from fixedin.oracles.failures import missing_requirement
from fixedin.outcomes import Failure, FailureKind, Verdict
from fixedin.probing.failing_tests import may_be_a_suite
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, keep_nothing
from fixedin.reports.bisect_answer import bisect_markdown
from fixedin.reports.publish import publish
from fixedin.request.request import Request, check_repeat, is_as_stored, stored_results
from fixedin.results.bisection import Bisection
from fixedin.results.bisection_json import bisection_json
from fixedin.results.changes import with_bisection
from fixedin.results.folder import bisection_name, json_lines, output_folder
from fixedin.results.histories import knowledge_of
from fixedin.results.knowledge import Knowledge
from fixedin.results.matrix import CaseInfo, Results
from fixedin.running.context import Context
from fixedin.storage.cache import write_whole
from fixedin.text import shown


@dataclass(frozen=True)
class BisectOptions:
    package: str
    range: str | None = None
    bad: str | None = None
    every_release: bool = False
    repeat: int = 1


def bisect(
    context: Context,
    request: Request,
    wanted: BisectOptions,
    out: Path | None = None,
    keep: Keep[Bisection] = keep_nothing,
) -> Bisection:
    """With no `out`, the answer for one of the lab's own cases is kept in its results."""
    output_folder(out)
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    span = bisect_range(context, request, wanted.package, wanted.range, wanted.bad)
    stored, case = stored_results(context.lab, request)
    search = Search(
        prober=Prober(context, check_repeat(wanted.repeat)),
        request=request,
        span=span,
        earlier=_earlier(stored, case, span.axis.package),
        is_same_question=is_as_stored(request, case),
        every_release=wanted.every_release,
        keep=keep,
    )
    found = bisect_suite(search, _answer) if may_be_a_suite(request.trial) else _answer(search)
    for note in search.prober.lessons.notes:
        context.monitor.warn(note)
    try:
        if out is not None:
            _write(context, found, out)
        elif search.is_same_question and not found.adopted and not found.counts_flaky:
            _store(context, found, span, stored)
    except OSError as problem:
        place = shown(out or context.lab.results)
        note = f"The answer could not be written to {place}: {problem.strerror}. Try --out DIR."
        found = replace(found, remarks=(*found.remarks, note))
    return found


def _answer(search: Search) -> Bisection:
    found = search.answer()
    if failure := _import_that_breaks(found):
        return _search_for(search, failure)
    return past_flakiness(search, down_to_patches(search, found))


def _earlier(stored: Results, case: CaseInfo | None, package: str) -> Knowledge:
    return knowledge_of(stored, case, package) if case else Knowledge(package, {}, {})


def _import_that_breaks(found: Bisection) -> Failure | None:
    """With no signature and no other failure: an import that fails after releases that pass."""
    if found.outcome != "not-reproduced" or found.signature or found.bad_output or found.comparison:
        return None
    observed = [probe.result for probe in found.probes if probe.result.verdict.observed]
    for before, after in reversed(list(pairwise(observed))):
        if before.verdict is Verdict.PASS and after.excuse is FailureKind.IMPORT and after.failures:
            # An undeclared dependency may hide the bug that the user is after.
            is_undeclared = missing_requirement(after.reason, after.versions)
            return None if is_undeclared else after.failures[0]
    return None


def _search_for(search: Search, failure: Failure) -> Bisection:
    case = replace(search.request.case, signature=failure.signature)
    request = replace(search.request, case=case)
    search = replace(search, request=request, is_same_question=False)
    found = down_to_patches(search, search.answer())
    note = f"No signature was given, so this import failure was taken for the bug: {failure.line}"
    return replace(found, adopted=failure, remarks=(note, *found.remarks))


def _write(context: Context, found: Bisection, out: Path) -> None:
    remarks = dict.fromkeys([*context.monitor.warnings, *found.remarks])
    found = replace(found, remarks=tuple(remarks))
    write_whole(out / bisection_name(found, "json"), json_lines(bisection_json(found)))
    write_whole(out / bisection_name(found, "md"), bisect_markdown(found).encode())
    context.monitor.note(f"wrote {shown(out / bisection_name(found, 'md'))}")


def _store(context: Context, found: Bisection, span: Range, stored: Results) -> None:
    question = found.case, found.package, found.digest
    questions = {(other.case, other.package, other.digest) for other in stored.bisections}
    if found.outcome != "not-reproduced" or question in questions:
        neighbours = frozenset(pairwise(span.listed))
        publish(context.lab.results, lambda latest: with_bisection(latest, found, neighbours))
