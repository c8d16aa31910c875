"""Poetry's own ways of writing versions and dependencies, as standard ones."""

from __future__ import annotations

import re


def poetry_range(text: str) -> str:
    """Of alternatives such as `^1 || ^2`, a standard range can hold only the last."""
    last = text.rpartition("|")[2]
    clauses = re.findall(r"(\^|~=?|[<>!=]=?|)\s*(\d[\w.*+!]*)", last)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def poetry_requirements(name: str, wanted: object) -> list[str]:
    if isinstance(wanted, list):
        return [text for option in wanted for text in poetry_requirements(name, option)]
    if not isinstance(wanted, dict):
        return [name + poetry_range(str(wanted))]
    if wanted.get("optional"):
        return []
    if place := wanted.get("git") or wanted.get("path") or wanted.get("url"):
        return [f"{name} @ {place if '://' in place else f'file:{place}'}"]
    extras = f"[{','.join(wanted['extras'])}]" if wanted.get("extras") else ""
    markers = [f"({wanted['markers']})"] if "markers" in wanted else []
    for operator, version in re.findall(
        r"([<>=!~]+)([^,]+)", poetry_range(wanted.get("python", ""))
    ):
        variable = "python_full_version" if version.count(".") > 1 else "python_version"
        markers.append(f'{variable} {operator} "{version}"')
    if "platform" in wanted:
        markers.append(f'sys_platform == "{wanted["platform"]}"')
    text = name + extras + poetry_range(wanted.get("version", "*"))
    return [f"{text}; {' and '.join(markers)}" if markers else text]


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return ("==" if operator in ("", "=") else operator) + version
    parts = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
    if operator == "~":
        kept = min(len(parts), 2)
    else:  # up to the first part that is not zero
        kept = next((place for place, part in enumerate(parts, 1) if part), len(parts))
    upper = [*parts[: kept - 1], parts[kept - 1] + 1]
    return f">={version.removesuffix('.*')},<{'.'.join(map(str, upper))}"
