"""`doctor`: can this machine run the lab, and if not, what is missing."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from fixedin.errors import BadInput, LabError
from fixedin.lab.folder import Lab
from fixedin.lab.placement import subjects
from fixedin.outside import host
from fixedin.outside.index import has_dates
from fixedin.outside.processes import redacted
from fixedin.running.services import Services
from fixedin.storage.cache import disk_failure
from fixedin.text import megabytes

_LITTLE_ROOM = 1 << 30
_MAX_PACKAGES = 5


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
        urls = ", ".join(map(redacted, services.index.settings.urls))
        # Every mirror of PyPI has numpy. A private index may have only the user's own packages.
        for name in dict.fromkeys(
            ["numpy", *_packages_of(services.lab), *services.locks.undated_packages()]
        ):
            project = services.index.project(name)
            if project and not has_dates(project):
                services.monitor.warn(
                    f"The index gives no upload times for {name}, so its releases get today's "
                    "dependencies. Add an index that has them."
                )
                return f"{urls}; no upload times for {name}"
        return urls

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


def _packages_of(lab: Lab) -> list[str]:
    """A few of those that the lab's images pin."""
    packages: list[str] = []
    with suppress(BadInput):  # there need be no lab here
        for image in lab.image_files():
            packages += [sweep.package for sweep in image.sweeps] or sorted(subjects(image))
    return packages[:_MAX_PACKAGES]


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
