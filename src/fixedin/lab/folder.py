"""A lab's folder: where its cases, images, locks and results are."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.imagefile import load_image
from fixedin.lab.tables import plain_name
from fixedin.model import Case, Image
from fixedin.text import shown, suggestion


@dataclass(frozen=True)
class Lab:
    root: Path

    @classmethod
    def at(cls, folder: str | Path | None) -> Lab:
        if folder is not None and not Path(folder).is_dir():
            raise BadInput(f"--lab: there is no folder '{folder}'. `fixedin init` starts a lab.")
        return cls(Path(folder or ".").absolute())

    @property
    def locks(self) -> Path:
        return self.root / "images" / "locks"

    @property
    def results(self) -> Path:
        return self.root / "results"

    def case_paths(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for path in sorted((self.root / "cases").glob("[!._]*")):
            is_script = path.suffix == ".py" and path.name != "conftest.py"
            if is_script or (path.is_dir() and _holds_a_case(path)):
                name = plain_name(path.name if path.is_dir() else path.stem, shown(path))
                if name in found:
                    raise BadInput(f"{shown(path)}: a second case named '{name}'. Rename one.")
                found[name] = path
        return dict(sorted(found.items()))

    def cases(self, globs: Sequence[str] = ()) -> list[Case]:
        paths = self.case_paths()
        if not paths:
            raise BadInput(
                f"{self.root}: no cases/ with a case in it. Go to a lab, name one with --lab, "
                "or start one with `fixedin init`."
            )
        return [load_case(paths[name]) for name in select(list(paths), globs, "--case")]

    def owns(self, case: Case) -> bool:
        places = (f"{case.name}.py", f"{case.name}/case.toml")
        return any(
            (self.root / "cases" / place).resolve() == case.source.resolve() for place in places
        )

    def image_files(self) -> list[Image]:
        paths = sorted((self.root / "images").glob("[!.]*.toml"), key=lambda path: path.stem)
        if not paths:
            raise BadInput(
                f"{self.root}: no images/*.toml. Add one, e.g. images/numpy.toml holding "
                'sweep = { package = "numpy", versions = ">=2", every = "minor" }'
            )
        return [load_image(path) for path in paths]


def _holds_a_case(folder: Path) -> bool:
    return any(folder.glob("*.py")) or any(folder.glob("*.toml"))


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def select(known: Sequence[str], globs: Sequence[str], option: str) -> list[str]:
    """The names that match; a glob that matches none is a mistake."""
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in known):
            starts = any(name.startswith(glob) for name in known)
            near = f" Did you mean '{glob}*'?" if starts else suggestion(glob, known)
            raise BadInput(f"{option}: nothing is named '{glob}'.{near or ' See `fixedin list`.'}")
    return [name for name in known if not globs or matches(name, globs)]
