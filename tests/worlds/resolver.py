"""Resolves a request in a made-up index, by the rules under "Dating" in docs/how-it-works.md."""

from datetime import UTC, datetime, timedelta
from functools import cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from fixedin.errors import Unavailable
from fixedin.locked import Lock, Locked
from fixedin.model import TODAY, EnvSpec
from worlds.index import moment, pythons

_MONTHS_LATER = (6, 12, 24, 48)
_pythons = cache(pythons)
_moment = cache(moment)


@cache
def _split(text):
    """Returns a requirement's package, its specifier, and the version if it is an exact pin."""
    wanted = Requirement(text)
    exact = [clause.version for clause in wanted.specifier if clause.operator in ("==", "===")]
    pin = exact[0] if exact and not exact[0].endswith("*") else None
    return wanted.name, str(wanted.specifier), pin


@cache
def admits(specifier, version):
    return SpecifierSet(specifier).contains(version)


class FakeResolver:
    def __init__(self, index):
        self._index = index
        self._locks = {}

    def lock(self, spec):
        if spec not in self._locks:
            try:
                self._locks[spec] = self._lock(spec)
            except Unavailable as refusal:
                self._locks[spec] = str(refusal)
        if isinstance(self._locks[spec], str):
            raise Unavailable(self._locks[spec])
        return self._locks[spec]

    def versions(self, requires, **options):
        """Returns what the request installs, with its Python. None if nothing fits."""
        try:
            return self.lock(EnvSpec(requires=tuple(requires), **options)).versions
        except Unavailable:
            return None

    def after_installing(self, requirements, versions, declared, python=None):
        """As after `pip install` today: what is installed stays unless it must move."""
        python = python or versions["python"]
        return self.versions(
            [*declared, *requirements],
            python=f"=={python}" if python.count(".") == 2 else f"=={python}.*",
            as_of=TODAY,
            preferred=tuple(versions.items()),
        )

    def _lock(self, spec):
        pins = self._pins(spec.requires)
        until = self._day(spec)
        for when in [until] if spec.as_of else _days_to_try(until):
            for python in self._pythons_to_try(spec, pins, until):
                found = self._solve(spec, python, when, dict(spec.preferred))
                if found is None:
                    continue
                if when != until:
                    found = self._solve(spec, python, when, self._newest_by(until, found))
                if spec.as_of is None:
                    older = self._older_dependencies(spec, python, until, found)
                    found = self._solve(spec, python, when, older)
                return _as_lock(found, python, until)
        raise Unavailable(f"no releases satisfy {' '.join(spec.requires)}")

    def _pins(self, requirements):
        pins = {}
        for name, specifier, pin in map(_split, requirements):
            if name not in self._index.uploads:
                raise Unavailable(f"the index has no package '{name}'")
            if pin is None:
                continue
            uploads = self._index.uploads[name]
            matching = [upload for upload in uploads if admits(specifier, upload.version)]
            if not matching:
                raise Unavailable(f"{name} has no release {pin}")
            if not matching[0].has_wheel:
                raise Unavailable(f"{name} {pin} has no Linux wheel")
            pins[name] = matching[0]
        return pins

    def _day(self, spec):
        """Returns the time before which releases count. None stands for today."""
        if spec.as_of:
            return None if spec.as_of == TODAY else datetime.fromisoformat(spec.as_of)
        pins = self._pins([*spec.overrides, *spec.constraints, *spec.requires])
        return max(map(_just_after, pins.values()), default=None)

    def _pythons_to_try(self, spec, pins, until):
        """Returns those of the day, newest first; or else those that came later."""
        allowed = []
        for python in _pythons(spec.python):
            if all(admits(upload.requires_python, python.version) for upload in pins.values()):
                allowed.append(python)
        date = (until or datetime.now(UTC)).date().isoformat()
        released = [python for python in reversed(allowed) if python.released <= date]
        return [python.version for python in released or allowed]

    def _newest_by(self, until, found):
        """Keeps at the day all that can stay there, so that only the rest comes later."""
        preferred = {}
        for name in found:
            for upload in self._index.installable(name):
                if _moment(upload.age) < until:
                    preferred[name] = upload.version
        return preferred

    def _older_dependencies(self, spec, python, until, found):
        """Prefers what each older named package was released with. The oldest has its way."""
        preferred = dict(found)
        named = {_split(text)[0] for text in spec.requires}
        uploads = {name: self._index.upload(name, found[name]) for name in found if name in named}
        for name in sorted(uploads, key=lambda name: uploads[name].age):
            own_day = _just_after(uploads[name])
            if self._index.dependencies(name) and (until is None or own_day < until):
                alone = EnvSpec(requires=(f"{name}=={found[name]}",))
                preferred |= self._solve(alone, python, own_day, {}) or {}
        return preferred

    def _solve(self, spec, python, until, preferred):
        """Does uv's part: one Python, one day."""
        overridden = {_split(text)[0] for text in spec.overrides}
        pinned = {name for name, _, pin in map(_split, spec.requires) if pin}
        candidates = {}
        for name in self._index.with_dependencies(_split(text)[0] for text in spec.requires):
            is_exempt = until is None or (spec.as_of and name in pinned)
            uploads = []
            for upload in reversed(self._index.installable(name)):
                is_released = is_exempt or _moment(upload.age) < until
                if is_released and admits(upload.requires_python, python):
                    uploads.append(upload)
            uploads.sort(key=lambda upload: upload.version != preferred.get(name))
            candidates[name] = uploads
        for text in (*spec.requires, *spec.overrides, *spec.constraints):
            name, specifier, _ = _split(text)
            if name in candidates:
                candidates[name] = [up for up in candidates[name] if admits(specifier, up.version)]
        # What is chosen first gives way last. The sort is stable, so dependents stay first.
        order = sorted(candidates, key=lambda name: (name not in pinned, name not in preferred))
        return _backtrack({name: candidates[name] for name in order}, overridden)


def _backtrack(candidates, overridden):
    """Returns a version of each package, so that all their requirements hold; or None."""
    if not candidates:
        return {}
    if not all(candidates.values()):
        return None
    name, *others = candidates
    for chosen in candidates[name]:
        remaining = {}
        for other in others:
            uploads = candidates[other]
            if other in chosen.requires and other not in overridden:
                uploads = [up for up in uploads if admits(chosen.requires[other], up.version)]
            if name in candidates[other][0].requires and name not in overridden:
                uploads = [up for up in uploads if admits(up.requires[name], chosen.version)]
            remaining[other] = uploads
        rest = _backtrack(remaining, overridden)
        if rest is not None:
            return {name: chosen.version, **rest}
    return None


def _just_after(upload):
    return _moment(upload.age) + timedelta(seconds=1)


def _days_to_try(until):
    if until is None:
        return [None]
    later = [until + timedelta(days=months * 365 // 12) for months in _MONTHS_LATER]
    return [until, *(when for when in later if when < datetime.now(UTC)), None]


def _as_lock(found, python, until):
    packages = []
    for name, version in sorted(found.items()):
        packages.append(Locked(name=name, version=version, sha256=(name + version,), size=10_000))
    last_moment = until - timedelta(seconds=1) if until else datetime.now(UTC)
    return Lock(
        python=python,
        platform="x86_64-manylinux_2_34",
        day=last_moment.date().isoformat(),
        packages=tuple(packages),
    )
