"""Which repository a package comes from, and where two of its releases are in it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.metadata import parse_email

from fixedin.commands.explain.ends import EARLIER, LATER, ReleasePair
from fixedin.errors import BadInput, Unavailable
from fixedin.mixtures.trees import Installed, Tree
from fixedin.model import TODAY, EnvSpec
from fixedin.outside.history import History, blob_of
from fixedin.running.context import Context

AUTO = "auto"
_FORGE = re.compile(
    r"https?://(?:www\.)?(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/(?!sponsors/)[\w.-]+/[\w.-]+"
)
_SOURCE_LABEL = re.compile(r"source|repo|code|git", re.I)


@dataclass(frozen=True)
class Repository:
    history: History
    tags: tuple[str, str]  # the two releases' commits
    trees: tuple[Installed, Installed]

    def path_of(self, file: str, end: int) -> str | None:
        """Where an installed file is at its release's tag."""
        entries = self.history.files(self.tags[end])
        blob = blob_of(self.trees[end].read(file).replace(b"\r\n", b"\n"))
        name = file.rpartition("/")[2]
        namesakes = [path for path in entries if path.rpartition("/")[2] == name]
        alike = [path for path in namesakes if f"/{path}".endswith(f"/{file}")]
        same = [path for path in namesakes if entries[path].blob == blob]
        return min([path for path in alike if path in same] or same or alike, key=len, default=None)

    def tree_at(self, sha: str) -> tuple[Tree, dict[str, str]]:
        """The package's files at a commit, under their installed names, and each one's blob."""
        entries = self.history.files(sha)
        known = {file for tree in self.trees for file in tree.files}
        tops = {file.partition("/")[0] for file in known}
        folders: Counter[str] = Counter()  # such as src/, or none
        for path in entries:
            starts = [0, *(slash.end() for slash in re.finditer("/", path))]
            folders.update(path[:start] for start in starts if path[start:] in known)
        folder = max(folders, key=lambda name: (folders[name], -len(name)), default="")
        inside = (path.removeprefix(folder) for path in entries if path.startswith(folder))
        blobs = {
            name: entries[folder + name].blob for name in inside if name.partition("/")[0] in tops
        }
        return Tree(blobs, lambda name: self.history.file_at(sha, folder + name) or b""), blobs


def check_repository(repo: str | Path | None) -> None:
    is_elsewhere = repo is None or repo == AUTO or _is_url(str(repo))
    if not is_elsewhere and not (Path(str(repo)).is_dir() and History(Path(str(repo))).exists):
        raise BadInput(f"--repo: '{repo}' is not a git repository. Give a clone, its URL, or auto.")


def open_repository(
    ends: ReleasePair, trees: tuple[Installed, Installed], repo: str | Path
) -> Repository:
    """Raises Unavailable, with the reason, where the releases cannot be found in it."""
    place = _named_repository(ends, trees) if repo == AUTO else str(repo)
    folder = ends.context.sources.repository(place) if _is_url(place) else Path(place).absolute()
    history = History(folder)
    before, after = (_tag(history, ends, trees[end], end) for end in (EARLIER, LATER))
    return Repository(history, (before, after), trees)


def _is_url(text: str) -> bool:
    return bool(re.match(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", text))


def _tag(history: History, ends: ReleasePair, tree: Installed, end: int) -> str:
    """A repository can hold several packages' tags, so the files decide."""
    blobs = {
        blob_of(tree.read(file).replace(b"\r\n", b"\n"))
        for file in tree.files
        if file.endswith(".py")
    }
    blobs.discard(blob_of(b""))
    shared = {
        sha: len(blobs & {entry.blob for entry in history.files(sha).values()})
        for sha in history.tagged(ends.versions[end])
    }
    if not shared:
        raise Unavailable(f"the repository has no tag for {ends.versions[end]}")
    best = max(shared, key=shared.__getitem__)
    if blobs and not shared[best]:
        raise Unavailable(f"its tag for {ends.versions[end]} has none of that release's files")
    return best


def _named_repository(ends: ReleasePair, trees: tuple[Installed, Installed]) -> str:
    for metadata in _metadata(ends.context, ends.package, trees):
        fields = parse_email(metadata)[0]
        links = dict(fields.get("project_urls", {}))
        links |= {"home": fields.get("home_page", ""), "download": fields.get("download_url", "")}
        for label in sorted(links, key=lambda label: not _SOURCE_LABEL.search(label)):
            if forge := _FORGE.match(links[label]):
                return forge[0]
            if _SOURCE_LABEL.search(label) and re.match(r"(?:https?|file)://", links[label]):
                return links[label]
    raise Unavailable(f"the metadata of {ends.package} names no repository")


def _metadata(
    context: Context, package: str, trees: tuple[Installed, Installed]
) -> Iterator[bytes]:
    """The two releases', and then the newest one's."""
    yield from (tree.metadata for tree in reversed(trees))
    spec = EnvSpec((package,), as_of=TODAY)
    lock = context.catalog.lock(spec)
    alone = replace(lock, packages=tuple(found for found in lock.packages if found.name == package))
    yield Installed(context.catalog.site(alone, spec), package).metadata
