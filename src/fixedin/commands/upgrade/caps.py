"""Why a package cannot move up, where no run has failed: who declares the limit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from packaging.version import Version

from fixedin import names
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.errors import Unavailable
from fixedin.lab.listings.active import installed_requirements
from fixedin.outside import host
from fixedin.outside.index import allows_python
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import lock_of, spec_of
from fixedin.results.upgrade import Capped
from fixedin.text import one_line


def cap_of(stack: Stack, best: VersionSet, package: str) -> Capped | None:
    """Returns None if the package is at its newest release."""
    if not stack.later_releases(package, best.versions[package]):
        return None
    return capped(stack, best, package, *_who_and_why(stack, best, package))


def capped(stack: Stack, best: VersionSet, package: str, by: str, reason: str) -> Capped:
    version = best.versions[package]
    later = stack.later_releases(package, version)
    return Capped(package, version, later[-1].version if later else version, by, reason)


def _who_and_why(stack: Stack, best: VersionSet, package: str) -> tuple[str, str]:
    python = best.versions[PYTHON]
    later = stack.later_releases(package, best.versions[package])
    fitting = [release for release in later if release.can_be_installed(python)]
    if not fitting:
        needs = later[0].requires_python
        if not allows_python(needs, python):
            return "python", f"later releases need Python {needs}"
        return "python", f"later releases have no Linux wheel for Python {names.minor_of(python)}"
    next_one = {package: fitting[0].version}
    if crossed := names.unmet(stack.ranges_on(package, python), next_one):
        return "project", f"the project requires {crossed}"
    if not any(stack.supports_every_python(package, release) for release in fitting):
        return "project", (
            f"the project supports Python {stack.every_python}, "
            f"and {fitting[0].version} only {fitting[0].requires_python}"
        )
    for owner, requirement in _required_by_others(stack, best, package):
        if names.unmet([requirement], next_one):
            return owner, f"{owner} {best.versions[owner]} requires {requirement}"
    try:
        stack.resolved(best, [f"{package}>{Version(best.versions[package]).public}"], [package])
    except Unavailable as refusal:
        return "resolver", one_line(str(refusal), 400)
    return "resolver", "its later releases would take it out of the set"


def _required_by_others(stack: Stack, best: VersionSet, package: str) -> Iterator[tuple[str, str]]:
    lock = lock_of(stack.prober.side(best.trial))
    with suppress(Unavailable):
        site = stack.prober.context.catalog.site(lock, spec_of(best.trial))
        requirements = installed_requirements(site)
        for owner in stack.packages(best):
            for wanted in map(names.parse, requirements.get(owner, ())):
                is_it = names.canonical(wanted.name) == package
                if is_it and names.applies(wanted, lock.python, host.architecture()):
                    yield owner, f"{package}{wanted.specifier}"
