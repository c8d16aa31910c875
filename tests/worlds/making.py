"""From a seed to a world: its faults, where the user meets them, and what the user asks."""

from contextlib import suppress
from datetime import timedelta
from random import Random

from fixedin.model import TODAY
from worlds.drafting import Unsuitable, WorldDraft
from worlds.index import day, moment
from worlds.kinds import KINDS
from worlds.resolver import FakeResolver
from worlds.world import Question, World

_DAYS_TO_TRY = 12


def kind_of(seed):
    return list(KINDS)[seed % len(KINDS)]


def make_world(seed):
    random = Random(seed)
    while True:
        with suppress(Unsuitable):
            draft = WorldDraft(random)
            KINDS[kind_of(seed)](draft)
            return _WorldMaker(draft).finish(seed)


class _WorldMaker:
    def __init__(self, draft):
        self._draft = draft
        self._random = draft.random
        self._index = draft.index
        self._resolver = FakeResolver(draft.index)
        self._tools = ["pytest"] if draft.program.is_suite else []

    def finish(self, seed):
        draft = self._draft
        today = self._on_day(None)
        # A cap or a Python must not keep today's install from a fix, or from a break.
        if any(fault.is_in(today) == fault.is_fixed for fault in draft.present):
            raise Unsuitable
        bad_age = self._bad_age(today)
        good_age = self._good_age(bad_age)
        why = self._why(bad_age)
        blame = self._blame(why, good_age, bad_age)
        if not (self._is_bad(why.failing) and self._is_bad(blame.failing)):
            raise Unsuitable
        return World(
            seed=seed,
            kind=kind_of(seed),
            index=self._index,
            program=draft.program,
            faults=tuple(draft.faults),
            declared=self._declared([why.failing, blame.failing, blame.passing, today]),
            why=why,
            blame=blame,
            bisect=self._bisect(why),
            today=today,
            has_one_release_to_name=draft.has_one_release_to_name,
        )

    def _on_day(self, age, python=None):
        """Returns the environment of that day. None is today."""
        as_of = TODAY if age is None else (moment(age) + timedelta(hours=12)).isoformat()
        return self._installed(self._index.direct, as_of=as_of, python=python)

    def _installed(self, requires, **options):
        versions = self._resolver.versions([*requires, *self._tools], **options)
        if versions is None:
            raise Unsuitable
        return versions

    def _is_bad(self, versions):
        draft = self._draft
        present = [fault for fault in draft.faults if fault.is_in(versions)]
        return present == draft.present and all(span.holds(versions) for span in draft.required)

    def _is_good(self, versions):
        for fault in self._draft.faults:
            if fault.is_in(versions) and any(span.first for span in fault.spans):
                return False
        return True

    def _some_ages(self, youngest):
        """Returns a few days with a release, on which all packages exist."""
        histories = [self._index.uploads[name] for name in self._index.packages]
        oldest = min(uploads[0].age for uploads in histories)
        ages = sorted({upload.age for uploads in histories for upload in uploads})
        ages = [age for age in ages if youngest <= age <= oldest]
        return self._random.sample(ages, min(len(ages), _DAYS_TO_TRY))

    def _bad_age(self, today):
        if self._is_bad(today) and self._random.random() < 0.5:
            return None
        for age in self._some_ages(youngest=0):
            if self._is_bad(self._on_day(age)):
                return age
        raise Unsuitable

    def _good_age(self, bad_age):
        for age in self._some_ages(youngest=(bad_age or 0) + 1):
            if self._is_good(self._on_day(age)):
                return age
        raise Unsuitable

    def _why(self, bad_age):
        failing = self._on_day(bad_age)
        if bad_age is None:
            return Question({}, failing)
        if self._random.random() < 0.5:
            return Question({"bad": day(bad_age)}, failing)
        pins = [f"{name}=={failing[name]}" for name in self._index.direct]
        return Question({"requires": pins}, self._installed(pins))

    def _blame(self, why, good_age, bad_age):
        passing = self._on_day(good_age)
        # A date would keep the user's pins, and the floors that the project declares.
        if "requires" in why.arguments or self._draft.floors:
            python = why.failing["python"]
            arguments = {"good": "good.txt", "bad": "bad.txt", "python": python}
            return Question(arguments, why.failing, passing | {"python": python})
        arguments = {"good": day(good_age), "bad": TODAY if bad_age is None else day(bad_age)}
        return Question(arguments, self._on_day(bad_age, f"=={passing['python']}"), passing)

    def _bisect(self, why):
        draft = self._draft
        culprits = [span.package for fault in draft.present for span in fault.spans]
        package = self._random.choice(culprits or self._index.direct)
        arguments = {"package": package}
        # With several faults, only the failing release says which one the user means.
        if len(draft.faults) > 1 or self._random.random() < 0.5:
            arguments["bad"] = why.failing[package]
        if package not in self._index.direct:
            arguments["requires"] = [package]
        return Question(arguments, why.failing)

    def _declared(self, environments):
        """Some projects declare floors. All of the user's environments are within those."""
        floors = dict(self._draft.floors)
        if self._draft.program.is_suite and self._random.random() < 0.4:
            for name in self._index.direct:
                versions = self._index.versions(name)
                lowest = min(versions.index(installed[name]) for installed in environments)
                floors.setdefault(name, self._random.choice(versions[: lowest + 1]))
        direct = self._index.direct
        return tuple(f"{name}>={floors[name]}" if name in floors else name for name in direct)
