"""What a bisect ranges over: the package that the user means, its releases, and their trials."""

from __future__ import annotations

from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin import names
from fixedin.commands.request import Request, meant_package
from fixedin.errors import BadInput
from fixedin.lab.placement import with_python, with_requirements
from fixedin.model import Release, Trial
from fixedin.running.context import Context
from fixedin.text import suggestion

PYTHON = "python"


@dataclass(frozen=True)
class Range:
    package: str
    releases: tuple[Release, ...]
    hints: tuple[int, ...]  # where the bug is said to be
    index: str | None

    def trial(self, base: Trial, number: int) -> Trial:
        version = self.releases[number].version
        if self.package == PYTHON:
            moved = with_python(base, f"=={version}.*")
        else:
            moved = with_requirements(base, [f"{self.package}=={version}"], "PACKAGE")
        return replace(moved, label=f"{base.label} with {self.package} {version}")


def bisect_range(
    context: Context, request: Request, word: str, within: str | None, bad: str | None
) -> Range:
    trial = request.trial
    requires = [text for placed in trial.steps for text in placed.spec.requires]
    package = _package(context, word, list(map(names.name_of, requires)))
    index = request.image.index if request.image else None
    if package == PYTHON:
        releases, pins = _pythons(context, request)
        bad = bad and names.python_specifier(bad, "--bad").strip("=.*")
    else:
        releases = context.catalog.releases(package, index, "PACKAGE")
        own = (text for text in requires if names.library_of(text) == names.library(package))
        pins = [pin for pin in map(names.pin_of, own) if pin]
    known = [each.version for each in releases]
    if bad is not None:
        meant = names.match_version(bad, known)
        if meant is None:
            near = names.suggest_version(bad, known)
            raise BadInput(f"--bad: {package} has no release {bad}.{near}")
        if meant != bad:
            context.monitor.note(f"taking {bad} to mean {meant}")
        bad = meant
    wanted = SpecifierSet(_loose_range(within or "", known))
    if bad is not None and not wanted.contains(bad, prereleases=True):
        raise BadInput(f"--bad: {bad} is outside --range {wanted}. Widen the range.")
    chosen = tuple(
        each
        for each in releases
        if each.version == bad or wanted.contains(each.version, bool(wanted.prereleases))
    )
    if not chosen:
        span = f" They run from {known[0]} to {known[-1]}." if known else ""
        raise BadInput(f"--range: no release of {package} is in '{wanted}'.{span}")
    versions = [each.version for each in chosen]
    hinted = (names.match_version(each, versions) for each in filter(None, [bad, *pins]))
    return Range(package, chosen, tuple(versions.index(each) for each in hinted if each), index)


def _package(context: Context, word: str, named: list[str]) -> str:
    if names.canonical(word) in (PYTHON, "cpython", "python3"):
        return PYTHON
    if "=" in word or "<" in word or ">" in word:
        raise BadInput(f"PACKAGE: '{word}' must be a bare name. Use --range or --bad for versions.")
    package = meant_package(word, named)
    if names.library(package) not in map(names.library, named):
        choices = list(dict.fromkeys([*named, PYTHON]))
        advice = suggestion(package, choices) or f" They name: {', '.join(choices)}."
        raise BadInput(
            f"PACKAGE: no step names '{word}'.{advice} "
            f"To bisect a dependency of theirs, add --with {package}."
        )
    if package != names.canonical(word):
        context.monitor.note(f"taking {word} to mean {package}")
    return package


def _pythons(context: Context, request: Request) -> tuple[list[Release], list[str]]:
    """A header's `==3.9` is where the bug was seen; its `>=3.9` is what the script can run on."""
    if request.python:
        raise BadInput("--python: cannot be held while python is bisected. Use --bad instead.")
    probe = with_python(request.trial, "")
    wanted = SpecifierSet(request.trial.steps[probe.focus].spec.python or "")
    known = context.catalog.pythons()
    allowed = [each for each in known if each.version in wanted]
    if len(allowed) == 1:
        return [Release(each.minor, each.released) for each in known], [allowed[0].minor]
    return [Release(each.minor, each.released) for each in allowed], []


def _loose_range(text: str, known: list[str]) -> str:
    """`<=4.6.0` takes in 4.6.0.66, whose last part is only a build number."""
    parts = []
    for each in SpecifierSet(names.specifier(text, "--range")):
        version = each.version
        if each.operator in ("<=", ">", "==", "!=") and not version.endswith("*"):
            meant = names.match_version(version, known)
            version = meant if meant and len(Version(version).release) >= 3 else version
        parts.append(each.operator + version)
    return ",".join(parts)
