"""What `inspect` says of a model."""

from __future__ import annotations

from typing import Any

from fixedin.reports.terminal import wrapped
from fixedin.text import one_line, some_of

_MOST_LISTED = 12


def model_text_lines(model: dict[str, Any]) -> list[str]:
    opsets = ", ".join(f"{domain} {version}" for domain, version in model["opsets"].items())
    operators = ", ".join(f"{name} {count}" for name, count in model["operators"].items())
    lines = [f"  Opset: {opsets}; IR version {model['ir_version']}"]
    if model["producer"]:
        lines.append(f"  Made by: {model['producer']}")
    lines.append(f"  Operators: {operators}")
    if model["external_data"]:
        lines.append(f"  External data: {some_of(list(model['external_data']), _MOST_LISTED)}")
    lines.append(f"  Outputs: {some_of(model['outputs'], _MOST_LISTED)}")
    if model["random"]:
        lines.append(f"  Not compared: what depends on {some_of(model['random'])}")
    lines.append("  Inputs:" if model["inputs"] else "  Inputs: none")
    for made in model["inputs"]:
        shape = "x".join(map(str, made["shape"])) or "scalar"
        lines.append(f"    {made['name']}: {made['type']}, {shape}; {made['values']}")
    reasons = dict.fromkeys(reason for made in model["inputs"] for reason in made["sizes"])
    if reasons:
        lines += ["  Open sizes, which --shape sets:", *(f"    {reason}" for reason in reasons)]
    return [wrapped(_on_one_line(line), " " * 6) for line in lines]


def _on_one_line(line: str) -> str:
    """A model's names may hold anything."""
    indent = len(line) - len(line.lstrip(" "))
    return " " * indent + one_line(line, 4000)
