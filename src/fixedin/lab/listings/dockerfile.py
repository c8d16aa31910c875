"""A Dockerfile: the Python of its base, and what its RUN lines install."""

from __future__ import annotations

import io
import json
import re
import shlex
from string import Template

from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.pip_commands import read_installs


class Dockerfile:
    kind = "dockerfile"

    def recognises(self, text: str) -> bool:
        lines = (line.strip() for line in text.split("\n"))
        first = next((line for line in lines if line and not line.startswith("#")), "")
        return bool(re.match(r"(?i)(?:FROM|ARG) +\S", first)) and " import " not in first

    def read(self, text: str, listing: Listing) -> None:
        from dockerfile_parse import DockerfileParser

        variables: dict[str, str] = {}
        for instruction in DockerfileParser(fileobj=io.BytesIO(_without_heredocs(text))).structure:
            kind = instruction["instruction"]
            value = _expanded(instruction["value"], variables)
            if kind in ("ARG", "ENV"):
                variables |= _assignments(value)
            elif kind == "FROM":
                _read_base(value, listing)
            elif kind == "RUN":
                is_list = value.startswith('["')
                read_installs(shlex.join(json.loads(value)) if is_list else value, listing)


def _without_heredocs(text: str) -> bytes:
    """The parser does not know `RUN <<EOF`, so each line of one becomes a RUN."""
    lines = []
    end = None
    for line in text.split("\n"):
        if end is None:
            start = re.match(r"(?i)\s*RUN\b[^<]*<<-?['\"]?(\w+)", line)
            end = start[1] if start else None
            lines.append(line)
        elif line.strip() == end:
            end = None
        else:
            lines.append(line if lines[-1].endswith("\\") else f"RUN {line}")
    return "\n".join(lines).encode()


def _expanded(text: str, variables: dict[str, str]) -> str:
    with_default = r"\$\{(\w+):?-([^}$]*)\}"
    text = re.sub(with_default, lambda match: variables.get(match[1], match[2]), text)
    return Template(text).safe_substitute(variables)


def _assignments(value: str) -> dict[str, str]:
    pairs = re.findall(r"""(?<!\S)(\w+)=["']?([^\s"']*)""", value)
    words = value.split()
    return dict(pairs) or ({words[0]: words[1].strip("\"'")} if len(words) == 2 else {})


def _read_base(value: str, listing: Listing) -> None:
    if python := re.search(r"(?:python:|\bpy(?:thon)?-?)(3\.\d+(?:\.\d+)?)", value):
        listing.python = python[1]
    if torch := re.search(r"pytorch/pytorch:(\d+\.\d+\.\d+)", value):
        listing.add_version("torch", torch[1])
    if tensorflow := re.search(r"tensorflow/tensorflow:(\d+\.\d+\.\d+)", value):
        listing.add_version("tensorflow", tensorflow[1])
