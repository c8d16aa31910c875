"""Writing a small model, with its inputs and its right outputs, for the user."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fixedin.models.guest import lines
from fixedin.reports.publish import publish
from fixedin.request.request import Request, is_as_stored, stored_results
from fixedin.results.changes import with_explanation
from fixedin.results.explanation import Explanation
from fixedin.results.shrunk import Shrunk
from fixedin.running.context import Context
from fixedin.storage.cache import cache_root, write_whole

_ENDINGS = {
    lines.inputs_file(0): "inputs.npz",
    lines.expected_file(0): "expected.npz",
    lines.SMALL_MODEL: "onnx",
}


def stem_of(found: Shrunk) -> str:
    return re.sub(r"[^\w.+-]", "-", PurePosixPath(found.model).stem)[:100] + ".shrunk"


def written(context: Context, found: Shrunk, out: Path | None) -> Shrunk:
    """With no `out`, they go where `why` keeps its answers. Each file is written whole."""
    if not found.files or context.local is None:
        return found
    folder = out or cache_root() / "answers"
    files = {asset.name: asset for asset in found.files}
    for name, ending in _ENDINGS.items():
        content = context.local.copy_of(files[name]).read_bytes()
        write_whole(folder / f"{stem_of(found)}.{ending}", content)
    return replace(found, file=str(folder / f"{stem_of(found)}.onnx"))


def add_to_results(context: Context, request: Request, found: Shrunk) -> None:
    """Only what was asked of one of the lab's own cases, as it stands, is kept there."""
    if is_as_stored(request, stored_results(context.lab, request)[1]):
        entry = Explanation(
            request.case.name, found.package, request.trial.digest, (), (), (found,)
        )
        publish(context.lab.results, lambda latest: with_explanation(latest, entry))
