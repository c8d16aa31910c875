"""What the checks ask of a world, and of a document that names its releases."""

import re
from itertools import product

from fixedin.model import TODAY
from worlds.resolver import FakeResolver
from worlds.world import as_version


def breaks_of(document):
    """Returns a document's breaks. One without that key has at most the one in `broke`."""
    if "breaks" in document:
        return document["breaks"]
    if document.get("broke"):
        return [document["broke"] | {"error": document["reason"], "tests": document["tests"]}]
    return []


def step_of(claim):
    return claim["package"], claim["before"], claim["after"]


def in_words(claim):
    return "{} {} -> {}".format(*step_of(claim))


def releases_passed(world, package, before, after):
    """Returns the releases after `before`, up to `after`. Empty unless the two are neighbours.

    They are neighbours too if no release between them can be installed with the user's packages.
    """
    versions = world.index.versions(package)
    if before not in versions or after not in versions:
        return []
    passed = versions[versions.index(before) + 1 : versions.index(after) + 1]
    resolver = FakeResolver(world.index)
    for version in passed[:-1]:
        if resolver.versions([*world.index.direct, f"{package}=={version}"], as_of=TODAY):
            return []
    return passed


def starts_at(world, fault, step):
    passed = releases_passed(world, *step)
    return any(span.package == step[0] and span.first in passed for span in fault.spans)


def ends_at(world, fault, step):
    passed = releases_passed(world, *step)
    return any(span.package == step[0] and span.end in passed for span in fault.spans)


def fault_behind(world, failing, claim):
    """Returns the break of the failing environment that starts where the claim says, or None."""
    for fault in world.breaks_in(failing):
        if starts_at(world, fault, step_of(claim)):
            return fault
    return None


def quotes(text, errors):
    """Whether the text has one of the errors. A bare type does not stand for a longer error."""
    return any(re.search(re.escape(error) + r"(?![:\w])", text or "") for error in errors)


def tests_named(world, names):
    """Returns the tests that these stand for. A file stands for its tests, and "" for all."""
    tests = set()
    for name in names or ():
        tests.update(world.program.parts_at(name) or ([name] if name else world.program.calls))
    return tests


def changed_members(fault, one, other):
    """Returns the packages by which two environments differ in having the fault."""
    return {span.package for span in fault.spans if span.holds(one) != span.holds(other)}


def errors_in(world, versions):
    """Returns the failures that can be seen there, each as its site and its error."""
    at_site = {}
    for fault in world.faults_in(versions):
        for site in fault.sites:
            at_site.setdefault(site, fault.error_in(versions))
    failures = sorted(at_site.items())
    return set(failures if world.program.is_suite else failures[:1])


def after_installing(world, failing, requirements, python=None):
    """Returns the new environment, or None if the project's ranges or the index allow none."""
    return FakeResolver(world.index).after_installing(requirements, failing, world.declared, python)


def has_pins(world, failing, may_upgrade):
    """Whether some releases of the packages that broke it make the whole command pass."""
    spans = [span for fault in world.breaks_in(failing) for span in fault.spans]
    packages = sorted({span.package for span in spans})
    for versions in product(*map(world.index.versions, packages)):
        moves = dict(zip(packages, versions, strict=True))
        is_upgrade = any(as_version(moves[name]) > as_version(failing[name]) for name in moves)
        if (is_upgrade and not may_upgrade) or not world.passes(failing | moves):
            continue
        pins = [f"{name}=={version}" for name, version in moves.items()]
        installed = after_installing(world, failing, pins)
        if installed and world.passes(installed):
            return True
    return False
