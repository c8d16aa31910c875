"""`--requirements` for a case that has no project."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fixedin import names
from fixedin.errors import BadInput
from fixedin.indexes import joined_indexes
from fixedin.lab.conda_specs import merged_specs
from fixedin.lab.dependencies import Package, merged
from fixedin.lab.projects.needs import Choice, needs_of
from fixedin.lab.projects.project import Project
from fixedin.lab.tables import Table
from fixedin.model import Case, Step
from fixedin.outside import host
from fixedin.request.local_packages import LocalPackages
from fixedin.request.project_packages import programs_of
from fixedin.running.context import Context


def with_requirement_files(context: Context, case: Case, files: Sequence[str]) -> Case:
    """Each step that can move gets what the files list, in place of its own pins of that."""
    if case.has_a_model:
        raise BadInput("--requirements: is not for a model. Name its runtime with --with.")
    here = Path.cwd()
    nothing = Project(here, Table({}, here / "pyproject.toml"))
    choice = Choice(files=tuple(map(str, files)))
    needs = needs_of(nothing, Package("", (), ()), choice, host.architecture(), here)
    programs = programs_of(context, needs)
    packages = LocalPackages(context, needs.python)
    requires = packages.plain(needs.requires, here)
    for place in needs.places:
        requires += packages.add(place, here)
    for note in needs.notes:
        context.monitor.warn(note)
    listed = set(map(names.library_of, requires))
    index = joined_indexes([one.url for one in needs.indexes], {})

    def with_them(step: Step) -> Step:
        if step.hold:
            return step
        own = [text for text in step.requires if names.library_of(text) not in listed]
        constraints = (*step.uv.constraints, *map(str, needs.constraints))
        both = " ".join(filter(None, [step.uv.index, index])) or None
        return replace(
            step,
            requires=merged([*own, *requires]),
            python=needs.python or step.python,
            uv=replace(step.uv, constraints=constraints, index=both),
            conda=merged_specs([*programs, *step.conda]),
            local=(*step.local, *packages.found),
        )

    rows = [replace(row, steps=tuple(map(with_them, row.steps))) for row in case.workarounds]
    return replace(case, steps=tuple(map(with_them, case.steps)), workarounds=tuple(rows))
