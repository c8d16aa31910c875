"""A workbench with no engine and no network. The real runner judges what the world prints."""

import hashlib
from collections import Counter
from contextlib import nullcontext
from random import Random
from types import SimpleNamespace

from packaging.tags import Tag

from fixedin import names
from fixedin.errors import BadInput, Unavailable
from fixedin.outside.index import Published, Wheel
from fixedin.running.context import Context
from fixedin.running.runner import Runner, result_of
from fixedin.sources import Source
from worlds.index import moment, python_patches, pythons

_PURE_PYTHON = frozenset([Tag("py3", "none", "any")])


class FakeWorkbench:
    def __init__(self, world, resolver, lab, options, monitor):
        self.monitor = monitor
        runs = FakeRuns(world, resolver, options, monitor)
        catalog = FakeCatalog(world.index, resolver)
        self.context = Context(
            lab=lab, runs=runs, catalog=catalog, monitor=monitor, sources=FakePacking(), builds=None
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        return None


class FakeRuns:
    jobs = 2

    def __init__(self, world, resolver, options, monitor):
        self._resolver = resolver
        self._monitor = monitor
        services = SimpleNamespace(
            options=options,
            monitor=monitor,
            records=FakeRecords(),
            cache=SimpleNamespace(mutex=nullcontext),
        )
        # With one job, a step's attempts run in the order of their numbers.
        self._runner = Runner(services, jobs=1)
        self._runner.steps = FakeSteps(world)

    @property
    def runs_made(self):
        return self._runner.steps.runs_made

    def run_all(self, trials, repeat=1):
        results = []
        for trial in trials:
            self._monitor.check()
            try:
                results.append(self._runner.run(trial, self.locks(trial), repeat))
            except Unavailable as refusal:
                results.append(result_of(refusal))
            self._monitor.finished(trial, results[-1], len(results), len(trials))
        return results

    def fetch_ahead(self, trials):
        pass

    def locks(self, trial):
        return [self._resolver.lock(placed.spec) for placed in trial.steps]

    def each(self, work, items):
        return [work(item) for item in items]


class FakeRecords(dict):
    put = dict.__setitem__


class FakeSteps:
    def __init__(self, world):
        self._world = world
        self._attempts = Counter()

    @property
    def runs_made(self):
        return self._attempts.total()

    def key(self, job):
        return f"{job.placed.step.digest}-{job.lock.digest}"

    def run(self, job, label):
        world, versions, selection = self._world, job.lock.versions, job.placed.step.selection
        attempt = self._attempts[self.key(job)]
        self._attempts[self.key(job)] += 1
        faults = world.faults_in(versions)
        if world.is_flaky:
            coins = Random(f"{world.seed} {versions} {selection and selection.only} {attempt}")
            faults = [fault for fault in faults if coins.random() < fault.chance]
        return world.program.run(faults, versions, selection)


class FakeCatalog:
    def __init__(self, index, resolver):
        self._index = index
        self._resolver = resolver
        self._projects = {}

    def project(self, package, index=None):
        if package in self._index.uploads and package not in self._projects:
            uploads = self._index.uploads[package]
            self._projects[package] = {up.version: _published(package, up) for up in uploads}
        return self._projects.get(package)

    def releases(self, package, index, where):
        project = self.project(package)
        if project is None:
            raise BadInput(f"{where}: the index has no package '{package}'. Check its spelling.")
        return [published.release for published in project.values()]

    def release_meant(self, package, version, index):
        return names.match_version(version, list(self.project(package) or ())) or version

    def provider(self, module, taken, index):
        return None

    def downloaded(self, package):
        return set()

    def pythons(self, specifier=None):
        return pythons(specifier)

    def python_patches(self):
        return python_patches()

    def lock(self, spec):
        return self._resolver.lock(spec)

    def commit(self, specs):
        pass

    def site(self, lock, spec):
        raise Unavailable("a simulated package has no files")

    def changelog(self, lock, package):
        return None


class FakePacking:
    """It reads the user's folder where it is."""

    def __init__(self):
        self._folders = {}

    def of_folder(self, folder):
        source = Source(name=folder.name, sha256=hashlib.sha256(folder.name.encode()).hexdigest())
        self._folders[source] = folder
        return source

    def folder(self, source):
        return self._folders[source]


def _published(package, upload):
    name = f"{package}-{upload.version}-py3-none-any.whl"
    wheel = Wheel(
        tags=_PURE_PYTHON,
        uploaded=moment(upload.age),
        requires_python=upload.requires_python or None,
        size=10_000,
        name=name,
        url=f"https://index.invalid/{name}",
        index="https://index.invalid/simple",
    )
    return Published(
        version=upload.version,
        wheels=(wheel,) if upload.has_wheel else (),
        first_upload=moment(upload.age),
        yanked=False,
    )
