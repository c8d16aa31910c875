"""A runner and a catalog that need no engine and no index, for tests of the commands' logic."""

from fixedin import names
from fixedin.lab.folder import Lab
from fixedin.locked import Lock, Locked
from fixedin.monitor import Monitor
from fixedin.oracles.judging import combine
from fixedin.oracles.protocol import Judgement
from fixedin.outcomes import Result, StepReport, Verdict
from fixedin.request.adjustments import Adjustments
from fixedin.request.request import read_request
from fixedin.running.context import Context


class FakeWidget:
    """Releases of `widget`. `verdict_of(version)` is called once for each run."""

    def __init__(self, releases, verdict_of, jobs=2):
        self.jobs = jobs
        self.runs = {}  # version: its results
        self.value_of = None  # for a search that measures: from a version to one value
        self.at_hand = set()
        self.fetched_ahead = []
        self._releases = releases
        self._verdict_of = verdict_of

    def request(self, folder, case, **changes):
        context = Context(Lab(folder), self, self, Monitor(), sources=None, builds=None)
        return context, read_request(context, case, Adjustments(**changes))

    def run_all(self, trials, repeat=1):
        return [self._run(trial, repeat) for trial in trials]

    def _run(self, trial, repeat):
        (lock,) = self.locks(trial)
        version = lock.versions["widget"]
        step = StepReport("repro.py", True, lock.digest, version, lock.day, lock.versions, "exit")
        done = self.runs.setdefault(version, [])
        while len(done) < repeat:
            done.append(Result(self._verdict_of(version), versions=lock.versions, steps=(step,)))
        return combine(done)

    def fetch_ahead(self, trials):
        self.fetched_ahead += trials

    def downloaded(self, _):
        return self.at_hand

    def measure(self, trial):
        version = self.locks(trial)[0].versions["widget"]
        value = self.value_of(version)
        return Judgement(Verdict.OTHER if value is None else Verdict.PASS, "crash", value=value)

    def locks(self, trial):
        (requirement,) = trial.steps[0].spec.requires
        widget = Locked("widget", names.pin_of(requirement), ())
        return [Lock("3.12.0", "linux", "2024-01-01", (widget,))]

    def releases(self, *_):
        return self._releases

    def project(self, *_):
        return None

    def pythons(self, *_):
        return []

    def changelog(self, *_):
        return None


class NamesakeCatalog:
    """Has a project for every module."""

    def provider(self, module, *_):
        return names.package_for(module)

    def project(self, *_):
        return None
