"""A repository's history: its tags, its commits, and what each one touched."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from packaging.version import InvalidVersion, Version

from fixedin.outside import git

_LOG = ("log", "--no-show-signature", "--no-notes", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Logged:
    sha: str
    parents: tuple[str, ...]
    date: str
    message: str
    files: tuple[str, ...]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def pull_request(self) -> int | None:
        """Not any number: "Fixes #1" names an issue."""
        found = re.search(r"\((?:#|GH-)(\d+)\)$", self.subject) or re.search(
            r"(?i)\b(?:pull[ -]request|PR|merge request)\b:? *(?:\S*/pull/|\S*[#!])(\d+)",
            self.message,
        )
        return int(found[1]) if found else None


def blob_of(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


class History:
    def __init__(self, folder: Path) -> None:
        top = git.ask(folder, "rev-parse", "--show-toplevel")  # a bare one has none
        self.folder = Path(top.rstrip("\n")) if top else folder
        self.files = lru_cache(maxsize=8)(self._files)

    @property
    def exists(self) -> bool:
        return git.ask(self.folder, "rev-parse", "--git-dir") is not None

    def commit(self, sha: str) -> git.Commit:
        found = git.commit_of(self.folder, sha)
        assert found
        return found

    def tagged(self, version: str) -> list[str]:
        """The commits of tags such as v1.2, rel_1_2 and name-1.2."""
        commits = []
        for tag in (git.ask(self.folder, "tag", "--list") or "").split():
            number = re.search(r"(?:^|[-_/v])(\d+(?:[._-]\d+)*[\w.]*)$", tag)
            try:
                is_it = number and Version(re.sub("[_-]", ".", number[1])) == Version(version)
            except InvalidVersion:
                continue
            if is_it and (commit := git.commit_of(self.folder, f"refs/tags/{tag}")):
                commits.append(commit.sha)
        return commits

    def file_at(self, sha: str, path: str) -> bytes | None:
        """Without listing the whole tree."""
        text = git.ask(self.folder, "cat-file", "blob", f"{sha}:{path}")
        return None if text is None else os.fsencode(text)

    def merge_base(self, one: str, other: str) -> str | None:
        return (git.ask(self.folder, "merge-base", one, other) or "").strip() or None

    def parents(self, since: str, until: str) -> dict[str, list[str]]:
        """Of each commit in the range, parents before children."""
        listing = git.ask(
            self.folder, "rev-list", "--parents", "--topo-order", "--reverse", f"{since}..{until}"
        )
        rows = map(str.split, (listing or "").splitlines())
        return {sha: parents for sha, *parents in rows}

    def about(self, sha: str) -> Logged:
        return self._log("-1", sha)[0]

    def changes(self, since: str, until: str, paths: Sequence[str]) -> list[Logged]:
        """Those that touched the paths, newest first, without merges."""
        options = ("--no-merges", "--full-history", "--topo-order", "--name-only", "--no-renames")
        return self._log(*options, f"{since}..{until}", "--", *paths)

    def former_names(self, since: str, until: str, path: str) -> list[str]:
        logged = self._log("--follow", "--name-status", f"{since}..{until}", "--", path)
        named = (
            name
            for commit in logged
            for name in commit.files
            if not re.fullmatch(r"[A-Z]\d*", name)
        )
        return list(dict.fromkeys([path, *named]))

    def _files(self, sha: str) -> dict[str, git.Entry]:
        entries = git.entries(git.Commit(self.folder, sha, ""))
        return {entry.name: entry for entry in entries if not entry.is_link}

    def _log(self, *arguments: str) -> list[Logged]:
        layout = "--format=%x01%H%x00%P%x00%cs%x00%B"
        logged = []
        for entry in (git.ask(self.folder, *_LOG, "-z", layout, *arguments) or "").split("\1")[1:]:
            fields = entry.split("\0")
            if len(fields) >= 4:  # else a message had the separator in it
                sha, parents, date, message, *files = fields
                names = tuple(name.strip("\n") for name in files if name.strip("\n"))
                logged.append(Logged(sha, tuple(parents.split()), date, message.strip(), names))
        return logged
