"""The pin: a specifier that admits releases seen to pass, and none seen to fail."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from fixedin.names import public


def pin_for(
    passing: Collection[str],
    failing: Collection[str],
    neighbours: Collection[tuple[str, str]],
    of_python: bool = False,
) -> str | None:
    """Returns a specifier for the newest passing stretch.

    `neighbours` are the pairs of releases that have no other between them.
    """
    clean = sorted(set(passing) - set(failing), key=Version)
    if not clean or not failing:
        return None
    top = clean[-1]
    below = [version for version in failing if Version(version) < Version(top)]
    above = [version for version in failing if Version(version) > Version(top)]
    bounds = []
    if below:
        # `>=1.1` would admit a failing 1.1 beside the passing 1.1+fix1.
        floor = max(map(public, below))
        higher = [version for version in clean if public(version) > floor]
        bounds.append(f">={public(higher[0] if higher else top)}")
    if above:
        bounds.append(_upper_bound(top, min(above, key=Version), neighbours, of_python))
    return next(pin for pin in _candidates(bounds, top, failing) if _is_sound(pin, top, failing))


def _upper_bound(
    top: str, failing: str, neighbours: Collection[tuple[str, str]], of_python: bool
) -> str:
    if of_python and len(Version(top).release) == 2:  # <=3.9 would shut out 3.9.1
        return f"<3.{Version(top).minor + 1}"
    bound = f"<{public(failing)}"
    if (top, failing) in neighbours and SpecifierSet(bound).contains(top, prereleases=True):
        return bound
    return f"<={public(top)}"


def _candidates(bounds: list[str], top: str, failing: Collection[str]) -> Iterator[str]:
    """The plainest first. Only local versions need more than the first."""
    plain = ",".join(bounds)
    yield plain
    admitted = sorted(SpecifierSet(plain).filter(failing, prereleases=True), key=Version)
    yield ",".join([plain, *(f"!={version}" for version in admitted)])
    yield f"=={top}"
    yield f"==={top}"


def _is_sound(pin: str, top: str, failing: Collection[str]) -> bool:
    specifier = SpecifierSet(pin)
    admits_a_failure = any(specifier.contains(version, prereleases=True) for version in failing)
    return specifier.contains(top, prereleases=True) and not admits_a_failure
