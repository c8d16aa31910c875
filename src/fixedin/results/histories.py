"""What the stored results know of a case: its columns and its bisections, package by package."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fixedin import names
from fixedin.model import Release
from fixedin.outcomes import Verdict
from fixedin.results.bisection import Bisection
from fixedin.results.knowledge import Knowledge
from fixedin.results.matrix import CaseInfo, Cell, ImageInfo, Results

Column = tuple[ImageInfo, Cell]


@dataclass(frozen=True)
class CaseHistory:
    known: Knowledge
    columns: list[Column]  # of the families that sweep the package
    bisection: Bisection | None  # with the boundaries and the pin of all that is known

    @property
    def disputed(self) -> list[ImageInfo]:
        """The columns that pass, though their release was seen to fail elsewhere."""
        passing = (image for image, cell in self.columns if cell.verdict is Verdict.PASS)
        return [image for image in passing if image.version in self.known.failing]


def histories(results: Results, case: CaseInfo) -> list[CaseHistory]:
    """One for each package that a family sweeps or a bisect searched."""
    columns: dict[str, list[Column]] = {}
    for image, cell in columns_of(results, case, None):
        if image.package and image.version:
            columns.setdefault(names.library(image.package), []).append((image, cell))
    bisections: dict[str, list[Bisection]] = {}
    for found in sorted(results.bisections_of(case), key=lambda found: found.package):
        bisections.setdefault(names.library(found.package), []).append(found)
    found_histories = []
    for library in dict.fromkeys([*columns, *bisections]):
        searches = bisections.get(library, [])
        if searches and searches[0].comparison:  # it has no one reference, as the columns have
            known = Knowledge.of(searches[0])
            found_histories.append(CaseHistory(known, columns.get(library, []), searches[0]))
            continue
        sources = [*map(Knowledge.of, searches), *map(_of_column, columns.get(library, []))]
        known = Knowledge.joined(sources)
        known = replace(known, also_failing=_failing_when_pinned(results, case, library))
        bisection = None
        if searches:
            known = replace(known, package=searches[0].package)
            bisection = known.concluded(searches[0])
        found_histories.append(CaseHistory(known, columns.get(library, []), bisection))
    return found_histories


def knowledge_of(results: Results, case: CaseInfo, package: str) -> Knowledge:
    library = names.library(package)
    for history in histories(results, case):
        if names.library(history.known.package) == library:
            return history.known
    return Knowledge(package, {}, {}, also_failing=_failing_when_pinned(results, case, library))


def columns_of(results: Results, case: CaseInfo, row: str | None) -> list[Column]:
    """The cells of a row that apply, each with its image."""
    cells = ((image, results.cell(case.name, row, image.name)) for image in results.images)
    return [(image, cell) for image, cell in cells if cell]


def _of_column(column: Column) -> Knowledge:
    image, cell = column
    assert image.package and image.version
    release = Release(image.version, image.date, image.yanked)
    return Knowledge(image.package, {image.version: release}, {image.version: cell.result})


def _failing_when_pinned(results: Results, case: CaseInfo, library: str) -> frozenset[str]:
    """The releases that fail in an image which pins them and nothing else."""
    failing = set()
    for image, cell in columns_of(results, case, None):
        if image.family is None and image.subjects == (library,) and cell.verdict.failed:
            installed = cell.result.versions
            failing |= {installed[name] for name in names.builds(library) if name in installed}
    return frozenset(failing)
