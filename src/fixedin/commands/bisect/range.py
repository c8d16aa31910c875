"""What a bisect ranges over: the package that the user means, and which of its releases."""

from __future__ import annotations

from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.errors import BadInput
from fixedin.model import Release, Trial
from fixedin.models.runtimes import searched_range
from fixedin.probing.axes.protocol import Axis
from fixedin.probing.axes.pythons import PYTHON, PythonAxis
from fixedin.probing.axes.releases import ReleaseAxis
from fixedin.request.request import Request, meant_package
from fixedin.running.context import Context
from fixedin.text import suggestion


@dataclass(frozen=True)
class Range:
    axis: Axis
    releases: tuple[Release, ...]  # those that are searched
    bad: str | None
    reported: tuple[str, ...]  # where the bug is said to be, inside the range or not
    hints: tuple[str, ...] = ()  # also worth running first

    @property
    def versions(self) -> list[str]:
        return [release.version for release in self.releases]

    @property
    def listed(self) -> list[str]:
        """The versions that an installer could choose, with any that the range adds."""
        chosen = set(self.versions)
        versions = (release.version for release in self.axis.releases)
        return [text for text in versions if text in chosen or not Version(text).is_prerelease]

    def trial(self, base: Trial, version: str) -> Trial:
        label = f"{base.label} with {self.axis.package} {version}"
        return replace(self.axis.moved(base, version), label=label)


def bisect_range(
    context: Context, request: Request, word: str, within: str | None, bad: str | None
) -> Range:
    axis = _axis(context, request, word)
    if isinstance(axis, PythonAxis):
        axis = _with_named_patches(axis, within or "", bad)
    known = [release.version for release in axis.releases]
    if bad is not None:
        bad = meant_release(context, axis.package, bad, known, "--bad")
    if not within and request.case.has_a_model:
        within = searched_range(axis.package)
    wanted = SpecifierSet(_loose_range(within or "", known))
    if bad is not None and not wanted.contains(bad, prereleases=True):
        raise BadInput(f"--bad: {bad} is outside --range {wanted}. Widen the range.")
    chosen = tuple(
        release
        for release in axis.releases
        if release.version == bad or wanted.contains(release.version, bool(wanted.prereleases))
    )
    if not chosen:
        span = f" They run from {known[0]} to {known[-1]}." if known else ""
        raise BadInput(f"--range: no release of {axis.package} is in '{wanted}'.{span}")
    reported = [bad, *(names.match_version(pin, known) for pin in axis.reported)]
    return Range(axis, chosen, bad, tuple(dict.fromkeys(filter(None, reported))))


def _axis(context: Context, request: Request, word: str) -> Axis:
    trial = request.trial
    if names.canonical(word) in (PYTHON, "cpython", "python3"):
        if request.python:
            raise BadInput("--python: cannot be held while python is bisected. Use --bad instead.")
        return PythonAxis.of(context.catalog, trial)
    if "=" in word or "<" in word or ">" in word:
        raise BadInput(f"PACKAGE: '{word}' must be a bare name. Use --range or --bad for versions.")
    free = [placed for placed in trial.steps if not placed.step.hold]
    named = [names.name_of(text) for placed in free for text in placed.spec.requires]
    if request.home and names.package_for(word) not in named:  # it may be a dependency of one
        named += [package.name for package in context.runs.locks(trial)[-1].packages]
    package = meant_package(word, named)
    if names.library(package) not in map(names.library, named):
        choices = list(dict.fromkeys([*named, PYTHON]))
        advice = suggestion(package, choices) or f" They name: {', '.join(choices)}."
        raise BadInput(
            f"PACKAGE: no step names '{word}'.{advice} "
            f"To bisect a dependency of theirs, add --with {package}."
        )
    if package != names.canonical(word):
        context.monitor.warn(f"taking {word} to mean {package}")
    return ReleaseAxis.of(context.catalog, trial, package)


def _with_named_patches(axis: PythonAxis, within: str, bad: str | None) -> PythonAxis:
    """Opens each minor of which the user or the header names a patch, or that is the only one."""
    wanted = SpecifierSet(names.specifier(within, "--range"))
    named = [*axis.reported, *(clause.version for clause in wanted if "*" not in clause.version)]
    if bad is not None:
        named.append(names.python_named_by(names.python_specifier(bad, "--bad")))
    minors = {names.minor_of(version) for version in named if names.is_patch(version)}
    inside = list(wanted.filter(release.version for release in axis.releases))
    if len(inside) == 1 and wanted.contains(f"{inside[0]}.99"):  # not so for ==3.12
        minors.add(inside[0])
    for minor in minors:
        axis = axis.opened(minor)
    return axis


def meant_release(context: Context, package: str, typed: str, known: list[str], option: str) -> str:
    wanted = typed
    if package == PYTHON:
        wanted = names.python_named_by(names.python_specifier(typed, option))
    meant = names.match_version(wanted, known)
    if meant is None:
        near = names.suggest_version(wanted, known)
        raise BadInput(f"{option}: {package} has no release {wanted}.{near}")
    if meant != typed:
        context.monitor.warn(f"taking {typed} to mean {meant}")
    return meant


def _loose_range(text: str, known: list[str]) -> str:
    """`<=4.6.0` takes in 4.6.0.66, whose last part is only a build number."""
    parts = []
    for specifier in SpecifierSet(names.specifier(text, "--range")):
        version = specifier.version
        is_plain = "*" not in version and "+" not in version
        if specifier.operator in ("<=", ">", "==", "!=") and is_plain:
            meant = names.match_version(version, known)
            if meant and len(Version(meant).release) > len(Version(version).release) >= 3:
                version = Version(meant).public
        parts.append(specifier.operator + version)
    return ",".join(parts)
