"""A made-up package index, and a few Pythons. Their dates count back from the real today."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from packaging.specifiers import SpecifierSet

from fixedin.storage.pythons import Python

_NAMES = ("alder", "birch", "cedar", "damson", "elder")
_MIDDAY = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)
_PYTHON_AGES = {f"3.{minor}": 100 + 365 * (14 - minor) for minor in range(8, 15)}  # in days


def moment(age):
    return _MIDDAY - timedelta(days=age)


def day(age):
    return moment(age).date().isoformat()


def python_patches():
    patches = {}
    for minor, age in _PYTHON_AGES.items():
        patches[f"{minor}.0"] = day(age)
        patches[f"{minor}.1"] = day(age - 60)
    return patches


def pythons(specifier):
    """Returns the last allowed patch of every minor, oldest first."""
    by_minor = {}
    for version in SpecifierSet(specifier or "").filter(python_patches()):
        minor = version.rpartition(".")[0]
        by_minor[minor] = Python(minor=minor, version=version, released=day(_PYTHON_AGES[minor]))
    return list(by_minor.values())


@dataclass
class Upload:
    """One release of a package."""

    version: str
    age: int  # in days
    requires: dict = field(default_factory=dict)  # package -> specifier
    requires_python: str = ""
    has_wheel: bool = True


@dataclass
class MadeUpIndex:
    uploads: dict  # package -> its releases, oldest first. A package requires only later ones.
    direct: list  # the packages that the user's code imports

    @property
    def packages(self):
        return [name for name in self.uploads if name != "pytest"]

    def installable(self, package):
        return [upload for upload in self.uploads.get(package, ()) if upload.has_wheel]

    def versions(self, package):
        return [upload.version for upload in self.installable(package)]

    def upload(self, package, version):
        return next(upload for upload in self.uploads[package] if upload.version == version)

    def newest(self, package, age):
        """Returns the newest version of that day, or else the first."""
        uploads = self.installable(package)
        released = [upload for upload in uploads if upload.age >= age]
        return (released or uploads[:1])[-1].version

    def dependencies(self, package):
        """Every release of a package requires the same packages, though in other ranges."""
        return list(self.uploads[package][0].requires)

    def with_dependencies(self, packages):
        needed = set(packages)
        for name in self.uploads:
            if name in needed:
                needed.update(self.dependencies(name))
        return [name for name in self.uploads if name in needed]


def random_index(random):
    names = random.sample(_NAMES, random.randint(2, 5))
    oldest = random.randint(300, 1500)
    index = MadeUpIndex({name: random_history(random, oldest) for name in names}, direct=[])
    for position, name in enumerate(names):
        dependents = [other for other in names[:position] if random.random() < 0.4]
        for dependent in dependents:
            _add_requirement(random, index, dependent, name)
        if not dependents or random.random() < 0.5:
            index.direct.append(name)
    index.uploads["pytest"] = [Upload("8.0.0", age=2000)]
    return index


def random_history(random, oldest):
    count = random.randint(3, 25)
    # All first releases come before any second one, so there is a day with only those.
    later = random.sample(range(3, oldest - 20), count - 1)
    ages = [oldest + random.randint(0, 30), *sorted(later, reverse=True)]
    uploads = list(map(Upload, _version_numbers(random, count), ages))
    if count > 5 and random.random() < 0.15:
        random.choice(uploads[1:-1]).has_wheel = False
    if random.random() < 0.3:
        for upload in uploads:
            upload.requires_python = f">={_newest_python(upload.age + 730)}"
    return uploads


def _version_numbers(random, count):
    major, minor, patch = 1, 0, 0
    for _ in range(count):
        yield f"{major}.{minor}.{patch}" if patch else f"{major}.{minor}"
        roll = random.random()
        if roll < 0.1:
            major, minor, patch = major + 1, 0, 0
        elif roll < 0.8:
            minor, patch = minor + 1, 0
        else:
            patch += 1


def _newest_python(age):
    released = [minor for minor, own_age in _PYTHON_AGES.items() if own_age >= age]
    return released[-1] if released else next(iter(_PYTHON_AGES))


def _add_requirement(random, index, dependent, package):
    has_cap = random.random() < 0.3
    floor = index.versions(package)[0]
    for upload in index.uploads[dependent]:
        newest = index.newest(package, upload.age)
        next_major = int(newest.partition(".")[0]) + 1
        upload.requires[package] = f">={floor},<{next_major}" if has_cap else f">={floor}"
        # The floor rises one release late, so neighbours can always share a dependency.
        if upload.has_wheel and random.random() < 0.25:
            floor = newest
