"""`doctor`: can this machine run the lab, and if not, what is missing."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from fixedin.errors import LabError
from fixedin.outside import host
from fixedin.outside.processes import redacted
from fixedin.running.services import Services
from fixedin.storage.cache import disk_failure
from fixedin.text import megabytes

_LITTLE_ROOM = 1 << 30


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine(services: Services) -> list[Check]:
    def disk() -> str:
        free = shutil.disk_usage(services.cache.scratch()).free
        if free < _LITTLE_ROOM:
            raise LabError(f"only {megabytes(free)} free at {services.cache.root}")
        return f"{megabytes(free)} free at {services.cache.root}"

    def index() -> str:
        services.index.project("numpy")
        return ", ".join(map(redacted, services.index.settings.urls))

    def pythons() -> str:
        services.conda.pythons()
        known = services.pythons.known()
        return f"Python {known[0].minor} to {known[-1].minor}"

    def docker() -> str:
        from fixedin.engines.docker_daemon import failures_as_lab_errors

        with failures_as_lab_errors():
            about = services.daemon().api.version()
        return f"Docker {about['Version']}, API {about['ApiVersion']}"

    def bubblewrap() -> str:
        services.bubblewrap()
        return "made a container"

    def gpu() -> str:
        if found := host.gpu():
            return found
        raise LabError("no NVIDIA driver; cells that need a GPU will be unavailable")

    probes = {"disk": disk, "index": index, "conda-forge": pythons}
    probes |= {"docker": docker, "bwrap": bubblewrap, "gpu": gpu}
    return [_checked(name, probe) for name, probe in probes.items()]


def can_run(checks: list[Check]) -> bool:
    ok = {check.name for check in checks if check.ok}
    return ok >= {"disk", "index", "conda-forge"} and bool(ok & {"docker", "bwrap"})


def _checked(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except LabError as problem:
        return Check(name, False, str(problem))
    except OSError as problem:
        return Check(name, False, str(disk_failure(problem)))
