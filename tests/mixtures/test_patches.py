"""A patch, once a real tool has applied it, gives the mixture's bytes."""

import random
import subprocess

import pytest

from fixedin.mixtures.mixture import Mixture
from fixedin.mixtures.patches import FileChange, as_text, diff_of, patch_of
from fixedin.mixtures.trees import Tree

NAMES = [
    *("pkg/plain.py", "pkg/a b.txt", 'pkg/say "hi".txt', "pkg/it's.json", "pkg/café.py"),
    *("pkg/back\\slash", "pkg/new folder/数据.bin", "pkg/tab\there", "pkg/ends in a space "),
]
PIECES = [
    *(b"x = 1", b"caf\xe9", "café".encode(), b"\0\xff\x01", b"\n", b"\n", b"\r\n", b"\r", b"\f"),
    *(b"-- a/x\n", b"++ b/x\n", b"@@ -1 +1 @@\n", b"\\ No newline", b" \t", b"\xef\xbb\xbf"),
]


def content(chance, like=None):
    if like and chance.random() < 0.5:
        cut = chance.randrange(len(like) + 1)
        return like[:cut] + chance.choice(PIECES) + like[cut + chance.randrange(3) :]
    return chance.choice([None, b"", *[b"".join(chance.choices(PIECES, k=n)) for n in (1, 5, 40)]])


def existing(files):
    return {name: data for name, data in files.items() if data is not None}


@pytest.mark.parametrize("tool", [["patch", "-p1", "--batch"], ["git", "apply"]], ids=" ".join)
def test_any_files_are_restored_byte_for_byte(tmp_path, tool):
    for seed in range(300):
        chance = random.Random(seed)
        before = {name: content(chance) for name in chance.sample(NAMES, chance.randint(1, 4))}
        after = existing({name: content(chance, data) for name, data in before.items()})
        copied = {name: name if name in after else None for name in before}
        before = existing(before)
        changes = Mixture(Tree(before, before.get), Tree(after, after.get), {}, copied).changes()
        site = tmp_path / str(seed)
        site.mkdir()
        for name, data in before.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_bytes(data)
        if changes:
            subprocess.run(tool, cwd=site, input=patch_of(changes), check=True)
        files = filter(lambda path: path.is_file(), site.rglob("*"))
        assert {str(path.relative_to(site)): path.read_bytes() for path in files} == after, seed
        (diff_of(changes) + as_text(patch_of(changes))).encode()  # JSON can hold both


def test_a_diff_shows_a_source_in_its_own_encoding_and_only_names_data():
    source = FileChange("é.py", b"# coding: latin-1\n", b"# coding: latin-1\nx = 'caf\xe9'\n")
    assert "+++ b/é.py\n" in diff_of([source]) and "+x = 'café'\n" in diff_of([source])
    assert diff_of([FileChange("x", b"\0", b"\1")]) == "Binary files a/x and b/x differ\n"
