"""From the word that a user typed to the case that it means."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.folder import Lab
from fixedin.model import Asset, Case
from fixedin.request.kinds import InputKind, kind_of
from fixedin.text import shown, suggestion


def named_case(
    lab: Lab, word: str | Path, given: tuple[Asset, ...] = (), wanted: Collection[str] = ()
) -> Case:
    """Takes a name under `cases/`, or a path."""
    # A script may be run from any folder, whose cases/ need not be a lab's.
    paths = {} if kind_of(word).is_code and Path(word).is_file() else lab.case_paths()
    path = paths.get(str(word), Path(word))
    if not path.exists():
        nearby = (str(script) for script in path.parent.glob("*.py"))
        near = suggestion(str(word), [*paths, *nearby])
        raise BadInput(f"'{word}' is neither a case of this lab nor a file.{near}")
    return case_at(path, given, wanted)


def case_at(path: Path, given: tuple[Asset, ...] = (), wanted: Collection[str] = ()) -> Case:
    if kind_of(path) in (InputKind.OTHER_TOML, InputKind.REPORT) and not path.is_dir():
        raise BadInput(f"{shown(path)}: not a case. Name a script, a notebook or a case's folder.")
    return load_case(path, given, wanted)
