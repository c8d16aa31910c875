from dataclasses import dataclass

import pytest

from fixedin.results.layout import Layout


@dataclass(frozen=True)
class Parcel:
    name: str
    tags: tuple[str, ...] = ()
    weight: int = 0
    private: str = ""


LAYOUT = Layout(Parcel, "weight name tags?")


def test_only_the_named_fields_are_written_and_in_that_order():
    written = LAYOUT.write(Parcel("a", ("b",), 1, private="c"))
    assert list(written.items()) == [("weight", 1), ("name", "a"), ("tags", ["b"])]


def test_only_the_named_keys_are_read():
    values = {"weight": 1, "name": "a", "tags": ["b"], "private": "c"}
    assert LAYOUT.read(values) == Parcel("a", ("b",), 1)


def test_only_a_marked_key_may_be_absent():
    assert LAYOUT.read({"weight": 1, "name": "a"}) == Parcel("a", (), 1)
    with pytest.raises(KeyError, match="weight"):
        LAYOUT.read({"name": "a"})
