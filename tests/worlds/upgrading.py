"""Worlds for `upgrade`: a start that passes, and faults among the later releases."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from random import Random

from worlds.drafting import Unsuitable, WorldDraft
from worlds.index import MadeUpIndex, Upload, moment, random_history
from worlds.kinds import KINDS
from worlds.programs import UserSuite, random_script
from worlds.resolver import FakeResolver
from worlds.world import Fault, Span, World


@dataclass(frozen=True)
class UpgradeWorld:
    world: World
    start: dict  # package, or "python" -> version

    @property
    def broken_at_the_start(self):
        return self.world.broken_by(self.world.faults_in(self.start))

    def broken_in(self, versions):
        """Returns what passed at the start, and cannot be relied on there."""
        return self.world.broken_by(self.world.faults_in(versions)) - self.broken_at_the_start


def only_together(draft):
    """The new release of each fails beside the old release of the other, and neither says so."""
    draft.use_either()
    one, other = (draft.span(name, fixed=0) for name in draft.some(draft.index.packages, 2))
    draft.add(one, Span(other.package, end=other.first))
    draft.add(other, Span(one.package, end=one.first))


def together_beside_a_break(draft):
    only_together(draft)
    draft.add_break(fixed=0)


def undeclared_cap(draft):
    """A dependency breaks the old releases of its dependent, whose new ones need it."""
    draft.use_either()
    dependent = draft.one(draft.index.packages)
    dependency = draft.span(draft.one(draft.index.dependencies(dependent)), fixed=0)
    age = draft.index.upload(dependency.package, dependency.first).age
    adapted = draft.one(up for up in draft.index.installable(dependent) if up.age < age)
    for upload in draft.index.uploads[dependent]:
        is_adapted = upload.age <= adapted.age
        upload.requires[dependency.package] = f">={dependency.first}" if is_adapted else ""
    draft.add(dependency, Span(dependent, end=adapted.version))


def window_then_break(draft):
    draft.use_either()
    window = draft.add_break(fixed=1)
    versions = draft.index.versions(window.package)
    draft.add(Span(window.package, draft.one(versions[versions.index(window.end) + 1 :])))


def three_breaks(draft):
    draft.use_either()
    for package in draft.some(draft.index.packages, 3):
        draft.add(draft.span(package))


_NEVER_PASS = ("flaky-everywhere", "never-passes")
_OWN = (only_together, together_beside_a_break, undeclared_cap, window_then_break, three_breaks)
UPGRADE_KINDS = {
    **{name: kind for name, kind in KINDS.items() if name not in _NEVER_PASS},
    **{kind.__name__.replace("_", "-"): kind for kind in _OWN},
}


def upgrade_kind_of(seed):
    return list(UPGRADE_KINDS)[seed % len(UPGRADE_KINDS)]


def make_upgrade_world(seed):
    random = Random(seed)
    while True:
        with suppress(Unsuitable):
            draft = WorldDraft(random)
            UPGRADE_KINDS[upgrade_kind_of(seed)](draft)
            return _from_an_early_day(seed, upgrade_kind_of(seed), draft)


def make_wide_world(seed, packages, blockers):
    """Many packages that need no other. Neither its errors nor its tests name a package."""
    random = Random(seed)
    letters = ["".join(pair) for pair in product("abcdefghijklmnopqrst", repeat=2)]
    names = [f"pkg{suffix}" for suffix in letters[:packages]]
    draft = WorldDraft(random)
    draft.index = MadeUpIndex({name: random_history(random, 1000) for name in names}, direct=names)
    for uploads in draft.index.uploads.values():
        for upload in uploads:
            upload.requires_python = ""
    draft.index.uploads["pytest"] = [Upload("8.0.0", age=2000)]
    if seed % 2:
        draft.program = random_script(random, names)
    else:
        calls = {f"test_all.py::test_{number}": name for number, name in enumerate(names)}
        draft.program = UserSuite({"test_all.py": names[0]}, calls)
    for name in random.sample(names, blockers):
        error = f"AssertionError: {draft.word()}"
        site = draft.one(draft.callers(name))
        draft.faults.append(Fault((draft.span(name, fixed=0),), (site,), error))
    return _starting(seed, "wide", draft, age=990)


def _from_an_early_day(seed, kind, draft):
    histories = [draft.index.uploads[name] for name in draft.index.packages]
    oldest = min(uploads[0].age for uploads in histories)
    made = _starting(seed, kind, draft, draft.random.randint(oldest // 2, oldest))
    present = made.world.faults_in(made.start)
    if any(fault.is_regression or fault.missing_program for fault in present):
        raise Unsuitable
    if present and not draft.program.is_suite:
        raise Unsuitable
    return made


def _starting(seed, kind, draft, age):
    tools = ["pytest"] if draft.program.is_suite else []
    as_of = (moment(age) + timedelta(hours=12)).isoformat()
    start = FakeResolver(draft.index).versions([*draft.index.direct, *tools], as_of=as_of)
    if start is None:
        raise Unsuitable
    declared = list(draft.index.direct)
    if kind != "wide" and draft.random.random() < 0.25:
        capped = draft.one(declared)
        versions = draft.index.versions(capped)
        cap = draft.one(versions[versions.index(start[capped]) :])
        declared[declared.index(capped)] = f"{capped}<={cap}"
    world = World(
        seed=seed,
        kind=kind,
        index=draft.index,
        program=draft.program,
        faults=tuple(draft.faults),
        declared=tuple(declared),
        why=None,
        blame=None,
        bisect=None,
        today=None,
        has_one_release_to_name=False,
    )
    return UpgradeWorld(world, start)
