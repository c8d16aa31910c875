"""The packages that a notebook installs from an address, such as git+URL."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from fixedin import names
from fixedin.lab.dependencies import merged
from fixedin.model import Case, Step
from fixedin.request.local_packages import LocalPackages
from fixedin.running.context import Context


def with_addresses_built(context: Context, case: Case, replaced: Collection[str] = ()) -> Case:
    """`replaced` are the packages that the user takes from the index instead."""

    def built(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(_built(context, step, replaced) for step in steps)

    steps = built(case.steps)
    rows = tuple(replace(row, steps=built(row.steps)) for row in case.workarounds)
    provided = _guessed(case.steps) - _guessed(steps)
    assumed = []
    for guess in case.assumed:
        if packages := tuple(name for name in guess.packages if name not in provided):
            assumed.append(replace(guess, packages=packages))
    return replace(case, steps=steps, workarounds=rows, assumed=tuple(assumed))


def _guessed(steps: tuple[Step, ...]) -> set[str]:
    return {name for step in steps for name in step.guessed}


def _built(context: Context, step: Step, replaced: Collection[str]) -> Step:
    packages = LocalPackages(context, step.python)
    requires = []
    for address in step.addresses:
        if _likely_name(address) not in replaced:
            requires += packages.add(address, step.source.parent, step.requires)
    if not packages.found:
        return step
    own = {package.name for package in packages.found}
    misread = set(map(names.package_for, packages.modules)).intersection(step.guessed)
    kept = [text for text in step.requires if names.name_of(text) not in own | misread]
    return replace(
        step,
        requires=merged([*kept, *requires]),
        local=(*step.local, *packages.found),
        guessed=tuple(name for name in step.guessed if name not in misread),
        imports=tuple(name for name in step.imports if name.split(".")[0] not in packages.modules),
    )


def _likely_name(address: str) -> str:
    """A repository is mostly named as its package is."""
    named = re.match(r"([\w.-]+)(?:\[.*\])?\s*@", address) or re.search(r"#egg=([\w.-]+)", address)
    last_part = re.search(r"/([\w.-]+?)(?:\.git)?/?(?:@[^@]*)?$", address.partition("#")[0])
    found = named or last_part
    return names.canonical(found[1]) if found else ""
