"""What the lab is asked to run, as plain immutable data."""

from __future__ import annotations

import shlex
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from fixedin.digests import digest_of, if_set
from fixedin.models.tasks import STARTER, ModelTask
from fixedin.sources import Local, Overlay, Source
from fixedin.suites import Selection

TODAY = "today"


@dataclass(frozen=True)
class Limits:
    """What one step may use."""

    timeout: float = 120
    memory_mb: int = 4096
    threads: int = 1


@dataclass(frozen=True)
class Comparison:
    """What is compared between environments, where no failure shows the bug."""

    kind: Literal["output", "time", "memory"]
    rtol: float = 0
    atol: float = 0
    factor: float = 1.5

    @property
    def is_measured(self) -> bool:
        return self.kind != "output"


@dataclass(frozen=True)
class Asset:
    """A file that a step can see, known by its content."""

    name: str
    sha256: str
    executable: bool = False
    source: Path | None = field(default=None, compare=False)
    url: str | None = field(default=None, compare=False)
    # A small file as it was when hashed, so that a log that grows meanwhile does no harm.
    content: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> tuple[str, str, bool]:
        return self.name, self.sha256, self.executable


@dataclass(frozen=True)
class UvTable:
    """What a script's own `[tool.uv]` asks of the resolver."""

    as_of: str | None = None
    index: str | None = None
    overrides: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    lasting_overrides: tuple[str, ...] = ()  # a project's, which hold while other packages move


@dataclass(frozen=True)
class Step:
    script: str
    args: tuple[str, ...]
    requires: tuple[str, ...]
    python: str | None  # a specifier
    gpu: bool
    pytest: bool
    files: tuple[Asset, ...]  # read-only, beside the script
    seeds: tuple[Asset, ...]  # copied into the working folder
    source: Path = field(compare=False)
    folders: tuple[str, ...] = ()  # made in the working folder
    hold: bool | None = None  # it stays as reported wherever the others move; None: not said
    uv: UvTable = UvTable()
    notes: tuple[str, ...] = field(default=(), compare=False)
    cells: tuple[tuple[int, int], ...] = ()  # of a notebook: each one's first line, and its number
    notebook_notes: tuple[str, ...] = field(default=(), compare=False)  # of `notes`, on its cells
    saved_error: str | None = field(default=None, compare=False)  # among a notebook's outputs
    addresses: tuple[str, ...] = field(default=(), compare=False)  # a notebook installs from them
    guessed: tuple[str, ...] = field(default=(), compare=False)  # of `requires`, from its imports
    imports: tuple[str, ...] = field(default=(), compare=False)  # the dotted names behind those
    is_command: bool = False  # so `script` is a program on the PATH
    project: Source | None = None  # unpacked into the working folder
    starts_in: str = ""  # a folder of the project
    own_modules: frozenset[str] = field(default=frozenset(), compare=False)  # of the project
    listed_in: tuple[Path, ...] = field(default=(), compare=False)  # the project's files of pins
    local: tuple[Local, ...] = ()
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # may be secret
    selection: Selection | None = None
    node: str = ""  # one test of the script, as in ::test_x
    conda: tuple[str, ...] = ()  # programs and libraries from conda-forge
    model: ModelTask | None = None  # then the lab's own code runs, and no script

    @property
    def runs_a_model(self) -> bool:
        return self.model is not None and self.model.is_run

    @property
    def is_a_reference(self) -> bool:
        """Whether it finds a model's right outputs, which all releases and repeats share."""
        return self.model is not None and self.model.role == "reference"

    @property
    def runs(self) -> str:
        """The file that Python is given. For a notebook, that is the script made from it."""
        if self.model:
            return STARTER
        return f"{self.script}.py" if self.cells else self.script

    @property
    def label(self) -> str:
        if self.model:
            return self.script
        return shlex.join([self.script + self.node, *self.args])

    @cached_property
    def digest(self) -> str:
        assets = [[asset.key for asset in group] for group in (self.files, self.seeds)]
        later = if_set(
            folders=self.folders,
            is_command=self.is_command,
            project=self.project and (self.project.sha256, self.starts_in),
            variables=[name for name, _ in self.variables],  # results show this digest
            selection=self.selection and astuple(self.selection),
            node=self.node,
            model=self.model and self.model.as_json(),
        )
        return digest_of(self.script, self.args, self.pytest, assets, *later)


@dataclass(frozen=True)
class Workaround:
    name: str
    about: str
    steps: tuple[Step, ...]
    signature: str | None = None
    remedy: bool = True  # False for a row that only shows another face of the bug
    images: tuple[str, ...] = ("*",)
    bad_output: str | None = None


@dataclass(frozen=True)
class GuessedPackages:
    """The packages that a script is taken to need, from its imports."""

    script: str
    packages: tuple[str, ...]
    installs_some: bool  # as a notebook may, with %pip

    @property
    def note(self) -> str:
        lacks = (
            "does not install all that it needs" if self.installs_some else "lists no dependencies"
        )
        return f"{self.script} {lacks}; from its imports, assuming {', '.join(self.packages)}"


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    source: Path
    steps: tuple[Step, ...]
    issue: str | None = None
    signature: str | None = None
    fails_in: str | None = None
    limits: Limits = Limits()
    workarounds: tuple[Workaround, ...] = ()
    images: tuple[str, ...] = ("*",)
    assumed: tuple[GuessedPackages, ...] = ()  # to be told to the user
    bad_output: str | None = None
    optional: bool = False
    comparison: Comparison | None = None
    reference: tuple[str, ...] = ()  # what the reference has instead of the headers' pins
    as_of: str | None = None

    @property
    def rows(self) -> tuple[Workaround | None, ...]:
        return (None, *self.workarounds)

    @property
    def has_a_model(self) -> bool:
        return any(step.model for step in self.steps)


