"""`shrink`, by itself and as the end of a `why`, an `explain` or an `export`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from fixedin.commands.shrink.containers import live_containers
from fixedin.commands.shrink.good_sides import RuntimeSide, on_the_model_of, usual_sides
from fixedin.commands.shrink.search import ModelSearch, ShrinkGoal, SmallModel
from fixedin.commands.shrink.subject import (
    NoModel,
    Subject,
    may_load_a_model,
    subjects,
    with_numpy,
)
from fixedin.errors import BadInput, FixedinError, LabError, Unavailable
from fixedin.model import Placed, Trial
from fixedin.models.guest.lines import REFUSED
from fixedin.models.runtimes import runtimes_among
from fixedin.oracles.model_run import AT_FAULT
from fixedin.outcomes import FailureKind, Result, Verdict
from fixedin.probing.lessons import Lessons
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, keep_nothing
from fixedin.request.request import Request, check_repeat, read_request
from fixedin.results.shrunk import Shrunk
from fixedin.running.context import Context
from fixedin.running.live import LocalSteps
from fixedin.text import one_line

_SECONDS_AS_AN_EXTRA = 120  # where the user asked for more than a shrink


@dataclass(frozen=True)
class ShrinkOptions:
    passing: Sequence[str] = ()
    model: str | None = None
    repeat: int = 1
    stopped_at: float = math.inf  # by --max-time, on the monotonic clock


@dataclass(frozen=True)
class ShrinkQuestion:
    failing: Trial
    passing: Trial | None = None
    insists: bool = False  # on that passing side; else the usual ones follow it
    model: str | None = None
    goal: ShrinkGoal = field(default_factory=ShrinkGoal)


class _DoesNotFail(FixedinError):
    """Not in a way that can be shrunk. Another of the script's models may."""


class _Passes(_DoesNotFail):
    """It does not fail at all."""


def shrink(context: Context, request: Request, wanted: ShrinkOptions, keep: Keep[Shrunk]) -> Shrunk:
    if request.case.comparison:
        raise BadInput("shrink: needs a failure, and this case compares releases.")
    if reason := request.why_not_applicable:
        raise BadInput(f"--image: {request.case.name} does not run there: {reason}.")
    if not any(map(may_load_a_model, request.trial.steps)):
        raise BadInput(
            f"shrink: {request.case.name} has no model, and no script that names a runtime. "
            "Give a .onnx file, or a case whose script loads one."
        )
    passing = None
    if wanted.passing:
        case, changes = request.asked
        requires = [*changes.requires, *wanted.passing]
        if request.case.has_a_model and runtimes_among(wanted.passing):  # it may be another one
            requires = [text for text in requires if text not in runtimes_among(changes.requires)]
            requires += wanted.passing
        passing = read_request(context, case, replace(changes, requires=requires)).trial
    goal = ShrinkGoal(stopped_at=wanted.stopped_at)
    question = ShrinkQuestion(request.trial, passing, insists=True, model=wanted.model, goal=goal)
    prober = Prober(context, check_repeat(wanted.repeat))
    found = small_model(prober, question, lambda small: keep(small.shrunk))
    for note in prober.lessons.notes:
        context.monitor.warn(note)
    return found.shrunk


def may_be_shrunk(failing: Trial) -> bool:
    return not failing.comparison and any(map(may_load_a_model, failing.steps))


def small_model_if_any(
    prober: Prober,
    failing: Trial,
    passing: Trial | None,
    keep: Keep[SmallModel] = keep_nothing,
    is_private: bool = False,
) -> SmallModel | None:
    """It adds to another answer, so only a failure of the lab ends that one."""
    context = prober.context
    if not context.local or not may_be_shrunk(failing):
        return None
    own = Prober(context, lessons=Lessons(rate=prober.lessons.rate))
    goal = ShrinkGoal(_SECONDS_AS_AN_EXTRA, is_private=is_private)
    try:
        return small_model(own, ShrinkQuestion(failing, passing, goal=goal), keep)
    except LabError:
        raise
    except NoModel:
        return None
    except FixedinError as problem:
        context.monitor.warn(f"The model was not shrunk. {one_line(str(problem), 800)}")
        return None


