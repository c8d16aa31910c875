import zipfile

import pytest
from support.projects import archive_of, commit, git, write_files

from fixedin.errors import BadInput, Unavailable
from fixedin.storage import archives
from fixedin.storage.project_files import project_files


def unpack(tmp_path, content):
    (tmp_path / "archive").write_bytes(content)
    target = tmp_path / "deep/target"
    target.mkdir(parents=True)
    archives.unpack(tmp_path / "archive", target, "the archive")
    return target


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ({"../../escaped": "x"}, {}),
        ({"/escaped": "x"}, {}),
        ({"setup.py": ""}, {"pyproject.toml": "/etc/hostname"}),
        ({"setup.py": ""}, {"up": "..", "up/escaped": "setup.py"}),
        ({"setup.py": ""}, {"early": "late/..", "late": "."}),
        ({"up/escaped": "x"}, {"up": ".."}),
    ],
)
def test_nothing_leads_out_of_the_folder(tmp_path, files, links):
    with pytest.raises(Unavailable, match=r"leads outside|not a valid archive"):
        unpack(tmp_path, archive_of(files, links=links))
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["target"]


def test_a_zip_and_an_inner_link_unpack(tmp_path):
    with zipfile.ZipFile(tmp_path / "source.zip", "w") as archive:
        archive.writestr("top/a/b.py", "b")
    assert (unpack(tmp_path, (tmp_path / "source.zip").read_bytes()) / "a/b.py").read_text() == "b"
    (tmp_path / "tar").mkdir()
    linked = archive_of({"a/b.py": "b"}, links={"c.py": "a/b.py"})
    assert (unpack(tmp_path / "tar", linked) / "c.py").read_text() == "b"


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    with pytest.raises(Unavailable, match="unpacks to more than"):
        unpack(tmp_path, archive_of({"a": "x" * 11}))


def test_a_project_past_the_stated_size_is_refused(plain_lab):
    plain_lab.write("pyproject.toml", "")
    with (plain_lab.root / "weights.bin").open("wb") as file:
        file.truncate(archives.MAX_BYTES + 1)
    error = plain_lab("run", "--", "pytest", status=2).err
    assert "50,000 files or 1 GiB" in error and "weights.bin" in error and ".gitignore" in error


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fixedin.storage.project_files.MAX_FILES", 2)
    write_files(tmp_path, dict.fromkeys("abc", ""))
    with pytest.raises(BadInput, match="at least 3 files"):
        project_files(tmp_path, tmp_path / "cache")


@pytest.mark.parametrize("in_git", [True, False])
def test_a_project_is_what_git_would_keep(tmp_path, in_git):
    root = tmp_path / "project"
    kept = {".gitignore": ".env\ndata/\n", "pkg/naïve name.py": "", "tests/test_a.py": ""}
    if in_git:
        commit(root, kept | {"gone.py": ""})
        (root / "gone.py").unlink()
        git(root, "config", "core.fsmonitor", f"touch {tmp_path}/ran #")
    others = {".env": "", "data/big": "", "env/pyvenv.cfg": "", "env/lib/x.py": "", "cache/a": ""}
    write_files(root, kept | others | {"new.py": "", "pkg/__pycache__/a.pyc": ""})
    (root / "outside").symlink_to(tmp_path)
    files, notes = project_files(root, root / "cache")
    assert {str(path.relative_to(root)) for path in files} == {*kept, "new.py"}
    assert notes == ["These link out of the project, and were not copied: outside"]
    assert not (tmp_path / "ran").exists()
