"""`new`: a case's folder, from nothing, a model or a script."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import tomli_w

from fixedin import names
from fixedin.authoring.folders import refuse_occupied, write_new
from fixedin.errors import BadInput
from fixedin.lab.folder import Lab
from fixedin.lab.header import with_header
from fixedin.lab.script import read_script, script_text
from fixedin.lab.steps import STEP_KEYS
from fixedin.lab.tables import plain_name
from fixedin.model import Limits
from fixedin.models.tasks import OWN_FOLDER
from fixedin.request.adjustments import Adjustments
from fixedin.request.imported import with_checked_imports
from fixedin.request.named_case import case_at
from fixedin.request.option_table import NewModelOptions
from fixedin.request.options import command_line
from fixedin.request.request import read_request
from fixedin.running.context import Catalog, Context
from fixedin.text import one_line

SCRIPT = "reproduce.py"
BLANK = '''"""Exit 0 where the behaviour is right, with the values checked."""

raise NotImplementedError("write the reproducer")
'''
NO_SIGNATURE = "Add a signature to case.toml: `fixedin run` on the case proposes one."


@dataclass
class Draft:
    files: dict[str, str | bytes | Path]
    settings: dict[str, object]
    todo: list[str]
    requires: list[str] = field(default_factory=list)


def case_folder(lab: Lab, name: str) -> Path:
    folder = lab.root / "cases" / plain_name(name, "NAME")
    if name.startswith("_"):
        raise BadInput(
            f"NAME: fixedin ignores cases with names that start with '_'. Use '{name[1:]}'."
        )
    for taken in (folder, folder.with_name(f"{name}.py")):
        refuse_occupied(taken, "Choose another name, or edit that case.")
    return folder


def write_case(folder: Path, draft: Draft) -> None:
    given = {key: value for key, value in draft.settings.items() if value is not None}
    settings = {"title": folder.name} | given
    todo = "".join(f"# To do: {one_line(task)}\n" for task in draft.todo)
    write_new(folder, draft.files | {"case.toml": todo + _as_toml(settings)})


def blank() -> Draft:
    todo = [f"Write {SCRIPT}, and list its dependencies in its header.", NO_SIGNATURE]
    return Draft({SCRIPT: with_header(BLANK, [], None)}, {"steps": [SCRIPT]}, todo)


def from_model(context: Context, word: str | Path, changes: Adjustments) -> Draft:
    """The model with its data and the user's arrays, and a step with the options."""
    request = read_request(context, word, changes)
    step = request.case.steps[-1]
    files: dict[str, str | bytes | Path] = {}
    for asset in step.files:
        if asset.source and not asset.name.startswith(OWN_FOLDER):
            files[asset.name] = asset.source
    values = {**vars(changes), "requires": request.requires, "hf": (), "engine": None}
    for flag, path in (("input", changes.input), ("expected", changes.expected)):
        if path:
            name = flag + Path(path).suffix
            values[flag], files[name] = name, Path(path)
    line = shlex.join([step.script, *command_line(NewModelOptions, values)])
    settings: dict[str, object] = {"steps": [line]}
    if request.case.limits.memory_mb != Limits.memory_mb:
        settings |= {
            "memory_mb": request.case.limits.memory_mb,
            "timeout": request.case.limits.timeout,
        }
    is_pinned = any(map(names.is_pinned, request.requires))
    todo = [] if is_pinned else ["Add the release that fails to the step, with --with."]
    return Draft(files, settings, todo, list(request.trial.steps[-1].spec.requires))


def from_script(path: Path, catalog: Catalog) -> Draft:
    """The script with the files that it uses. One without dependencies gets them as guessed."""
    case, missing = with_checked_imports(catalog, case_at(path))
    steps = [step for row in case.rows for step in (row or case).steps]
    files: dict[str, str | bytes | Path] = {}
    for step in steps:
        for asset in (*step.seeds, *step.files):
            if asset.source and not asset.url:
                name = step.script if asset.name == step.runs else asset.name
                files[name] = asset.source
    step = case.steps[-1]
    header = read_script(path).header
    own = header.table("tool").table("fixedin").values if header else {}
    settings: dict[str, object] = {"steps": [shlex.quote(step.script)]}
    settings |= {key: value for key, value in own.items() if key not in STEP_KEYS}
    todo = [] if case.signature or case.bad_output else [NO_SIGNATURE]
    todo += [f"Add {module}.py, or its package: {step.script} imports it." for _, module in missing]
    if header is None and not step.cells:
        files[step.script] = with_header(script_text(path), step.requires, None)
    if step.requires and not any(map(names.is_pinned, step.requires)):
        todo.append(f"Pin the version that fails in the header of {step.script}.")
    return Draft(files, settings, todo, list(step.requires))


def _as_toml(settings: dict[str, object]) -> str:
    """With the signature in single quotes where it can be, since there a backslash is plain."""
    text = tomli_w.dumps(settings)
    signature = settings.get("signature")
    if isinstance(signature, str) and "'" not in signature and signature.isprintable():
        quoted = json.dumps(signature, ensure_ascii=False)
        return text.replace(f"signature = {quoted}", f"signature = '{signature}'", 1)
    return text
