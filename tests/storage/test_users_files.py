from pathlib import Path

import pytest

from fixedin.errors import FixedinError
from fixedin.storage.users_files import replace_all


@pytest.fixture
def old(tmp_path):
    contents = {tmp_path / "a.txt": b"a", tmp_path / "b.txt": b"b"}
    for path, data in contents.items():
        path.write_bytes(data)
    return contents


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_a_file_that_was_edited_meanwhile_stops_all(tmp_path, old):
    (tmp_path / "b.txt").write_bytes(b"edited")
    with pytest.raises(FixedinError, match=r"b\.txt changed while fixedin ran"):
        replace_all(dict.fromkeys(old, b"new"), old)
    assert contents_of(tmp_path) == old | {tmp_path / "b.txt": b"edited"}


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failure_midway_puts_every_file_back(tmp_path, old, monkeypatch, error):
    replace = Path.replace

    def fail_on_b(draft, target):
        if target.name == "b.txt":
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", fail_on_b)
    with pytest.raises((FixedinError, KeyboardInterrupt)):
        replace_all(dict.fromkeys([tmp_path / "new.txt", *old], b"new"), old)
    assert contents_of(tmp_path) == old