def small_model(prober: Prober, question: ShrinkQuestion, keep: Keep[SmallModel]) -> SmallModel:
    context, trial = prober.context, question.failing
    local = context.local
    assert local
    runs_before = context.runs.runs_made

    def counted(found: SmallModel) -> SmallModel:
        runs = context.runs.runs_made - runs_before
        return replace(found, shrunk=replace(found.shrunk, runs=runs))

    number = _failing_step(prober, trial)
    problems: list[FixedinError] = []
    for subject in subjects(context, local, trial, number, question.model):
        passing = question.passing.steps[number] if question.passing else None
        try:
            found = _shrunk(
                prober, local, subject, passing, question, lambda so_far: keep(counted(so_far))
            )
            return counted(found)
        except _Passes as problem:
            of_a_script = NoModel(f"{subject.script} fails, but {subject.name} by itself does not.")
            problems.append(of_a_script if subject.script else problem)
        except _DoesNotFail as problem:
            problems.append(problem)
    raise problems[0]


def _failing_step(prober: Prober, trial: Trial) -> int:
    has_pattern = bool(trial.signature or trial.bad_output)
    if len(trial.steps) == 2 and trial.steps[1].step.runs_a_model and not has_pattern:
        return 1  # a live container will show it, which is quicker
    failed = _failure(prober, trial, "The case")
    if has_pattern and failed.verdict is not Verdict.BUG:
        raise _DoesNotFail(f"The case fails, but not with its bug: {failed.reason}")
    return sum(step.status is not None for step in failed.steps) - 1


def _shrunk(
    prober: Prober,
    local: LocalSteps,
    subject: Subject,
    passing: Placed | None,
    question: ShrinkQuestion,
    keep: Keep[SmallModel],
) -> SmallModel:
    context = prober.context
    failing = RuntimeSide.of(context, subject.trial)
    start = Shrunk(subject.name, failing.package, failing.version, script=subject.script)
    sides = []
    if passing:
        passing = with_numpy(context, failing.trial, passing)
        sides.append(RuntimeSide.of(context, on_the_model_of(failing.trial, passing)))
    if not sides or not question.insists:
        sides += usual_sides(context, failing)
    what = f"{'By itself, ' if subject.script else ''}{subject.name} on {failing.words}"
    with ExitStack() as exits:
        try:
            containers = live_containers(local, failing.trial, [sides[0].trial])
            cutter, runs = exits.enter_context(containers)
        except Unavailable:  # the reference failed, and the trial's result says why
            _failure(prober, failing.trial, what)
            raise
        (seen,) = runs.run_all([failing.trial], 1)
        if seen.verdict is not Verdict.BUG:
            seen = _failure(prober, failing.trial, what)
        if seen.reason.startswith(AT_FAULT):
            return SmallModel(replace(start, fault=_fault(subject, seen)))
        if seen.reason.startswith(REFUSED):
            raise NoModel(f"{what} is {seen.reason}. No node is to blame for that.")
        if seen.verdict is not Verdict.BUG:
            raise _DoesNotFail(f"{what} gives no failure that can be shrunk: {seen.reason}")
        search = ModelSearch(prober, cutter, runs, [failing, *sides], seen)
        with context.monitor.task(f"shrinking {subject.name}", announce=False):
            return search.shrink(start, question.goal, keep)


def _failure(prober: Prober, trial: Trial, what: str) -> Result:
    """Returns one run that fails. One that passes is run again, since the failure may be flaky."""
    probe = prober.probe_one(trial)
    if probe.result.verdict is Verdict.PASS:
        (probe,) = prober.confirm([probe])
    result = probe.result
    failed = [run for run in result.runs if run.verdict.failed]
    is_bad_input = result.excuse is FailureKind.MODEL and result.steps[-1].status is None
    if failed and not is_bad_input:
        return failed[0]
    if result.verdict is Verdict.PASS:
        raise _Passes(
            f"{what} passes, so there is nothing to shrink. Name a failing release with --with."
        )
    raise _DoesNotFail(f"{what} gives {result.verdict}: {result.reason}")


def _fault(subject: Subject, seen: Result) -> str:
    how = seen.reason.removeprefix(f"{AT_FAULT}: ")
    reference = subject.trial.steps[-2].step.model
    if subject.writer and reference and reference.given.input:  # else the inputs were guessed
        return f"The fault is the exporter's, in the model that {subject.writer} wrote: {how}"
    return f"The model or its inputs are at fault: {how}"
