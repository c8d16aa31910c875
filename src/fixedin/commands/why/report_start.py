"""Running a report's candidates, until one does what the report's own words say."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fixedin.commands.why.places import Place
from fixedin.commands.why.report_places import Reported, ReportedCase, Trust, report_places
from fixedin.commands.why.start import (
    Looked,
    Start,
    is_new,
    is_told,
    lacks_of,
    run_there,
    with_no_failure,
)
from fixedin.oracles.lacks import Lack
from fixedin.oracles.report_words import Backing, ReportWords
from fixedin.oracles.reported_errors import error_backing, printed_error_backing
from fixedin.oracles.reported_outputs import output_backing
from fixedin.outcomes import Result, Verdict
from fixedin.probing.learning import learn
from fixedin.probing.prober import Probe, Prober
from fixedin.request.given import Given
from fixedin.results.why import Attempt
from fixedin.text import one_line

_MOST_RUNS = 40
_NOT_AS_REPORTED = "fails, but not as reported"
_NOT_SAID_TO_BE_WRONG = Lack(
    "What is wrong with the output",
    "The code prints what the report shows with every release that was tried, and the report "
    "does not mark that as wrong. If it is, name it with --bad-output.",
    "Could you say which output you expected, beside the one that you get?",
)
_WHOLE_ERROR = "Could you paste the whole error as text, with its traceback?"


@dataclass
class _Search:
    prober: Prober
    tried: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    passing: list[tuple[Place, Probe]] = field(default_factory=list)  # where the report points
    lacks: dict[str, Lack] = field(default_factory=dict)  # by the case's label

    def attempt(self, case: ReportedCase, place: Place, trust: Trust) -> Start | None:
        place = replace(place, words=", ".join(filter(None, [case.label, place.words])))
        probe = self.prober.probe_one(place.trial)
        start = self._start(case.words, place, probe, trust)
        if start is None and probe.result.verdict.failed:
            probe, cure = run_there(self.prober, place)
            probe = cure or probe
            place = place.with_added(probe.added)
            start = self._start(case.words, place, probe, trust)
        if start:
            self.tried.append(Attempt(start.place.words, Verdict.BUG, start.bug.error))
            return start
        result = probe.result
        self.notes += result.notes
        if not result.verdict.failed:
            self.tried.append(Attempt(place.words, result.verdict, result.reason))
            if result.verdict is Verdict.PASS and trust is Trust.STATED:
                self.passing.append((place, probe))
        elif lacks := lacks_of(self.prober, probe):
            self.tried.append(Attempt(place.words, Verdict.OTHER, result.reason))
            self.lacks[case.label] = lacks[0]
        else:
            reason = f"{_NOT_AS_REPORTED}: {result.reason}"
            self.tried.append(Attempt(place.words, Verdict.OTHER, reason))
        return None

    def _start(self, words: ReportWords, place: Place, probe: Probe, trust: Trust) -> Start | None:
        trial, backing = probe.trial, None
        if not is_told(trial):  # the user's own options say what the bug is
            backings = (_backing(words, run, trust) for run in probe.result.runs)
            backing = next(filter(None, backings), None)
            if backing is None:
                return None
            trial = replace(trial, signature=backing.signature, bad_output=backing.bad_output)
        bug = learn(self.prober, trial)
        if bug is None:
            return None
        bug = replace(bug, probe=replace(bug.probe, added=probe.added))
        if backing is None:
            return Start(place, bug)
        doubt = None if backing.is_said_to_be_wrong else _NOT_SAID_TO_BE_WRONG
        backing = replace(backing, quote=one_line(backing.quote, 240))
        return Start(place, bug, doubt=doubt, backing=backing)


def find_reported_start(prober: Prober, bad: Given | None, reported: Reported) -> Looked:
    search = _Search(prober)
    for case, place, trust in _in_turns(prober, bad, reported, search):
        if start := search.attempt(case, place, trust):
            return Looked(start, search.tried)
        if len(search.tried) == _MOST_RUNS:
            search.notes.append(f"Only the likeliest {_MOST_RUNS} candidates were tried.")
            break
    likeliest = reported.cases[0]
    looked = Looked(None, search.tried, notes=search.notes)
    if lack := search.lacks.get(likeliest.label):
        return replace(looked, missing=[str(lack)], reply=lack.reply)
    if any(attempt.reason.startswith(_NOT_AS_REPORTED) for attempt in search.tried[:1]):
        return replace(looked, reply="" if likeliest.words.errors else _WHOLE_ERROR)
    return with_no_failure(prober, search.passing, looked, may_compare=not likeliest.words.errors)


def _in_turns(
    prober: Prober, bad: Given | None, reported: Reported, search: _Search
) -> Iterator[tuple[ReportedCase, Place, Trust]]:
    """Every case gets its likeliest place before any gets its second."""
    queue = deque(
        (case, report_places(prober.context, case, bad, reported), set[tuple[str, ...]]())
        for case in reported.cases
    )
    while queue:
        case, places, seen = turn = queue.popleft()
        for place, trust in places:
            if is_new(prober, place, seen):
                yield case, place, trust
                if case.label not in search.lacks:  # no other release would bring that
                    queue.append(turn)
                break


def _backing(words: ReportWords, run: Result, trust: Trust) -> Backing | None:
    if run.verdict.failed:
        return error_backing(words, run, is_where_stated=trust is Trust.STATED)
    if run.verdict is not Verdict.PASS or not words.code:
        return None
    output = run.output or ""
    if backing := printed_error_backing(words, output):
        return backing
    if trust is Trust.SAID_TO_WORK:
        return None
    return output_backing(words, output, set(run.versions.values()))
