"""Files in which tox and Pipenv list what a project's tests need."""

from __future__ import annotations

import configparser
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.requirements import Lines

_FOR_SOME_ENVIRONMENTS = re.compile(r"[\w!{},.\s-]+:\s")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_MOST_REFERENCES = 5  # within one another


class ToxIni:
    """Only what all of its environments get. tox itself would run the project's plugins."""

    kind = "tox"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^\[testenv\]", text))

    def read(self, text: str, listing: Listing) -> None:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(text)
        except configparser.Error as error:
            raise ValueError(str(error)) from None
        _add_lines(listing, list(_values(parser, "testenv", "deps", _MOST_REFERENCES)))
        for key, names in (("extras", listing.extras), ("dependency_groups", listing.groups)):
            for line in _values(parser, "testenv", key, _MOST_REFERENCES):
                names += re.findall(r"[\w.-]+", line) if "{" not in line else []


class ToxToml:
    kind = "tox"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^(?:\[(?:tool\.tox\.)?env_run_base\]|env_run_base\.)", text))

    def read(self, text: str, listing: Listing) -> None:
        settings = tomllib.loads(text)
        base = settings.get("tool", {}).get("tox", settings)["env_run_base"]

        def strings(key: str) -> list[str]:
            return [value for value in base.get(key, []) if isinstance(value, str)]

        _add_lines(listing, strings("deps"))
        listing.extras += strings("extras")
        listing.groups += strings("dependency_groups")


class Pipfile:
    kind = "pipfile"

    def recognises(self, text: str) -> bool:
        return bool(re.search(r"(?m)^\[(?:dev-)?packages\]", text))

    def read(self, text: str, listing: Listing) -> None:
        settings = tomllib.loads(text)
        listing.add("python", f"=={settings.get('requires', {}).get('python_version')}")
        for source in settings.get("source", []):
            if source.get("name") != "pypi":
                Lines(listing).line(f"--extra-index-url {source['url']}")
        for table in ("packages", "dev-packages"):
            for name, wanted in settings.get(table, {}).items():
                details = wanted if isinstance(wanted, dict) else {"version": wanted}
                Lines(listing).line(_pipfile_line(name, details))


def _values(parser: configparser.ConfigParser, section: str, key: str, depth: int) -> Iterator[str]:
    for raw in parser.get(section, key, fallback="").replace("\\\n", " ").split("\n"):
        line = raw.partition(" #")[0].strip()
        if reference := _REFERENCE.fullmatch(line):
            yield from _values(parser, reference[1], reference[2], depth - 1) if depth else ()
        elif line and not _FOR_SOME_ENVIRONMENTS.match(line):
            yield line


def _add_lines(listing: Listing, lines: list[str]) -> None:
    text = re.sub(r"\{tox_?(?:ini_?dir|root)\}", ".", "\n".join(lines)).replace("{/}", "/")
    Lines(listing).read(text, listing.path)


def _pipfile_line(name: str, details: dict[str, Any]) -> str:
    extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
    if "git" in details:
        url = details["git"].removeprefix("git+")
        return f"{name}{extras} @ git+{url}@{details.get('ref', 'HEAD')}"
    if place := details.get("path") or details.get("file"):
        return f"-e {place}{extras}"
    version = details.get("version", "*")
    markers = [details["markers"]] if "markers" in details else []
    markers += [f"sys_platform {details['sys_platform']}"] if "sys_platform" in details else []
    text = name + extras + ("" if version == "*" else version)
    return f"{text}; {' and '.join(markers)}" if markers else text
