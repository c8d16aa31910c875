"""Image files: one pinned image, or a family that sweeps one package or two."""

from __future__ import annotations

from pathlib import Path

from fixedin import names
from fixedin.lab.conda_specs import checked_specs
from fixedin.lab.one_step import swept_twice
from fixedin.lab.tables import Table, plain_name
from fixedin.model import Image, Sweep
from fixedin.text import shown, suggestion

_KEYS = (
    "packages",
    "sweep",
    "python",
    "base",
    "index",
    "gpu",
    "cases",
    "optional",
    "on_demand",
    "conda",
)
_EVERY = ("minor", "release")


def load_image(path: Path) -> Image:
    table = Table.load(path)
    table.allow(_KEYS)
    requires = table.requirements("packages")
    names.one_build_each(requires, table.where("packages"))
    sweeps = _sweeps(table)
    if not sweeps and not requires:
        raise table.bad("packages", 'missing. Add e.g. packages = ["numpy==1.26.4"], or a sweep.')
    if isinstance(table.values.get("python"), float):
        raise table.bad("python", 'put the version in quotes, as in python = "3.10".')
    python = table.get("python", str)
    index = table.get("index", str)
    if index is not None and not index.startswith(("http://", "https://", "file://")):
        raise table.bad("index", "must be the URL of a package index.")
    return Image(
        name=plain_name(path.stem, shown(path)),
        source=path,
        requires=tuple(sorted(set(requires))),
        python=None if python is None else names.python_specifier(python, table.where("python")),
        base=table.get("base", str),
        index=index,
        gpu=bool(table.get("gpu", bool)),
        cases=tuple(table.strings("cases") or ["*"]),
        sweeps=sweeps,
        optional=bool(table.get("optional", bool)),
        on_demand=_on_demand(table, requires),
        conda=checked_specs(table.strings("conda") or [], table.where("conda")),
    )


def _on_demand(table: Table, requires: list[str]) -> tuple[str, ...]:
    listed = sorted(set(map(names.name_of, requires)))
    packages = _bare_names(table, "on_demand")
    for package in packages:
        if package not in listed:
            advice = suggestion(package, listed) or " Add it there."
            raise table.bad("on_demand", f"'{package}' is not under `packages`.{advice}")
    return packages


def _sweeps(table: Table) -> tuple[Sweep, ...]:
    if "sweep" not in table.values:
        return ()
    entries = table.values["sweep"]
    if not isinstance(entries, list):
        sweeps = [_sweep(table.table("sweep"))]
    elif len(entries) in (1, 2) and all(isinstance(entry, dict) for entry in entries):
        sweeps = [
            _sweep(Table(entry, table.path, f"sweep[{number}]."))
            for number, entry in enumerate(entries, 1)
        ]
    else:
        example = 'sweep = [{ package = "onnx" }, { package = "onnxruntime" }]'
        raise table.bad("sweep", f"a list must hold one table or two, as in {example}")
    if repeated := swept_twice(sweeps):
        raise table.bad("sweep", f"names {repeated} twice. Keep one, or give each its `step`.")
    return tuple(sweeps)


def _sweep(table: Table) -> Sweep:
    table.allow(("package", "versions", "every", "with", "optional", "step"))
    every = table.get("every", str) or "minor"
    if every not in _EVERY:
        raise table.bad("every", f"must be 'minor' or 'release'.{suggestion(every, _EVERY)}")
    package = names.requirement(table.need("package", '"numpy"'), table.where("package"))
    if package != names.name_of(package):
        raise table.bad("package", "must be a bare name. Put the range in 'versions'.")
    optional = table.values.get("optional")
    if isinstance(optional, bool):
        raise table.bad(
            "optional", "here it is a range, such as '>=2'. Put optional = true outside the sweep."
        )
    return Sweep(
        package=package,
        versions=_ranges(table, "versions"),
        every=every,
        along=_bare_names(table, "with"),
        optional=None if optional is None else _ranges(table, "optional"),
        step=table.get("step", str),
    )


def _ranges(table: Table, key: str) -> str:
    if isinstance(table.values.get(key), list):
        texts = table.strings(key) or []
        if not texts:
            raise table.bad(key, 'is empty. List ranges, as in ["==2.2.*", ">=2.6"].')
    else:
        texts = [table.get(key, str) or ""]
    return " or ".join(names.specifier(text, table.where(key)) for text in texts)


def _bare_names(table: Table, key: str) -> tuple[str, ...]:
    packages = table.requirements(key)
    for package in packages:
        if package != names.name_of(package):
            raise table.bad(key, f"must be bare names. Write '{names.name_of(package)}'.")
    return tuple(packages)
