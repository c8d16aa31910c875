"""Finding an environment that fails."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fixedin import names
from fixedin.commands.why.places import TODAYS_RELEASES, Place
from fixedin.model import Comparison, Trial
from fixedin.oracles.compared_output import comparable
from fixedin.oracles.failures import missing_module
from fixedin.oracles.lacks import Lack, ends_in_own_code, what_is_missing
from fixedin.oracles.patterns import escape_signature
from fixedin.oracles.report_words import Backing
from fixedin.outcomes import Verdict
from fixedin.probing.failing_tests import lacking_in
from fixedin.probing.learning import Bug, is_a_suite, learn
from fixedin.probing.missing_programs import add_programs
from fixedin.probing.own_code import script_of
from fixedin.probing.prober import Probe, Prober
from fixedin.results.why import Attempt
from fixedin.text import counted, shell_word

_PLACES_RUN_AGAIN = 2  # the user's own, and today's


@dataclass(frozen=True)
class Start:
    place: Place
    bug: Bug
    cure: Probe | None = None  # it passes, with a package that the failure asks for
    doubt: Lack | None = None  # what is missing, unless it passes at another date
    backing: Backing | None = None  # a report's words for it
    is_only_compared: bool = False  # nothing says that its output is wrong


@dataclass(frozen=True)
class Looked:
    """Each place that was tried, up to the first that fails."""

    start: Start | None = None
    tried: Sequence[Attempt] = ()
    missing: Sequence[str] = ()
    notes: Sequence[str] = ()
    reply: str = ""  # to a report's author


def find_start(prober: Prober, places: Iterable[Place]) -> Looked:
    tried: list[Attempt] = []
    notes: list[str] = []
    passing: list[tuple[Place, Probe]] = []
    seen: set[tuple[str, ...]] = set()
    for place in places:
        if not is_new(prober, place, seen):
            continue
        probe, cure = run_there(prober, place)
        place = place.with_added(probe.added)
        missing = [] if cure else list(map(str, lacks_of(prober, probe)))
        if not missing and (bug := learn(prober, probe.trial)):
            bug = replace(bug, probe=replace(bug.probe, added=probe.added))
            tried.append(Attempt(place.words, Verdict.BUG, bug.error))
            start = Start(place, bug, cure, _doubt(probe, cure))
            return Looked(start, tried, notes=notes)
        result = prober.again(probe).result
        verdict = Verdict.OTHER if result.verdict is Verdict.BUG else result.verdict
        tried.append(Attempt(place.words, verdict, result.reason))
        notes += result.notes
        if missing:
            return Looked(None, tried, missing, notes)  # no other release would bring it
        if verdict is Verdict.PASS:
            passing.append((place, probe))
    return with_no_failure(prober, passing, Looked(None, tried, notes=notes))


def with_no_failure(
    prober: Prober, passing: list[tuple[Place, Probe]], looked: Looked, may_compare: bool = True
) -> Looked:
    if not passing:
        return looked
    runs = min(prober.look_again(probe).runs for _, probe in passing[:_PLACES_RUN_AGAIN])
    if may_compare and (start := _by_its_output(prober, *passing[0])):
        return replace(looked, start=start)
    notes = [*looked.notes, *(place.note for place, _ in passing if place.note)]
    notes.append(f"It passed {counted(runs, 'time')}. If it fails only rarely, try --repeat 50.")
    trial = passing[0][1].trial
    if trial.steps[trial.focus].step.model:
        notes += dict.fromkeys(probe.result.reason for _, probe in passing if probe.result.reason)
        notes.append("Name the release that fails with --with, or try many with `fixedin matrix`.")
    elif [attempt.place for attempt in looked.tried] == [TODAYS_RELEASES]:
        notes.append(
            "Only the newest releases were tried. Name the versions with which it fails: "
            "--with NAME==VERSION, or --bad with a lock file, the output of pip freeze or a date."
        )
    added = sorted({text for _, probe in passing for text in probe.added})
    missing = [f"{text}. An error asks for it, and with it nothing fails." for text in added]
    return replace(looked, missing=missing, notes=notes)


def is_new(prober: Prober, place: Place, seen: set[tuple[str, ...]]) -> bool:
    """Adds the place's locks to those that were seen."""
    if not prober.can_install(place.trial):
        return True
    locks = tuple(lock.digest for lock in prober.side(place.trial).locks)
    was_seen = locks in seen
    seen.add(locks)
    return not was_seen


