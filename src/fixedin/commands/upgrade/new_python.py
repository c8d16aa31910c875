"""An upgrade that moves Python too needs a set that passes on the new Python, to start from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from fixedin import names
from fixedin.commands.upgrade.checking import Checker
from fixedin.commands.upgrade.search import UpgradeSearch
from fixedin.commands.upgrade.stack import Stack, VersionSet
from fixedin.errors import FixedinError, Unavailable
from fixedin.probing.axes.pythons import PYTHON
from fixedin.text import one_line


def on_another_python(
    old: Stack, checker: Checker, python: str, on_progress: Callable[[VersionSet], None]
) -> tuple[Stack, VersionSet]:
    """Tries the start's versions, the newest, and then the best that the old Python allows."""

    def sets() -> Iterator[tuple[VersionSet, Collection[str]]]:
        """Each comes with the packages that go to their newest releases."""
        yield old.start, ()
        yield old.start, old.movable(old.start)
        search = UpgradeSearch(old, checker, old.start, on_progress)
        search.run()
        yield search.best, ()

    new = replace(old, python=python)
    reason = ""
    for base, free in sets():
        try:
            checked = checker.check(new.resolved(base, (), free))
        except Unavailable as refusal:
            reason = reason or str(refusal)
            continue
        if not checked.breakage:
            return new, checked.candidate
        reason = checker.criterion.error_in(checked.probe.result)
    raise FixedinError(
        f"No set that was tried passes on Python {names.python_named_by(python)}: "
        f"{one_line(reason)}\n"
        f"To upgrade on Python {old.start.versions[PYTHON]}, leave out --python."
    )
