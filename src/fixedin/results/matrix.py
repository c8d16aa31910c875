"""The matrix as data. Every report is made from this alone."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from fixedin.lab.one_step import StepRequirement
from fixedin.lab.placement import as_reported, subjects
from fixedin.model import Case, Comparison, Image
from fixedin.outcomes import Result, Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.explanation import Explanation

CellKey = tuple[str, str | None, str]


@dataclass(frozen=True)
class RowInfo:
    """A case as reported (no name), or one of its workarounds."""

    name: str | None
    about: str = ""
    signature: str | None = None
    remedy: bool = False
    digest: str = field(default="", compare=False)  # of the row as reported; "" if not recorded

    @property
    def is_a_check(self) -> bool:
        return self.name is not None and not self.remedy

    @property
    def label(self) -> str:
        if self.name is None:
            return "as reported"
        return f"check: {self.name}" if self.is_a_check else f"+ {self.name}"


@dataclass(frozen=True)
class CaseInfo:
    name: str
    title: str
    issue: str | None = None
    digest: str = ""  # of the case as reported; a bisection with another is out of date
    rows: tuple[RowInfo, ...] = (RowInfo(None),)
    optional: bool = field(default=False, compare=False)
    comparison: Comparison | None = None
    has_a_model: bool = False

    @classmethod
    def of(cls, case: Case) -> CaseInfo:
        digest = as_reported(case).digest
        rows = [RowInfo(None, signature=case.signature, digest=digest)]
        for row in case.workarounds:
            signature = row.signature or case.signature
            row_digest = as_reported(case, row).digest
            rows.append(RowInfo(row.name, row.about, signature, row.remedy, row_digest))
        return cls(
            case.name,
            case.title,
            case.issue,
            digest,
            tuple(rows),
            case.optional,
            case.comparison,
            case.has_a_model,
        )

    def edited_rows(self, other: CaseInfo) -> set[str | None]:
        """The rows that are known to have another text in `other`."""
        digests = {row.name: row.digest for row in other.rows if row.digest}
        known = (row for row in self.rows if row.digest and row.name in digests)
        return {row.name for row in known if row.digest != digests[row.name]}


@dataclass(frozen=True)
class Coordinate:
    """A column's place along one side of a grid."""

    package: str
    version: str
    short: str  # as in the column's name
    after_gap: bool = False
    step: str | None = None  # the only one that has this version

    @property
    def spoken(self) -> str:
        return _in_step(self.package, self.step)


@dataclass(frozen=True)
class ImageInfo:
    name: str
    family: str | None = None
    package: str | None = None
    version: str | None = None
    date: str | None = None
    yanked: bool = False
    subjects: tuple[str, ...] = ()
    pair: tuple[Coordinate, ...] = ()  # in a grid, instead of one package and its version
    after_gap: bool = False
    optional: bool = field(default=False, compare=False)
    step: str | None = None  # the only one that has this version

    @classmethod
    def of(cls, image: Image) -> ImageInfo:
        info = cls(
            name=image.name,
            family=image.family,
            subjects=tuple(sorted(subjects(image))),
            optional=image.optional,
        )
        if len(image.swept) != 1:
            labels = image.name.split("-")[-2:]
            pair = [
                Coordinate(swept.package, swept.release.version, label, swept.after_gap, swept.step)
                for swept, label in zip(image.swept, labels, strict=False)
            ]
            return replace(info, pair=tuple(pair))
        (swept,) = image.swept
        return replace(
            info,
            package=swept.package,
            version=swept.release.version,
            date=swept.release.date,
            yanked=swept.release.yanked,
            after_gap=swept.after_gap,
            step=swept.step,
        )

    @property
    def coordinates(self) -> dict[str, str]:
        """The version of each package that its family sweeps."""
        if self.package and self.version:
            return {str(StepRequirement(self.step, self.package)): self.version}
        return {str(StepRequirement(side.step, side.package)): side.version for side in self.pair}

    @property
    def spoken(self) -> str:
        """`opencv` for opencv-python, but `numpy` for a family named numpy-old."""
        package = self.package or ""
        is_its_start = self.family and package.startswith(self.family)
        return _in_step(self.family if self.family and is_its_start else package, self.step)

    @property
    def short(self) -> str:
        """Its name within its family: 4.3."""
        return self.name.removeprefix(f"{self.family}-") if self.family else self.name


def _in_step(package: str, step: str | None) -> str:
    return f"{step}'s {package}" if step else package


@dataclass(frozen=True)
class Cell:
    case: str
    workaround: str | None
    image: str
    result: Result
    digest: str = ""  # of the trial; with another one, the cell answers an older question
    command: str | None = None  # what runs it again, where no image file gives its column

    @property
    def key(self) -> CellKey:
        return self.case, self.workaround, self.image

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def row(self) -> str:
        return f"{self.case}/{self.workaround}" if self.workaround else self.case

    @property
    def log_file(self) -> str | None:
        """Where the log of a failing cell is, from the results folder."""
        return f"logs/{self.row}/{self.image}.log" if self.verdict.failed else None


@dataclass(frozen=True)
class Results:
    cases: tuple[CaseInfo, ...] = ()
    images: tuple[ImageInfo, ...] = ()
    cells: tuple[Cell, ...] = ()
    bisections: tuple[Bisection, ...] = field(default=(), compare=False)
    explanations: tuple[Explanation, ...] = field(default=(), compare=False)

    @cached_property
    def by_key(self) -> dict[CellKey, Cell]:
        return {cell.key: cell for cell in self.cells}

    @cached_property
    def families(self) -> dict[str | None, list[ImageInfo]]:
        """Each family's columns, oldest first; then, under None, the images of no family."""
        grouped: dict[str | None, list[ImageInfo]] = {}
        for image in sorted(self.images, key=lambda image: image.family is None):
            grouped.setdefault(image.family, []).append(image)
        return grouped

    @property
    def cases_as_shown(self) -> list[CaseInfo]:
        """Those of the default matrix come first."""
        return sorted(self.cases, key=lambda case: case.optional)

    @property
    def applicable_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.verdict is not Verdict.NOT_APPLICABLE]

    def cell(self, case: str, workaround: str | None, image: str) -> Cell | None:
        """The cell, unless it was never run or does not apply."""
        cell = self.by_key.get((case, workaround, image))
        return cell if cell and cell.verdict is not Verdict.NOT_APPLICABLE else None

    def bisections_of(self, case: CaseInfo) -> list[Bisection]:
        return [
            found
            for found in self.bisections
            if (found.case, found.digest) == (case.name, case.digest)
        ]

    def explanations_of(self, case: CaseInfo) -> list[Explanation]:
        return [
            found
            for found in self.explanations
            if (found.case, found.digest) == (case.name, case.digest)
        ]
