"""One row of a case over every pair of two packages' releases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.version import Version

from fixedin.results.matrix import CaseInfo, Cell, Coordinate, ImageInfo, Results


@dataclass(frozen=True)
class Grid:
    family: str
    workaround: str | None
    down: list[Coordinate]
    across: list[Coordinate]
    cells: Mapping[tuple[Coordinate, Coordinate], Cell]  # those that were asked for, and apply

    def line(self, side: Coordinate) -> list[Cell | None]:
        return [self.cells.get((side, other)) for other in self.across]

    @property
    def turned(self) -> Grid:
        cells = {(second, first): cell for (first, second), cell in self.cells.items()}
        return Grid(self.family, self.workaround, self.across, self.down, cells)


def grids(results: Results, case: CaseInfo) -> Iterator[Grid]:
    for family, columns in results.families.items():
        images = [image for image in columns if image.pair]
        for row in case.rows:
            cells = {}
            for image in images:
                if cell := results.cell(case.name, row.name, image.name):
                    cells[image.pair[0], image.pair[1]] = cell
            if family and cells:
                yield Grid(family, row.name, _side(images, 0), _side(images, 1), cells)


def _side(images: list[ImageInfo], number: int) -> list[Coordinate]:
    unique = dict.fromkeys(image.pair[number] for image in images)
    return sorted(unique, key=lambda side: Version(side.version))
