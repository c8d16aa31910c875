"""Finds what is false in an upgrade's answer. It knows the world, and nothing of the search."""

from itertools import combinations

from fixedin.model import TODAY
from worlds.resolver import FakeResolver
from worlds.truth import quotes, tests_named
from worlds.world import as_version


def upgrade_complaints(made, reply):
    if reply.document is None:
        return [f"there is no answer: {reply.refusal or reply.crash}"]
    return list(_UpgradeChecker(made, reply.document).complaints())


class _UpgradeChecker:
    def __init__(self, made, document):
        self._made = made
        self._world = made.world
        self._document = document
        self._final = made.start | document["upgraded"]
        self._resolver = FakeResolver(made.world.index)

    def complaints(self):
        if self._with({}) != self._final:
            yield "the set cannot be installed, within what the project declares"
            return
        for package, version in self._document["upgraded"].items():
            if as_version(version) <= as_version(self._made.start[package]):
                yield f"{package} {version} is no upgrade"
        if broken := self._made.broken_in(self._final):
            yield f"the set breaks {sorted(broken)}"
        yield from self._could_go_higher()
        for held in self._document["held"]:
            yield from self._check_held(held)
        yield from self._check_caps()

    def _with(self, moves):
        """Returns the set after those moves, in which others go up only if they must; or None."""
        versions = self._final | moves
        python = versions.pop("python")
        pins = [f"{name}=={version}" for name, version in moves.items()]
        floors = [f"{name}>={version}" for name, version in versions.items()]
        tools = ["pytest"] if self._world.program.is_suite else []
        return self._resolver.versions(
            [*self._world.declared, *tools],
            python=f"=={python}",
            as_of=TODAY,
            preferred=tuple(versions.items()),
            constraints=(*pins, *floors),
        )

    def _later(self, package):
        versions = self._world.index.versions(package)
        return versions[versions.index(self._final[package]) + 1 :]

    def _could_go_higher(self):
        behind = [name for name in self._world.index.packages if self._later(name)]
        moves = [{name: version} for name in behind for version in self._later(name)]
        for pair in combinations(behind, 2):
            moves += [{name: self._later(name)[end] for name in pair} for end in (0, -1)]
        for move in moves:
            installed = self._with(move)
            if installed and not self._made.broken_in(installed):
                yield f"it still passes with {move}"
                return

    def _check_held(self, held):
        package, first_bad = held["package"], held["first_bad"]
        if held["version"] != self._final[package]:
            yield f"{package} is not at {held['version']}"
        installable = [one for one in self._later(package) if self._with({package: one})]
        if installable[:1] != [first_bad]:
            yield f"{package} {first_bad} is not the next release"
            return
        failing = self._with({package: first_bad})
        faults = self._world.faults_in(failing)
        errors = [fault.error_in(failing) for fault in faults if not fault.missing_program]
        if not quotes(held["error"], errors):
            yield f"{package} {first_bad} does not give the error {held['error']!r}"
        tests = tests_named(self._world, held["tests"])
        if others := tests - self._made.broken_in(failing) - self._made.broken_at_the_start:
            yield f"{package} {first_bad} does not break {sorted(others)}"
        if tests and tests <= self._made.broken_at_the_start:
            yield f"the tests of {package} did not pass at the start"

    def _check_caps(self):
        held = {one["package"] for one in self._document["held"]}
        caps = {one["package"]: one for one in self._document["capped"]}
        for package in self._world.index.packages:
            if bool(self._later(package)) != (package in held or package in caps):
                yield f"whether {package} is at its newest release is not said rightly"
        for package, cap in caps.items():
            is_declared = cap["by"] in ("project", "python", "resolver")
            if is_declared and any(self._with({package: one}) for one in self._later(package)):
                yield f"nothing that is declared caps {package}"
