"""A finished shrink is stored, since the runs of its live containers are not."""

from __future__ import annotations

from dataclasses import replace

from fixedin.commands.shrink.command import may_be_shrunk, small_model_if_any
from fixedin.model import Asset, Trial
from fixedin.probing.prober import Prober
from fixedin.probing.stopping import Keep, keep_nothing
from fixedin.results.shrunk import SHRUNK, Shrunk


def shrunk_if_any(
    prober: Prober, failing: Trial, passing: Trial | None, keep: Keep[Shrunk] = keep_nothing
) -> Shrunk | None:
    local = prober.context.local
    if local is None or not may_be_shrunk(failing):
        return None
    key = local.key_of("shrunk", [failing, passing] if passing else [failing])
    if stored := local.recall(key):
        files = tuple(Asset(*file) for file in stored["files"])
        if all(map(local.has, files)):
            return replace(SHRUNK.read(stored), files=files, runs=0)
    small = small_model_if_any(prober, failing, passing, lambda so_far: keep(so_far.shrunk))
    if small is None:
        return None
    if small.shrunk.is_smallest:
        keys = [file.key for file in small.shrunk.files]
        local.remember(key, {**SHRUNK.write(small.shrunk), "files": keys})
    return small.shrunk
