"""Each reader, through `inspect`, on files as their tools write them."""

import pytest
from support.listings import FILES, PACKAGES

import fixedin


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", FILES)
def test_every_format_is_known_by_its_content(tmp_path, kind, encoding):
    for name, text in (("saved", FILES[kind]), ("more.txt", "python-dateutil==2.8.2\n")):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    found = fixedin.inspect(tmp_path / "saved")
    assert (found["kind"], found["packages"], found["python"]) == (kind, PACKAGES, "3.11")


def test_a_large_lock_with_a_version_for_each_python(plain_lab):
    entry = '[[package]]\nname = "numpy"\nversion = "{}"\nsource = {{ registry = "x" }}\n'
    entry += "resolution-markers = [\"python_full_version {} '3.10'\"]\n"
    padding = f"# {'x' * 100}\n" * 20_000
    plain_lab.write("uv.lock", padding + entry.format("2.0.2", "<") + entry.format("2.2.0", ">="))
    assert plain_lab.json("inspect", "uv.lock", "--python", "3.9")["packages"] == {"numpy": "2.0.2"}
    done = plain_lab("inspect", "uv.lock")
    assert "numpy (not pinned)" in done.out and "depends on --python" in done.out
    assert not plain_lab.cache.exists()


@pytest.mark.parametrize(
    "text",
    [
        FILES["uv-lock"] + "<<<<<<< HEAD\n",
        FILES["pipfile-lock"][:-20],
        FILES["pixi-lock"] + "\t- [",
        '[[package]]\nname = 3\nversion = "1"',
    ],
)
def test_a_damaged_lock_is_refused(tmp_path, text):
    (tmp_path / "lock").write_text(text)
    with pytest.raises(fixedin.BadInput, match=r"lock: looks like a .* but is damaged"):
        fixedin.inspect(tmp_path / "lock")