@dataclass(frozen=True)
class Sweep:
    package: str
    versions: str  # a specifier, or several joined by " or "
    every: str
    along: tuple[str, ...] = ()  # packages that move with it
    optional: str | None = None  # a specifier for the releases whose columns are optional
    step: str | None = None  # the only one that it moves


@dataclass(frozen=True)
class Release:
    version: str
    date: str | None = None
    yanked: bool = False


@dataclass(frozen=True)
class Swept:
    """One of the releases that a sweep chose."""

    package: str
    release: Release
    along: tuple[str, ...] = ()  # pins of the packages that move with it
    after_gap: bool = False  # the sweep leaves out the minor or release before it
    step: str | None = None  # its sweep's

    @property
    def pins(self) -> tuple[str, ...]:
        return f"{self.package}=={self.release.version}", *self.along


@dataclass(frozen=True)
class Image:
    """One column. With `sweeps` it is a family, not yet expanded into its columns."""

    name: str
    source: Path
    requires: tuple[str, ...]
    python: str | None = None  # a specifier
    base: str | None = None
    index: str | None = None
    gpu: bool = False
    cases: tuple[str, ...] = ("*",)
    sweeps: tuple[Sweep, ...] = ()  # two make a grid
    family: str | None = None
    swept: tuple[Swept, ...] = ()  # a column's release in each of its family's sweeps
    optional: bool = False
    on_demand: tuple[str, ...] = ()  # left out for a case that names none of them
    conda: tuple[str, ...] = ()


@dataclass(frozen=True)
class EnvSpec:
    """What is asked of an environment. The resolver turns it into a Lock."""

    requires: tuple[str, ...]
    python: str | None = None  # a specifier
    index: str | None = None  # asked first; indexes.py has its form
    foreign_base: bool = False
    overrides: tuple[str, ...] = ()  # versions forced on whatever turns out to be needed
    origins: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # package, file and key
    constraints: tuple[str, ...] = ()  # as overrides, but no package's metadata is overruled
    as_of: str | None = None  # a time, or TODAY: resolve as an installer would have then
    python_from_file: bool = field(default=False, compare=False)
    for_gpu: bool = False  # so torch stays the default build
    cpu_torch: bool = False  # the torch packages come from PyTorch's CPU index
    local: tuple[Local, ...] = ()
    wheels_only: bool = False  # for a build's own environment, which must not need a build
    preferred: tuple[tuple[str, str], ...] = ()  # with `as_of`: versions that stay if they can
    lasting_overrides: tuple[str, ...] = ()  # they give way only to a pin of their package
    is_of_a_project: bool = False  # so its pins do not date it from before its Python
    with_ipython: bool = False  # for a notebook
    conda: tuple[str, ...] = ()  # programs and libraries from conda-forge


@dataclass(frozen=True)
class Placed:
    """A step, and where it runs."""

    step: Step
    spec: EnvSpec
    moved: bool = False
    base: str | None = None
    gpu: bool = False
    overlay: Overlay | None = None
    traced: bool = False  # it notes which functions and binaries of its packages it uses


@dataclass(frozen=True)
class Trial:
    """One row in one place: all that a verdict depends on, but the locks."""

    label: str = field(compare=False)
    steps: tuple[Placed, ...]
    signature: str | None
    fails_in: str | None
    limits: Limits
    bad_output: str | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)
    comparison: Comparison | None = None
    reference: Trial | None = None  # with a comparison, a difference from this is the bug
    watched: tuple[str, ...] = ()  # the tests that decide; none: all of them

    @property
    def digest(self) -> str:
        """The digest names the question that the trial asks, whatever the locks and machine."""
        steps = [
            (placed.step.digest, placed.spec.requires, placed.spec.python, placed.base, placed.gpu)
            for placed in self.steps
        ]
        limits = float(self.limits.timeout), self.limits.memory_mb, self.limits.threads
        dates = [placed.spec.as_of for placed in self.steps if placed.spec.as_of]
        later = if_set(
            bad_output=self.bad_output,
            as_of=dates,
            comparison=self.comparison and astuple(self.comparison),
            reference=self.reference and self.reference.digest,
            local=[package.source.digest for spec in self.specs for package in spec.local],
            watched=self.watched,
            overlays=[placed.overlay.files for placed in self.steps if placed.overlay],
            traced=any(placed.traced for placed in self.steps),
            conda=[placed.spec.conda for placed in self.steps if placed.spec.conda],
        )
        return digest_of(steps, self.signature, self.fails_in, limits, *later)[:12]

    @property
    def assets(self) -> list[Asset]:
        steps = [placed.step for placed in self.steps]
        sources = [package.source for placed in self.steps for package in placed.spec.local]
        sources += [step.project for step in steps if step.project]
        own = [asset for step in steps for asset in (*step.seeds, *step.files)]
        return own + [Asset(source.name, source.sha256) for source in sources]

    @property
    def specs(self) -> list[EnvSpec]:
        """Its own, and its reference's."""
        own = [placed.spec for placed in self.steps]
        return own + self.reference.specs if self.reference else own

    @property
    def compared(self) -> int:
        """The index of the step whose output, time or memory is compared."""
        scripts = [placed.step.script for placed in self.steps]
        named = [index for index, script in enumerate(scripts) if script == self.fails_in]
        return named[-1] if named else len(scripts) - 1

    @property
    def needs_gpu(self) -> bool:
        return any(placed.gpu for placed in self.steps)

    @property
    def focus(self) -> int:
        """The index of the step whose versions stand for the trial."""
        moved = [index for index, placed in enumerate(self.steps) if placed.moved]
        return moved[-1] if moved else len(self.steps) - 1
