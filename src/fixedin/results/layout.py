"""Which fields of a dataclass are stored as JSON, declared once for writing and for reading."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Generic, TypeVar, get_origin, get_type_hints

T = TypeVar("T")

Json = dict[str, Any]


class Layout(Generic[T]):
    """The keys of one JSON object, in order. A field that is not named here is never stored.

    A key that ends with "?" may be absent from a file, and its field then keeps its default.
    One that ends with "??" is also not written while it is None.
    `lists` gives the layout of the items, for each key that holds a list of objects.
    """

    def __init__(self, kind: type[T], keys: str, **lists: Layout[Any]) -> None:
        self._kind = kind
        self._keys = [key.rstrip("?") for key in keys.split()]
        self._required = {key for key in keys.split() if not key.endswith("?")}
        self._rare = {key.rstrip("?") for key in keys.split() if key.endswith("??")}
        self._lists = lists

    def write(self, item: T, **given: object) -> Json:
        """Each key has the value that is `given` for it, or else the field of that name."""
        values: Json = {}
        for key in self._keys:
            if key in given:
                values[key] = given[key]
            elif key in self._lists:
                values[key] = list(map(self._lists[key].write, getattr(item, key)))
            elif key not in self._rare or getattr(item, key) is not None:
                values[key] = _with_lists(getattr(item, key))
        return values

    def read(self, values: Json, **given: object) -> T:
        """Each field has the value that is `given` for it, or else the key of that name."""
        fields = dict(given)
        for key in self._keys:
            is_wanted = key in self._types and key not in given
            if is_wanted and (key in self._required or key in values):
                fields[key] = self._field(key, values[key])
        return self._kind(**fields)

    def _field(self, key: str, value: Any) -> object:
        if key in self._lists:
            return tuple(map(self._lists[key].read, value))
        return tuple(value) if get_origin(self._types[key]) is tuple else value

    @cached_property
    def _types(self) -> dict[str, Any]:
        return get_type_hints(self._kind)


def _with_lists(value: object) -> object:
    """Turns tuples into lists, so that a document equals what is read back from its file."""
    if isinstance(value, tuple):
        return list(map(_with_lists, value))
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return value
