"""TOML tables, read with errors that say what is wrong, where, and how to fix it."""

from __future__ import annotations

import re
import reprlib
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from fixedin import names
from fixedin.errors import BadInput
from fixedin.text import read_text, shown, suggestion

T = TypeVar("T")

_KINDS = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    path: Path
    prefix: str = ""

    @classmethod
    def load(cls, path: Path) -> Table:
        return cls.parse(read_text(path), path)

    @classmethod
    def parse(cls, text: str, path: Path) -> Table:
        try:
            return cls(tomllib.loads(text), path)
        except tomllib.TOMLDecodeError as error:
            advice = "Fix that line."
            if "\\" in str(error) or "hex value" in str(error):
                advice = "Put a regular expression in 'single quotes', where \\ is plain."
            elif re.search("[\u2018\u2019\u201c\u201d]", text):
                advice = "Replace curly quotes with straight ones."
            elif "\xa0" in text:
                advice = "Replace its non-breaking spaces with plain ones."
            elif text.lstrip().startswith("```"):
                advice = "Remove the Markdown fence (```) around it."
            raise BadInput(f"{shown(path)}: not valid TOML: {error}. {advice}") from None
        except RecursionError:
            raise BadInput(f"{shown(path)}: its TOML is nested too deeply. Flatten it.") from None

    def where(self, key: str) -> str:
        return f"{shown(self.path)}: {self.prefix}{key}"

    def bad(self, key: str, problem: str) -> BadInput:
        return BadInput(f"{self.where(key)}: {problem}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                advice = suggestion(key, keys) or f" The keys are: {', '.join(sorted(keys))}."
                raise self.bad(key, f"unknown key.{advice}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.bad(key, f"must be {_KINDS[kind]}, not {_brief(value)}.")
        return value

    def need(self, key: str, example: str) -> str:
        value = self.get(key, str)
        if not value:
            raise self.bad(key, f"missing. Add e.g. {key} = {example}")
        return value

    def strings(self, key: str) -> list[str] | None:
        value = self.values.get(key)
        if isinstance(value, str):
            raise self.bad(key, f'must be a list. Write {key} = ["{value}"]')
        items: list[Any] | None = self.get(key, list)
        if items and not all(isinstance(item, str) for item in items):
            raise self.bad(key, "every item must be text in quotes.")
        return items

    def requirements(self, key: str) -> list[str]:
        """Returns each requirement in its normal spelling, and none if the key is absent."""
        return [names.requirement(text, self.where(key)) for text in self.strings(key) or []]

    def number(self, key: str, default: float, most: float, least: float = 0) -> float:
        value = self.values.get(key, default)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not is_number or not (value > 0 and least <= value <= most):
            span = f"from {least:g}" if least else "above 0"
            raise self.bad(key, f"must be a number {span}, up to {most:.0f}, not {_brief(value)}.")
        return float(value)

    def table(self, key: str) -> Table:
        return Table(self.get(key, dict) or {}, self.path, f"{self.prefix}{key}.")


def _brief(value: object) -> str:
    return reprlib.repr(value)  # bounded in length and depth


def plain_name(name: str, where: str) -> str:
    """A name that is safe as one part of a path."""
    if not re.fullmatch(r"\w[\w.+ -]{0,99}", name):
        raise BadInput(
            f"{where}: '{name}' cannot be a name. Use up to 100 letters, digits, '.', '-' and '_'."
        )
    return name


def inner_path(text: str, where: str) -> str:
    """A relative path that stays in its folder."""
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in text:
        raise BadInput(f"{where}: '{text}' leaves its folder. Use a path inside it, with no '..'.")
    return str(path)
