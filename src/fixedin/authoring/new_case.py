"""`new`: a case's folder, from nothing, a model, a script, or a bug report's text."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import tomli_w
from packaging.version import Version

from fixedin import names
from fixedin.authoring.folders import refuse_occupied, write_new
from fixedin.authoring.report_code import find_code
from fixedin.authoring.report_facts import (
    quoted_error,
    signature_for,
    stated_versions,
    version_in_error,
)
from fixedin.errors import BadInput, LabError
from fixedin.lab.folder import Lab
from fixedin.lab.header import with_header
from fixedin.lab.imports import third_party
from fixedin.lab.script import read_script, script_text
from fixedin.lab.steps import STEP_KEYS
from fixedin.lab.tables import plain_name
from fixedin.model import Limits
from fixedin.models.tasks import OWN_FOLDER
from fixedin.request.adjustments import Adjustments
from fixedin.request.imported import check_imports, with_checked_imports
from fixedin.request.named_case import case_at
from fixedin.request.option_table import NewModelOptions
from fixedin.request.options import command_line
from fixedin.request.request import read_request
from fixedin.running.context import Catalog, Context
from fixedin.text import one_line, without_ansi

_SCRIPT = "reproduce.py"
_MOST_PACKAGES = 100
_BLANK = '''"""Exit 0 where the behaviour is right, with the values checked."""

raise NotImplementedError("write the reproducer")
'''
_NO_SIGNATURE = "Add a signature to case.toml: `fixedin run` on the case proposes one."


@dataclass
class Draft:
    files: dict[str, str | bytes | Path]
    settings: dict[str, object]
    todo: list[str]
    requires: list[str] = field(default_factory=list)
    versions: dict[str, list[str]] = field(default_factory=dict)  # as a report states them
    error: str | None = None
    code: str = ""
    missing: list[str] = field(default_factory=list)  # modules that no project has


def case_folder(lab: Lab, name: str) -> Path:
    folder = lab.root / "cases" / plain_name(name, "NAME")
    if name.startswith("_"):
        raise BadInput(f"NAME: a lab passes over names that start with '_'. Use '{name[1:]}'.")
    for taken in (folder, folder.with_name(f"{name}.py")):
        refuse_occupied(taken, "Choose another name, or edit that case.")
    return folder


def write_case(folder: Path, draft: Draft) -> None:
    given = {key: value for key, value in draft.settings.items() if value is not None}
    settings = {"title": folder.name} | given
    todo = "".join(f"# To do: {one_line(task)}\n" for task in draft.todo)
    write_new(folder, draft.files | {"case.toml": todo + _as_toml(settings)})


def blank() -> Draft:
    todo = [f"Write {_SCRIPT}, and list its dependencies in its header.", _NO_SIGNATURE]
    return Draft({_SCRIPT: with_header(_BLANK, [], None)}, {"steps": [_SCRIPT]}, todo)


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
    todo = [] if case.signature or case.bad_output else [_NO_SIGNATURE]
    todo += [f"Add {module}.py, or its package: {step.script} imports it." for _, module in missing]
    if header is None and not step.cells:
        files[step.script] = with_header(script_text(path), step.requires, None)
    if step.requires and not any(map(names.is_pinned, step.requires)):
        todo.append(f"Pin the version that fails in the header of {step.script}.")
    return Draft(files, settings, todo, list(step.requires))


def from_report(
    text: str, catalog: Catalog, checks_versions: bool = True, around: str = ""
) -> Draft:
    """The text `around` a comment gives the versions that the comment leaves out."""
    text = without_ansi(text).replace("\xa0", " ").replace("\0", "")
    found = find_code(text)
    error = quoted_error(text, found.lines)
    signature = signature_for(text, error)
    modules = _imported_modules(found.code)
    guesses = third_party(modules)[:_MOST_PACKAGES]
    stated = stated_versions(text, [*guesses, *found.installs][:_MOST_PACKAGES])
    sought = [module for module in modules if set(guesses) >= set(third_party([module]))]
    checked = check_imports(catalog, sought, [*stated, *found.installs])
    imported = checked.corrected(guesses)
    packages = [*imported, *guesses, *found.installs][:_MOST_PACKAGES]
    versions = stated_versions(around, packages) | stated_versions(text, packages)
    title = next((line.lstrip("# ") for line in text.split("\n") if line.strip()), "")
    draft = Draft({}, {}, list(found.todo), versions=versions, error=error, code=found.code)
    draft.missing = sorted(checked.missing.values())
    draft.todo += [f"The code imports {name}, which the report lacks." for name in draft.missing]
    builds = {names.library(name): name for name in (*imported, *versions) if name != "python"}
    for name in sorted(builds.values()):
        draft.requires.append(_requirement(draft, name, catalog if checks_versions else None))
    if signature is None:
        draft.todo.append(f"The report quotes no error. {_NO_SIGNATURE}")
    python = re.match(r"3\.(?:[6-9]|\d\d)\b", versions.get("python", [""])[0])
    if python:
        # Not in the header: there it would hold every other release to that Python too.
        draft.todo.append(f"The report used Python {python[0]}: try it with --python {python[0]}.")
    draft.files[_SCRIPT] = with_header(found.code or _BLANK, draft.requires, None)
    draft.settings = {
        "title": one_line(title, 200) or None,
        "steps": [_SCRIPT],
        "signature": signature,
    }
    return draft


def _imported_modules(code: str) -> set[str]:
    """A report's code may not parse, so its imports are found by their look."""
    modules = set(re.findall(r"(?m)^[ \t]*from +([A-Za-z][\w.]*) +import", code))
    for module, listed in re.findall(r"(?m)^[ \t]*from +([\w.]+) +import +\(?([\w, ]+)", code):
        modules |= {f"{module}.{item.split()[0]}" for item in listed.split(",") if item.strip()}
    for listed in re.findall(r"(?m)^[ \t]*import +([\w., ]+)", code):
        modules |= {item.split()[0] for item in listed.split(",") if item.strip()}
    return {
        module
        for module in modules
        if re.fullmatch(r"[A-Za-z](?:[\w.]*[A-Za-z0-9])?", module, re.ASCII)
    }


