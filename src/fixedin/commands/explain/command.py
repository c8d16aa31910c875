"""`explain`: from a boundary between two releases to the lines, and to the commit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from packaging.version import Version

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.commands.bisect.range import Range, bisect_range, meant_release
from fixedin.commands.explain.commits import find_commit
from fixedin.commands.explain.ends import ReleasePair, in_one_environment, own_ends
from fixedin.commands.explain.lines import find_lines
from fixedin.commands.explain.repository import check_repository, open_repository
from fixedin.commands.shrink.remembering import shrunk_if_any
from fixedin.errors import BadInput, FixedinError, Unavailable
from fixedin.model import Trial
from fixedin.models.runtimes import runtime_of
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.own_code import script_of
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, keep_nothing
from fixedin.reports.bisect_answer import headline
from fixedin.reports.escaping import escaped
from fixedin.reports.explain_answer import explain_markdown
from fixedin.reports.publish import publish
from fixedin.request.request import Request, is_as_stored, stored_results
from fixedin.results.boundary import Boundary
from fixedin.results.changes import with_explanation
from fixedin.results.explanation import Explained, Explanation, explanation_json
from fixedin.results.folder import json_lines, output_folder
from fixedin.results.histories import histories
from fixedin.results.shrunk import Shrunk
from fixedin.running.context import Context
from fixedin.storage.cache import write_whole
from fixedin.text import shown


@dataclass(frozen=True)
class ExplainOptions:
    package: str
    between: Sequence[str] | None = None
    range: str | None = None
    bad: str | None = None
    repo: str | Path | None = None
    build: bool = False


def explain(
    context: Context,
    request: Request,
    wanted: ExplainOptions,
    out: Path | None = None,
    keep: Keep[Explanation] = keep_nothing,
) -> Explanation:
    """With no `out`, the answer for one of the lab's own cases is kept in its results."""
    _check(request, wanted, out)
    span = bisect_range(context, request, wanted.package, wanted.range, wanted.bad)
    package = span.axis.package
    if package == PYTHON:
        raise BadInput("PACKAGE: Python's own releases cannot be mixed. Use `fixedin bisect`.")
    wanted = replace(wanted, package=package)
    base = replace(request.trial, reference=None)
    found = Explanation(request.case.name, package, request.trial.digest, ())
    keep(found)
    boundaries: list[Explained] = []
    prober = Prober(context)
    known = _boundaries(context, request, wanted, span)
    for number, boundary in enumerate(known):
        # A bisect's boundaries are known before their lines are. Those of --between are not.
        waiting = (
            []
            if wanted.between
            else [Explained(one.before, one.after, one.change) for one in known[number:]]
        )
        keep(replace(found, boundaries=(*boundaries, *waiting)))
        trials = [span.trial(base, version) for version in (boundary.before, boundary.after)]
        one = partial(explain_boundary, prober, wanted, boundary, trials, _shrunk)
        boundaries.append(prober.until_settled(one))
    found = replace(found, boundaries=tuple(boundaries))
    try:
        if out is not None:
            _write(context, found, out)
        elif is_as_stored(request, stored_results(context.lab, request)[1]):
            publish(context.lab.results, lambda latest: with_explanation(latest, found))
    except OSError as problem:
        place = shown(out or context.lab.results)
        context.monitor.warn(f"The answer could not be written to {place}: {problem.strerror}.")
    shortfalls = [line for one in boundaries if one.level == "release" for line in one.evidence]
    return replace(found, notes=tuple(shortfalls))


def _check(request: Request, wanted: ExplainOptions, out: Path | None) -> None:
    output_folder(out)
    check_repository(wanted.repo)
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    if request.case.comparison and request.case.comparison.kind == "time":
        raise BadInput("--compare time: mixtures cannot be timed. Make the script assert a count.")
    if wanted.build and wanted.repo is None:
        raise BadInput("--build: needs the repository. Add --repo PATH, a URL, or auto.")
    if wanted.between is not None and (wanted.range or wanted.bad):
        raise BadInput("--between: names the releases itself. Leave out --range and --bad.")


def _boundaries(
    context: Context, request: Request, wanted: ExplainOptions, span: Range
) -> Sequence[Boundary]:
    package = span.axis.package
    if wanted.between is not None:
        known = [release.version for release in span.axis.releases]
        named = {
            meant_release(context, package, text, known, "--between") for text in wanted.between
        }
        if len(named) != 2:
            raise BadInput("--between: needs two different releases, as in --between 1.2 1.3.")
        before, after = sorted(named, key=Version)
        return [Boundary("changed", before, after, package=package)]
    stored, case = stored_results(context.lab, request)
    if case and is_as_stored(request, case) and not wanted.range and not wanted.bad:
        for past in histories(stored, case):
            if past.bisection and past.bisection.boundaries and past.known.package == package:
                return past.bisection.boundaries
    found = bisect(context, request, BisectOptions(package, wanted.range, wanted.bad))
    if not found.boundaries:
        raise FixedinError(f"There is no boundary to explain. {headline(found)}.")
    return found.boundaries


def _shrunk(ends: ReleasePair) -> Shrunk | None:
    failing, passing = ends.trials[ends.failing], ends.trials[1 - ends.failing]
    return shrunk_if_any(ends.prober, failing, passing) if runtime_of(ends.package) else None


def explain_boundary(
    prober: Prober,
    wanted: ExplainOptions,
    boundary: Boundary,
    trials: list[Trial],
    shrink: Callable[[ReleasePair], Shrunk | None],
) -> Explained:
    context, package = prober.context, boundary.package
    versions = boundary.before, boundary.after
    own = own_ends(prober, boundary, trials)
    if own is None:
        lines = ["There is nothing to explain: one release must pass, and the other show the bug."]
        for version, result in zip(versions, prober.results(trials), strict=True):
            lines.append(f"  {package} {version}: {result.verdict}: {result.reason}".rstrip(": "))
        raise FixedinError("\n".join(lines))
    shrunk = shrink(own)
    start = Explained(*versions, own.change, shrunk=(shrunk,) if shrunk else ())
    ends = in_one_environment(own)
    if ends is None:
        why = (
            "No changed lines were found: with the same Python and dependencies, the two "
            "do not differ, or cannot be installed. `fixedin bisect` names the cause."
        )
        return replace(start, evidence=(why,))
    script = script_of(context, ends.prober.as_run(ends.trials[0]))
    found_lines = find_lines(ends, script, start)
    found = found_lines.explained
    if wanted.repo is not None:
        try:
            repository = open_repository(ends, found_lines.changes.trees, wanted.repo)
        except Unavailable as reason:
            context.monitor.warn(f"No commit was looked for: {reason}. Try --repo with a clone.")
        else:
            found = find_commit(ends, repository, found_lines, script, wanted.build)
    return replace(found, runs=len(ends.tried))


def _write(context: Context, found: Explanation, out: Path) -> None:
    stem = f"{found.case}.{found.package}"
    notes = [f"\nNote: {escaped(warning)}" for warning in context.monitor.warnings]
    files = {
        f"{stem}.explained.json": json_lines(explanation_json(found)),
        f"{stem}.explained.md": "\n".join([*explain_markdown(found), *notes, ""]).encode(),
    }
    for boundary in found.boundaries:
        if boundary.patch_file:
            files[f"{stem}-{boundary.before}-{boundary.after}.patch"] = boundary.patch_file
    for name, content in files.items():
        write_whole(out / name, content)
        context.monitor.note(f"wrote {shown(out / name)}")
