"""Where a project says that its packages come from."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class OwnIndex:
    name: str  # by which its login is looked up; may be empty
    url: str
    is_explicit: bool = False  # only the packages that name it come from it


@dataclass
class Origins:
    indexes: list[OwnIndex] = field(default_factory=list)  # in the order in which they are asked
    index_of: dict[str, str] = field(default_factory=dict)  # by package, an index's name
    places: dict[str, str] = field(default_factory=dict)  # by package, a path or a URL

    def add(self, other: Origins) -> None:
        """What is here already stays."""
        self.indexes += [index for index in other.indexes if index not in self.indexes]
        self.index_of = other.index_of | self.index_of
        self.places = other.places | self.places
