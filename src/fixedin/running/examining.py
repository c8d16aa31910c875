"""What a failed step's container lacked. It is found while the step's files are still there."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from fixedin.engines.protocol import Container
from fixedin.lab.assets import is_inside
from fixedin.needs import NeedKind, UnmetNeed
from fixedin.oracles.dataflow import Dataflow, Lookup
from fixedin.oracles.unmet import Evidence
from fixedin.storage.files import left_in
from fixedin.text import MAX_TEXT_FILE


def evidence_in(container: Container, packages: Collection[str]) -> Evidence:
    """Reads what `engines/guest/lookups` wrote. It is the step's file, so it is not trusted."""
    lookups = []
    for row in left_in(container.folder / "tmp" / ".lookups", MAX_TEXT_FILE).split("\n"):
        try:
            kind, name, file, line = row.split("\t")
            lookups.append(Lookup(UnmetNeed(NeedKind(kind), name), file, int(line)))
        except ValueError:
            continue
    dataflow = Dataflow(lookups, partial(_read, container))
    return Evidence(packages, dataflow=dataflow, lookups=lookups)


def _read(container: Container, file: str) -> str:
    for folder, inside, _ in container.mounts:
        if file.startswith(f"{inside}/"):
            path = folder / file.removeprefix(f"{inside}/")
            try:
                return left_in(path, MAX_TEXT_FILE) if is_inside(path, folder) else ""
            except (OSError, ValueError, RuntimeError):  # no file can have that name
                return ""
    return ""
