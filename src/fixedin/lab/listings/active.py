"""The virtual or conda environment that the user has activated, read from its files."""

from __future__ import annotations

import os
import re
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement

from fixedin import names
from fixedin.lab.listings.listing import Listing


def active_environment() -> Listing | None:
    folder = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    # conda links lib/python3.1 to the real folder.
    sites = {
        site.resolve() for site in Path(folder or os.devnull).glob("lib/python3*/site-packages")
    }
    if not folder or len(sites) != 1:
        return None
    (site,) = sites
    listing = Listing(Path(folder), "environment", "the active environment")
    listing.add("python", f"=={_python_of(Path(folder), site)}")
    for found in distributions(path=[str(site)]):
        fields = found.metadata.json
        name = str(fields.get("name", ""))
        if re.search(r'"(?:dir|vcs)_info"', found.read_text("direct_url.json") or ""):
            listing.drop_located(name)
        else:
            listing.add_version(name, str(fields.get("version", "")))
            listing.requirements[names.canonical(name)] = _requirements_of(found)
    return listing


def installed_requirements(site: Path) -> dict[str, list[str]]:
    """Says what each package in a site-packages folder requires."""
    installed = distributions(path=[str(site)])
    return {names.canonical(found.name or ""): _requirements_of(found) for found in installed}


def _requirements_of(found: Distribution) -> list[str]:
    return list(filter(_is_valid, found.requires or ()))


def _is_valid(text: str) -> bool:
    try:
        names.parse(text)
    except InvalidRequirement:
        return False
    return True


def _python_of(folder: Path, site: Path) -> str:
    settings = folder / "pyvenv.cfg"
    text = settings.read_text(errors="replace") if settings.is_file() else ""
    records = " ".join(path.name for path in folder.glob("conda-meta/python-3*.json"))
    exact = re.search(r"(?m)(?:^version(?:_info)? *= *|^python-)(3\.\d+\.\d+)", text or records)
    return exact[1] if exact else site.parent.name.removeprefix("python")