def is_told(trial: Trial) -> bool:
    """Whether the user says what the bug is."""
    return bool(trial.signature or trial.bad_output or trial.comparison)


def run_there(prober: Prober, place: Place) -> tuple[Probe, Probe | None]:
    """Returns the run to go on from. If a missing package is the bug, the run with it too."""
    bare = prober.probe_one(place.trial)
    programs = add_programs(prober.context, bare.trial, bare.result)
    if programs.packages and programs.result.verdict.observed:
        options = " ".join(f"--conda {package}" for package in programs.packages)
        prober.context.monitor.warn(f"The container lacked a program, so {options} was added.")
        bare = prober.probe_one(programs.trial)
    extended = prober.completed(bare)
    if not extended.added:
        return bare, None
    if extended.result.verdict is Verdict.PASS and _lacks_only_a_module(bare, extended):
        return bare, extended
    added = ", ".join(extended.added)
    prober.context.monitor.warn(f"An error asks for {added}, so that was added.")
    return extended, None


def _lacks_only_a_module(bare: Probe, extended: Probe) -> bool:
    """A release may have stopped bringing it. An extra is always the user's to ask for."""
    needs_an_extra = any(names.parse(text).extras for text in extended.added)
    lacks_a_module = missing_module(bare.result.reason) is not None
    return lacks_a_module and not is_told(bare.trial) and not needs_an_extra


def lacks_of(prober: Prober, probe: Probe) -> list[Lack]:
    trial, result = probe.trial, probe.result
    is_known = result.verdict is Verdict.BUG and bool(trial.signature or trial.bad_output)
    if is_known or result.verdict is Verdict.PASS:
        return []
    if result.tests and result.tests.passed and len(lacking_in(result)) < len(result.tests.failed):
        return []
    return what_is_missing(result, script_of(prober.context, trial))


def _doubt(probe: Probe, cure: Probe | None) -> Lack | None:
    trial, result = probe.trial, probe.result
    if cure:
        if not trial.steps[trial.focus].step.project and not ends_in_own_code(result.log):
            return None  # a package imports what it does not declare
        added = ", ".join(cure.added)
        advice = "With it, nothing fails. Declare it, or use --with."
        return Lack(f"{added}, which nothing declares", advice)
    if is_a_suite(trial, result) and result.verdict is Verdict.OTHER and not result.tests:
        return Lack(
            "Tests that run",
            "The tests did not start at the other dates that were tried either. "
            "Check the folder, the command and the packages.",
        )
    return None


def _by_its_output(prober: Prober, place: Place, probe: Probe) -> Start | None:
    """A script that checks nothing passes everywhere, so what it prints is compared."""
    trial, monitor = probe.trial, prober.context.monitor
    step = trial.steps[trial.focus].step
    checks = re.search(r"(?m)^[^#\n]*\b(?:assert|raise\b)", script_of(prober.context, trial))
    has_an_oracle = is_told(trial) or checks or step.model or step.pytest
    if has_an_oracle or not comparable(probe.result.output or ""):
        return None
    trial = replace(trial, comparison=Comparison("output"))
    bug = learn(prober, trial)
    result = prober.probe_one(trial).result
    if bug is None:
        monitor.warn(
            f"The script only prints, and {result.reason}. Name the wrong output with "
            "--bad-output, or try --compare time."
        )
        return None
    last_line = (result.output or "").rpartition("\n")[2].strip()[:60]
    monitor.warn(
        "The script only prints, so its outputs were compared. Which is right is not known. "
        f"To say so, add e.g. --bad-output {shell_word(escape_signature(last_line))}"
    )
    bug = replace(bug, probe=replace(bug.probe, added=probe.added))
    return Start(place, bug, is_only_compared=True)
