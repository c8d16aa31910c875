"""The packages of a failing environment, by how likely each is to be the cause."""

from __future__ import annotations

import re
from collections.abc import Iterable

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.why_probes import Prober
from fixedin.search.moves import spec_of


def named_packages(prober: Prober) -> set[str]:
    return set(map(names.name_of, spec_of(prober.side.trial).requires))


def by_suspicion(prober: Prober, packages: Iterable[str]) -> list[str]:
    """Those in the traceback, the deepest first; those that are named; Python; the others."""
    modules, named = _in_the_traceback(prober), named_packages(prober)

    def rank(package: str) -> tuple[int, bool, bool]:
        depths = (depth for depth, name in enumerate(modules) if names.may_install(package, name))
        return next(depths, len(modules)), package not in named, package != PYTHON

    return sorted(packages, key=rank)


def is_likely(prober: Prober, package: str) -> bool:
    is_seen = any(names.may_install(package, name) for name in _in_the_traceback(prober))
    return is_seen or package in named_packages(prober)


def _in_the_traceback(prober: Prober) -> list[str]:
    modules = re.findall(r"site-packages/(\w+)", prober.failing.result.log)
    return list(dict.fromkeys(reversed(modules)))
