"""The user's own code in a trial, whose names say where to look first."""

from __future__ import annotations

from fixedin.lab.assets import is_inside
from fixedin.model import Trial
from fixedin.running.context import Context

_MOST_TEST_FILES = 20


def script_of(context: Context, trial: Trial) -> str:
    """The focused step's script, and the files of the tests that are watched."""
    step = trial.steps[trial.focus].step
    assets = [
        asset for asset in (*step.files, *step.seeds) if asset.name in (step.runs, *step.args)
    ]
    contents = [asset.content or b"" for asset in assets]
    if step.project:
        folder = context.sources.folder(step.project)
        files = sorted({test.partition("::")[0] for test in trial.watched})
        for path in (folder / file for file in files[:_MOST_TEST_FILES]):
            if path.is_file() and is_inside(path, folder):
                contents.append(path.read_bytes())
    return b"\n".join(contents).decode(errors="replace")
