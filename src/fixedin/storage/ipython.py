"""Adding IPython to a notebook's lock, so that the notebook's own packages stay as they were."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from fixedin.errors import Unavailable
from fixedin.locked import Lock
from fixedin.model import TODAY, EnvSpec
from fixedin.storage.pythons import TIME_TO_SUPPORT_A_PYTHON, Pythons

_IPYTHON = (
    "ipython>=7",
    "ipython>=8.16; python_version >= '3.12'",
    "ipython>=9.6; python_version >= '3.14'",
)
_FIRST_DAY = date(2020, 7, 1)  # before it, some of IPython's dependencies have no wheel


def lock_with_ipython(spec: EnvSpec, lock_of: Callable[[EnvSpec], Lock], pythons: Pythons) -> Lock:
    """IPython is of the lock's day, unless that one is too old for the lock's Python."""
    plain = replace(spec, with_ipython=False)
    own = lock_of(plain)
    if "ipython" in own.versions:
        return own
    later = replace(plain, python=f"=={own.python}", as_of=_as_of(own, pythons))
    pins = [f"{package.name}=={package.version}" for package in own.packages]
    try:
        both = lock_of(replace(later, requires=(*pins, *_IPYTHON)))
    except Unavailable:  # IPython needs another release of one of them
        preferred = tuple((package.name, package.version) for package in own.packages)
        both = lock_of(replace(later, requires=(*spec.requires, *_IPYTHON), preferred=preferred))
    return replace(both, day=own.day)


def _as_of(lock: Lock, pythons: Pythons) -> str:
    (python,) = pythons.known(f"=={lock.python}")
    supported = date.fromisoformat(python.released) + TIME_TO_SUPPORT_A_PYTHON
    own_day = date.fromisoformat(lock.day) if lock.day else date.today()
    next_day = max(own_day, supported, _FIRST_DAY) + timedelta(days=1)
    return TODAY if next_day >= date.today() else f"{next_day.isoformat()}T00:00:00+00:00"
