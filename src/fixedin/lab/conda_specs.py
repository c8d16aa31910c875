"""conda's specifications, such as ffmpeg=6, read by py-rattler."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from fixedin.errors import BadInput
from fixedin.monitor import LATE_IMPORT
from fixedin.text import one_line

_CHANNEL = "conda-forge"


@dataclass(frozen=True)
class CondaSpec:
    name: str
    version: str  # as conda writes it; empty for any
    build: str
    channel: str

    @property
    def without_build(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def specifier(self) -> str | None:
        """The versions as pip writes them, if it can. conda's `=1.26.4` is taken for a pin."""
        version = re.sub(r"^(\d+\.\d+\.\d[\d.]*)\.\*$", r"\1", self.version)
        clauses = [
            part if part[0] in "<>=!~" else f"=={part}" for part in version.split(",") if part
        ]
        try:
            return "" if version == "*" else str(SpecifierSet(",".join(clauses)))
        except InvalidSpecifier:
            return None


def parse_spec(text: str) -> CondaSpec:
    """Raises ValueError if it is none."""
    with LATE_IMPORT:
        import rattler

    try:
        spec = rattler.MatchSpec(text)
    except Exception as error:  # rattler has a class for each mistake, and no common base
        raise ValueError(one_line(str(error), 100)) from None
    name = str(spec.name.normalized) if spec.name else ""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("it names no package")
    if " " in str(spec.build or ""):
        raise ValueError("it has too many words")
    channel = (spec.channel.name or spec.channel.base_url) if spec.channel else ""
    return CondaSpec(name, str(spec.version or ""), str(spec.build or ""), channel)


def checked_specs(texts: Iterable[str], where: str) -> tuple[str, ...]:
    """Returns them in one spelling and order, so that equal requests get one lock."""
    specs = []
    for text in texts:
        try:
            spec = parse_spec(text)
        except ValueError as problem:
            raise BadInput(
                f"{where}: '{one_line(text, 80)}' is not a conda package ({problem}). "
                "Write e.g. ffmpeg=6."
            ) from None
        if spec.channel not in ("", _CHANNEL):
            raise BadInput(f"{where}: {spec.name} must come from {_CHANNEL}. Name no channel.")
        if spec.name == "python":
            raise BadInput(f"{where}: is not for Python itself. Use --python, or `python`.")
        specs.append(
            f"{spec.name} {spec.version or '*'} {spec.build}" if spec.build else spec.without_build
        )
    return merged_specs(specs)


def merged_specs(specs: Iterable[str]) -> tuple[str, ...]:
    """Of two checked ones for one package, the later one stays."""
    return tuple(sorted({spec.partition(" ")[0]: spec for spec in specs}.values()))
