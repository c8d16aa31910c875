"""What a remedy must keep within: the project's declared ranges, and what else is installed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fixedin import names
from fixedin.model import TODAY, EnvSpec, Trial
from fixedin.outside import host
from fixedin.probing.axes.pythons import PYTHON
from fixedin.probing.moves import spec_of, with_spec
from fixedin.probing.prober import Probe, Prober
from fixedin.request.listed import Installable
from fixedin.search.minimise import Among, smallest
from fixedin.text import some_of

_MOST_RESOLVED = 100  # other packages; more seldom fit together even as they are


@dataclass(frozen=True)
class Bound:
    owner: str  # "the project", or an installed package
    requirement: str

    def __str__(self) -> str:
        return f"{self.owner} requires {self.requirement}"

    def allows(self, versions: Mapping[str, str]) -> bool:
        wanted = names.parse(self.requirement)
        version = versions.get(wanted.name)
        return version is None or wanted.specifier.contains(version, prereleases=True)


@dataclass(frozen=True)
class Bounds:
    known: Sequence[Bound] = ()
    beside: Sequence[str] = ()  # pins of the installed packages that the command does not need

    @classmethod
    def of(cls, failing: Probe, listed: Installable | None = None) -> Bounds:
        """Leaves out any that the failing environment is itself outside of."""
        bounds = [*_declared(failing), *(_of_the_others(failing, listed) if listed else ())]
        beside = listed.requires.values() if listed else ()
        return cls(
            known=[bound for bound in bounds if bound.allows(failing.versions)],
            beside=[text for text in beside if names.name_of(text) not in failing.versions],
        )

    def crossed_by(self, versions: Mapping[str, str]) -> list[Bound]:
        return [bound for bound in self.known if not bound.allows(versions)]

    def conflict(self, prober: Prober, failing: Probe, changed: Trial) -> str | None:
        """Asks the index which of the other packages, if any, rule the change out."""
        if not 0 < len(self.beside) <= _MOST_RESOLVED:
            return None
        was = failing.versions
        now = prober.side(changed).locks[changed.focus].versions
        moved = [name for name in now if name != PYTHON and was.get(name, now[name]) != now[name]]

        def fit(versions: Mapping[str, str], others: frozenset[str]) -> bool:
            spec = EnvSpec(
                requires=(*(f"{name}=={versions[name]}" for name in moved), *sorted(others)),
                python=f"=={versions[PYTHON]}",
                index=spec_of(changed).index,
                as_of=TODAY,
                wheels_only=True,
            )
            return prober.can_install(with_spec(changed, spec, changed.label))

        def rule_it_out(subsets: Sequence[frozenset[str]]) -> list[bool]:
            return [not fit(now, others) and fit(was, others) for others in subsets]

        if rule_it_out([frozenset(self.beside)]) != [True]:
            return None
        others = some_of(smallest(Among(self.beside, rule_it_out))).replace("==", " ")
        return f"it conflicts with {others}, which is installed too"


def _declared(failing: Probe) -> Iterator[Bound]:
    """An exact pin only says what the project has now, and a remedy takes its place."""
    step = failing.trial.steps[failing.trial.focus].step
    if step.project is None:
        return
    pythons = [step.python, *(package.python for package in step.local)]
    texts = [*step.requires, *step.uv.constraints, *(PYTHON + one for one in pythons if one)]
    for text in texts:
        if not names.is_pinned(text) and (requirement := _range_on(text, failing)):
            yield Bound("the project", requirement)


def _of_the_others(failing: Probe, listed: Installable) -> Iterator[Bound]:
    """The resolver already minds the requirements of the packages that the command needs."""
    for owner, texts in listed.listing.requirements.items():
        for text in texts if owner not in failing.versions else ():
            if requirement := _range_on(text, failing):
                yield Bound(f"{owner}, which is installed too,", requirement)


def _range_on(text: str, failing: Probe) -> str | None:
    """Returns the name and the range alone, if the requirement has one and applies there."""
    wanted = names.parse(text)
    if wanted.specifier and names.applies(wanted, failing.versions[PYTHON], host.architecture()):
        return f"{names.canonical(wanted.name)}{wanted.specifier}"
    return None