def _requirement(draft: Draft, name: str, catalog: Catalog | None) -> str:
    stated: list[str] = []
    for package, versions in draft.versions.items():
        if names.library(package) == names.library(name):
            stated += [version for version in versions if version not in stated]
    if not stated:
        draft.todo.append(f"The report gives no version of {name}. Pin it, if it matters.")
        return name
    version = version_in_error(draft.error, name) or stated[0]
    if len(stated) > 1:
        draft.todo.append(
            f"The versions of {name} disagree: {', '.join(stated)}. {version} was taken."
        )
    if Version(version).is_devrelease:
        draft.todo.append(f"The report used a nightly build, {name} {version}. Pin a release.")
        return name
    if catalog is None:
        return f"{name}=={version}"
    try:
        project = catalog.project(name) or {}
    except LabError:
        draft.todo.append(f"The index did not answer. Check that {name} {version} is a release.")
        return f"{name}=={version}"
    release = names.match_version(version, list(project))
    if release is None or not project[release].wheels:
        with_wheels = [published.version for published in project.values() if published.wheels]
        near = names.suggest_version(version, with_wheels)
        draft.todo.append(f"The index has no Linux wheel of {name} {version}.{near}")
    return f"{name}=={release or version}"


def _as_toml(settings: dict[str, object]) -> str:
    """With the signature in single quotes where it can be, since there a backslash is plain."""
    text = tomli_w.dumps(settings)
    signature = settings.get("signature")
    if isinstance(signature, str) and "'" not in signature and signature.isprintable():
        quoted = json.dumps(signature, ensure_ascii=False)
        return text.replace(f"signature = {quoted}", f"signature = '{signature}'", 1)
    return text
