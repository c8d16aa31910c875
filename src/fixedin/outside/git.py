"""git, asked only to read. No hook or filter of a repository runs, and nothing is written to it."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from fixedin.errors import BadInput, Unavailable
from fixedin.monitor import Monitor
from fixedin.outside.processes import Finished, call, check_disk, redacted
from fixedin.text import one_line

_GIT = ("git", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_LINK, _PROGRAM = "120000", "100755"


@dataclass(frozen=True)
class Commit:
    repository: Path  # any folder of it; paths count from there
    sha: str
    day: str


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    blob: str
    is_link: bool
    is_executable: bool


def listed_files(folder: Path) -> list[str]:
    """What git tracks or does not ignore. Nothing, outside a repository."""
    listing = ask(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(filter(None, (listing or "").split("\0"))))


def commit_of(folder: Path, revision: str) -> Commit | None:
    if revision.startswith("-") or "\0" in revision:
        return None
    sha = (ask(folder, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") or "").strip()
    day = ask(folder, "log", "-1", "--no-show-signature", "--format=%cs", sha) if sha else None
    return Commit(folder, sha, day.strip()) if day else None


def why_no_commit(folder: Path) -> str | None:
    """Returns what to do, if git lacks a revision for a reason other than its spelling."""
    if ask(folder, "rev-parse", "--is-shallow-repository") == "true\n":
        return (
            "This clone is shallow. Run `git fetch --unshallow --tags`, or give actions/checkout "
            "`fetch-depth: 0`."
        )
    holders = [parent for parent in (folder, *folder.parents) if (parent / ".git").exists()]
    if holders and shutil.which("git") and ask(folder, "rev-parse", "--git-dir") is None:
        return (
            "git refuses this repository, as it does where another user owns it. If you trust it, "
            f"run `git config --global --add safe.directory {shlex.quote(str(holders[0]))}`."
        )
    return None


def submodules(settings: Path) -> list[str]:
    """Returns the paths that a .gitmodules file names."""
    if not settings.is_file():
        return []
    listed = ask(settings.parent, "config", "--file", settings.name, "--get-regexp", r"\.path$")
    return [line.partition(".path ")[2] for line in (listed or "").splitlines()]


def version_at(commit: Commit) -> str:
    """The nearest tag's version. It leaves out the commit, or each would need a new build."""
    tag = ask(commit.repository, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit.sha)
    try:
        return str(Version(re.sub(r"^\D*", "", (tag or "").strip())))
    except InvalidVersion:
        return "0.1.dev0"


def entries(commit: Commit, folder: str = "") -> list[Entry]:
    """`git archive` would leave out what is marked export-ignore, as tests often are."""
    prefix = f"{folder.strip('/')}/" if folder else ""
    listing = ask(commit.repository, "ls-tree", "-rlz", commit.sha, "--", prefix or ".")
    found = []
    for line in filter(None, (listing or "").split("\0")):
        facts, _, name = line.partition("\t")
        mode, kind, blob, size = facts.split()
        if kind == "blob":
            found.append(
                Entry(name.removeprefix(prefix), int(size), blob, mode == _LINK, mode == _PROGRAM)
            )
    return found


def contents(commit: Commit, wanted: list[Entry]) -> Iterator[bytes]:
    with subprocess.Popen(
        [*_GIT, "-C", str(commit.repository), "cat-file", "--batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_variables(),
    ) as process:
        assert process.stdin and process.stdout
        for entry in wanted:
            process.stdin.write(f"{entry.blob}\n".encode())
            process.stdin.flush()
            if b" blob " not in process.stdout.readline():
                raise BadInput(f"git lacks {entry.name} at {commit.sha[:10]}. Fetch that commit.")
            yield process.stdout.read(entry.size + 1)[:-1]


def fetch(url: str, revision: str, folder: Path, monitor: Monitor) -> Commit:
    """Makes `folder` a bare repository that has the revision."""
    if shutil.which("git") is None:
        raise BadInput("--with: git+URL needs git. Install it, or give a folder.")
    if revision.startswith("-"):
        raise BadInput(f"--with: '{revision}' is not a branch, a tag or a commit.")
    ask(folder, "init", "--bare", "--quiet", "--template=")
    # A server gives one commit only by its name or its whole hash.
    attempts = [
        (["--depth=1", "--", url, revision], "FETCH_HEAD"),
        (["--tags", "--", url, "+refs/heads/*:refs/heads/*"], revision),
    ]
    for arguments, name in attempts:
        done = _fetch(folder, arguments, monitor)
        if done.status == 0 and (commit := commit_of(folder, name)):
            if re.fullmatch(r"v?\d+(?:\.\d+)+\w*", revision):  # for `version_at`
                ask(folder, "update-ref", f"refs/tags/{revision}", commit.sha)
            return commit
    problem = one_line(done.stderr, 200) if done.status else f"it has no '{revision}'"
    raise BadInput(
        f"--with: cannot fetch {redacted(url)}: {problem}. Check the address and the REF."
    )


def mirror(url: str, folder: Path, monitor: Monitor) -> None:
    """Makes `folder` a bare repository with all branches and tags, or brings it up to date."""
    if ask(folder, "init", "--bare", "--quiet", "--template=") is None:
        raise Unavailable("git is not installed")
    done = _fetch(folder, ["--tags", "--force", "--", url, "+refs/heads/*:refs/heads/*"], monitor)
    if done.status:
        raise Unavailable(f"cannot fetch {redacted(url)}: {one_line(done.stderr, 200)}")


def _fetch(folder: Path, arguments: list[str], monitor: Monitor) -> Finished:
    command = [*_GIT, "-C", str(folder), "fetch", "--quiet", *arguments]
    done = call(command, monitor, timeout=3600, env=_variables())
    check_disk(done)
    return done


def _variables() -> dict[str, str]:
    """Inside a hook, git's own variables would lead to the wrong repository."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def ask(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails."""
    try:
        done = subprocess.run(
            [*_GIT, "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=_variables(),
            check=False,
        )
    except FileNotFoundError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
