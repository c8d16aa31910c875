"""Which user a step runs as. Daemons map users in different ways, so a container is tried."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass

from fixedin.digests import digest_of
from fixedin.engines.docker_traits import Traits
from fixedin.errors import LabError
from fixedin.storage.base import UID
from fixedin.storage.cache import Cache, write_whole


@dataclass(frozen=True)
class User:
    uid: int
    gid: int
    namespace: str | None = None  # the container's `--userns`


def candidates(traits: Traits) -> list[User]:
    """The least privileged first."""
    is_root = os.getuid() == 0
    uid, gid = (UID, UID) if is_root else (os.getuid(), os.getgid())
    users = [User(uid, gid)]
    if traits.is_podman and traits.has("rootless"):
        users.insert(0, User(uid, gid, "keep-id"))
    if traits.has("userns"):  # a remapped user could not write to this user's folders
        users.append(User(uid, gid, "host"))
    if not is_root:  # under rootless Docker and Docker Desktop, root inside is this user outside
        users.append(User(0, 0))
    return users


class ChosenUser:
    """Remembered for each daemon, so that only the first command pays for the trial."""

    def __init__(self, cache: Cache, traits: Traits) -> None:
        self._candidates = candidates(traits)
        name = digest_of(repr(traits), os.getuid(), str(cache.root))
        self._note = cache.root / "notes" / f"engine-{name[:16]}"

    def get(self, attempt: Callable[[User], None]) -> User:
        """`attempt` raises LabError for a user that cannot work."""
        noted = self._note.read_text() if self._note.is_file() else None
        for user in self._candidates:
            if repr(user) == noted:
                return user
        problems = []
        for user in self._candidates:
            try:
                attempt(user)
            except LabError as problem:
                problems.append(problem)
            else:
                write_whole(self._note, repr(user).encode())
                return user
        raise problems[0]

    def forget(self) -> None:
        self._note.unlink(missing_ok=True)
