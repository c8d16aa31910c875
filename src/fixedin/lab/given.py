"""What the command line gives to the steps: files, folders, models and variables."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fixedin.errors import BadInput
from fixedin.lab.assets import file_asset, is_own_output, text_asset
from fixedin.lab.tables import inner_path
from fixedin.model import Asset, Step
from fixedin.text import shown

MAX_FOLDER_FILES = 10_000
_MODELS = ".huggingface"  # beside the script, where a step cannot write
_LABS_OWN = re.compile(r"PATH|HOME|PYTHONHOME|FIXEDIN_\w*")


def given_files(files: Mapping[str, str | Path]) -> tuple[Asset, ...]:
    assets = []
    for name, path in files.items():
        if Path(path).is_dir():
            assets += _folder_assets(Path(path), inner_path(name, "--file"))
        else:
            assets.append(file_asset(Path(path), inner_path(name, "--file")))
    return tuple(assets)


def model_files(
    repository: str, revision: str, snapshot: Path, is_wanted: Callable[[str], bool]
) -> list[Asset]:
    """Laid out as the Hub's cache, so that a script finds the model by its usual name."""
    top = f"{_MODELS}/models--{repository.replace('/', '--')}"
    branches = dict.fromkeys(["main", revision])
    refs = [text_asset(f"{top}/refs/{branch}", snapshot.name, snapshot) for branch in branches]
    files = _folder_assets(snapshot, f"{top}/snapshots/{snapshot.name}", is_wanted)
    return [*refs, *files]


def under_short_names(models: Sequence[Asset], step: Step) -> list[Asset]:
    """The Hub takes distilgpt2 for distilbert/distilgpt2, and an offline cache does not."""
    code = b"".join(asset.content or b"" for asset in step.files if asset.name == step.runs)
    assets = []
    for asset in models:
        parts = re.fullmatch(rf"({_MODELS}/models--)[^/]+?--([^/]+)(/.*)", asset.name)
        if parts and (
            step.is_command or re.search(rb"['\"]%b['\"]" % re.escape(parts[2]).encode(), code)
        ):
            assets.append(replace(asset, name="".join(parts.groups())))
    return assets


def has_models(step: Step) -> bool:
    return any(asset.name.startswith(f"{_MODELS}/") for asset in step.files)


def hub_variables(step: Step) -> list[tuple[str, str]]:
    if not has_models(step):
        return []
    caches = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")
    switches = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
    return [*((name, f"/case/{_MODELS}") for name in caches), *((name, "1") for name in switches)]


def given_variables(texts: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """No error repeats a value."""
    variables = {}
    for text in texts:
        name, has_value, value = text.partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            raise BadInput("--env: is not NAME or NAME=VALUE. Write e.g. --env DEBUG=1.")
        if _LABS_OWN.fullmatch(name):
            raise BadInput(f"--env: the container needs its own {name}. Leave it out.")
        if not has_value and name not in os.environ:
            raise BadInput(f"--env: {name} is not set here. Export it, or write {name}=VALUE.")
        variables[name] = value if has_value else os.environ[name]
    return tuple(sorted(variables.items()))


def _folder_assets(
    folder: Path, name: str, is_wanted: Callable[[str], bool] = lambda _: True
) -> list[Asset]:
    paths = []
    for path in _files_in(folder):
        if is_wanted(str(path.relative_to(folder))):
            paths.append(path)
        if len(paths) > MAX_FOLDER_FILES:
            raise BadInput(
                f"{shown(folder)}: has more than {MAX_FOLDER_FILES:,} files. Give a part of it."
            )
    if not paths:
        raise BadInput(f"{shown(folder)}: has no files. Check the path.")
    return [file_asset(path, f"{name}/{path.relative_to(folder)}") for path in sorted(paths)]


def _files_in(folder: Path) -> Iterator[Path]:
    """A link to a file counts, since model caches are made of them."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        for path in (Path(parent, name) for name in files):
            if path.is_file() and not is_own_output(path):
                yield path
