"""What to do about a failure. Each remedy is run in the failing environment first."""

from __future__ import annotations

from dataclasses import replace

from packaging.version import Version

from fixedin import names
from fixedin.axes.pythons import PYTHON
from fixedin.commands.request import Request
from fixedin.commands.why_probes import Probe, Prober
from fixedin.commands.why_turn import Edge
from fixedin.lab.dependencies import merged
from fixedin.model import TODAY
from fixedin.outcomes import Verdict
from fixedin.results.why import Remedy
from fixedin.search.moves import installing, only_moving, spec_of, with_spec


def release_remedy(prober: Prober, edge: Edge) -> Remedy:
    """A range, if what it installs today passes too. Else the one release that was confirmed."""
    package, probe = edge.package, edge.sides[1]
    together = [f"{name}=={version}" for name, version in edge.together.items() if name != PYTHON]
    if package == PYTHON:
        also = _also_needed(prober, probe, together)
        text = " with ".join(filter(None, [f"Python {edge.passing}", " ".join(also)]))
        return Remedy("python", (), f"{text}. It passed.")
    pin = f"{package}=={edge.passing}"
    added = list(map(names.without_range, probe.added))
    if wide := _range(edge):
        python = f"=={probe.result.versions[PYTHON]}"
        spec = installing(prober.side, [wide, *together, *added], TODAY, python)
        (ranged,) = prober.run([prober.trial(spec, f"with {wide}")])
        if ranged.verdict is Verdict.PASS:
            pin, probe = wide, ranged
    requirements = tuple(_also_needed(prober, probe, [pin, *together, *added]))
    text = " ".join(requirements)
    python = names.minor_of(probe.result.versions[PYTHON])
    if python != names.minor_of(prober.failing.result.versions[PYTHON]):
        text += f", on Python {python}"
    is_upgrade = Version(edge.passing) > Version(edge.failing)
    ran = f"It passed with {package} {probe.result.versions[package]}."
    return Remedy("upgrade" if is_upgrade else "pin", requirements, f"{text}. {ran}")


def added_remedy(cure: Probe) -> Remedy:
    return Remedy("add", cure.added, f"{' '.join(cure.added)}. It passed with that.")


def workarounds(prober: Prober, request: Request) -> list[Remedy]:
    """The case's own rows, each with its last step in the failing environment."""
    if request.row or prober.failing.trial.comparison:
        return []
    failing = prober.failing.trial
    rows = [row for row in request.case.workarounds if row.remedy]
    trials = []
    for row in rows:
        trial = replace(request, row=row).trial
        from_the_end = len(failing.steps) - failing.focus
        trial = only_moving(trial, max(0, len(trial.steps) - from_the_end))
        spec = spec_of(failing)
        named = set(map(names.library_of, spec.requires))
        more = [text for text in spec_of(trial).requires if names.library_of(text) not in named]
        spec = replace(spec, requires=(*spec.requires, *more))
        trials.append(with_spec(trial, spec, f"the workaround {row.name}"))
    return [
        Remedy("workaround", (), f"{row.name}{f' ({row.about})' if row.about else ''}. It passed.")
        for row, probe in zip(rows, prober.run(trials), strict=True)
        if probe.verdict is Verdict.PASS
    ]


def _range(edge: Edge) -> str | None:
    """None where it would admit a release that was seen to fail."""
    versions = list(edge.probes)
    beyond = versions[versions.index(edge.passing) :]
    passing, failing = Version(edge.passing), Version(edge.failing)
    if any(edge.probes[version].verdict.failed for version in beyond) or passing.local:
        return None
    if passing > failing:
        return f"{edge.package}>={passing}"
    is_next = not (
        edge.untested or failing.is_prerelease or failing.is_postrelease or failing.local
    )
    return f"{edge.package}<{failing}" if is_next else f"{edge.package}<={passing}"


def _also_needed(prober: Prober, probe: Probe, requirements: list[str]) -> list[str]:
    """Those, then what an error asked for, and the user's own pins that had to give way."""
    spec = spec_of(prober.side.trial)
    given = {names.name_of(text) for text in requirements}
    moved = []
    for wanted in map(names.parse, (*spec.requires, *spec.overrides, *spec.constraints)):
        version = probe.result.versions.get(wanted.name)
        if version and wanted.name not in given and not wanted.specifier.contains(version, True):
            moved.append(f"{wanted.name}=={version}")
    added = map(names.without_range, (*prober.failing.added, *probe.added))
    every = [*requirements, *added, *moved]
    order = list(map(names.name_of, every))
    return sorted(merged(every), key=lambda text: order.index(names.name_of(text)))
