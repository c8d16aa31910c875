"""`merge`: joins results from shards or other machines."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from fixedin.reports.publish import publish
from fixedin.results.folder import existing_results, output_folder
from fixedin.results.matrix import Results
from fixedin.results.merging import Conflict, merged
from fixedin.text import shown


def merge(sources: Sequence[Path], out: Path) -> tuple[Results, list[Conflict]]:
    output_folder(out)
    incoming = [(shown(source), existing_results(source)) for source in sources]
    conflicts: list[Conflict] = []

    def join(results: Results) -> Results:
        joined, found = merged(results, incoming)
        conflicts.extend(found)
        return joined

    return publish(out, join), conflicts
