"""The packages of a failing environment, by how likely each is to be the cause."""

from __future__ import annotations

import re
from collections.abc import Iterable

from fixedin import names
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import spec_of
from fixedin.probing.prober import Probe


class Suspects:
    def __init__(self, failing: Probe) -> None:
        self.named = set(map(names.name_of, spec_of(failing.trial).requires))
        modules = re.findall(r"site-packages/(\w+)", failing.result.log)
        self._modules = list(dict.fromkeys(reversed(modules)))

    def in_order(self, packages: Iterable[str]) -> list[str]:
        """Those in the traceback, the deepest first; those that are named; Python; the others."""

        def rank(package: str) -> tuple[int, bool, bool, str]:
            return self._depth(package), package not in self.named, package != PYTHON, package

        return sorted(packages, key=rank)

    def is_likely(self, package: str) -> bool:
        return package in self.named or self.is_in_traceback(package)

    def is_in_traceback(self, package: str) -> bool:
        return self._depth(package) < len(self._modules)

    def _depth(self, package: str) -> int:
        for depth, module in enumerate(self._modules):
            if names.may_install(package, module):
                return depth
        return len(self._modules)
