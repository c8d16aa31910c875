"""`doctor`: can this machine run the lab, and if not, what is missing."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from fixedin.engines.protocol import Container, Engine
from fixedin.errors import BadInput, Fixable, LabError, Unavailable
from fixedin.lab.folder import Lab
from fixedin.lab.placement import subjects
from fixedin.locked import Lock
from fixedin.model import EnvSpec, Limits
from fixedin.outside import host
from fixedin.outside.index import has_dates
from fixedin.outside.processes import redacted
from fixedin.outside.uv import Query
from fixedin.running.engine_choice import ENGINES, worth_trying
from fixedin.running.services import Services
from fixedin.storage import environments
from fixedin.storage.cache import disk_failure
from fixedin.text import megabytes, one_line

_LITTLE_ROOM = 1 << 30
_LITTLE_MEMORY_MB = 1024
_MAX_PACKAGES = 5
_PYTHON = "==3.12.*"
_CUDA = "cuda"  # begins the name of each engine's check of the GPU
_OTHER_INDEX = "export UV_DEFAULT_INDEX=ADDRESS_OF_YOUR_INDEX"
_PROXY = "export HTTPS_PROXY=ADDRESS_OF_YOUR_PROXY"
_OTHER_CACHE = "export FIXEDIN_CACHE=FOLDER_ON_A_LOCAL_DISK"
_GPU_SETUP = {
    "docker": "sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker",
    "podman": "sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml",
    "bwrap": "sudo nvidia-modprobe -u -c 0",
}


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    fix: str | None = None  # a shell command


def examine(services: Services, with_gpu: bool = False) -> list[Check]:
    checks = [
        _checked("disk", partial(_disk, services), _OTHER_CACHE),
        _checked("conda-forge", partial(_pythons, services), _PROXY),
        _checked("index", partial(_index, services), _OTHER_INDEX),
    ]
    working: dict[str, Engine] = {}
    for name in worth_trying():
        others = " or ".join(other for other in ENGINES if other != name)
        fix = f"fixedin COMMAND --engine NAME  # {others}, whichever is ok here"
        checks.append(_checked(name, partial(_engine, services, name, working), fix))
    checks.append(_checked("memory", partial(_memory, working), "fixedin COMMAND -j 1"))
    checks.append(_checked("gpu", _gpu, "nvidia-smi  # says what is wrong" if with_gpu else None))
    if with_gpu:
        for name, engine in working.items():
            run = partial(_cuda, services, engine)
            fix_gpu = _GPU_SETUP[name] if host.gpu() else None
            checks.append(_checked(f"{_CUDA} {name}", run, fix_gpu))
    return checks


def _disk(services: Services) -> str:
    with services.cache.temporary() as folder:
        free = shutil.disk_usage(folder).free
        (folder / "file").touch()
        (folder / "link").hardlink_to(folder / "file")  # environments are made of them
    if free < _LITTLE_ROOM:
        problem = f"only {megabytes(free)} free at {services.cache.root}"
        raise Fixable(problem, "fixedin cache --prune 0")
    return f"{megabytes(free)} free at {services.cache.root}"


def _pythons(services: Services) -> str:
    services.conda.pythons()
    known = services.pythons.known()
    return f"Python {known[0].minor} to {known[-1].minor}"


def _index(services: Services) -> str:
    findings = [", ".join(map(redacted, services.index.settings.urls))]
    # Every mirror of PyPI has numpy. A private index may have only the user's own packages.
    names = ["numpy", *_packages_of(services.lab), *services.locks.undated_packages()]
    projects = {name: services.index.project(name) for name in dict.fromkeys(names)}
    present = {name: project for name, project in projects.items() if project}
    findings.append(_resolved(services, list(present)))
    for name in [name for name, project in present.items() if not has_dates(project)][:1]:
        services.monitor.warn(
            f"The index gives no upload times for {name}, so its releases get today's "
            "dependencies. Add an index that has them."
        )
        findings.append(f"no upload times for {name}")
    return "; ".join(findings)


def _resolved(services: Services, packages: list[str]) -> str:
    for name in packages:
        with suppress(Unavailable):  # uv did reach the index
            found = services.uv.resolve(Query((name,), "3.12.0", host.wheel_platform(False)))
            versions = {package.name: package.version for package in found.packages}
            return f"resolved {name} {versions[name]}"
    return "resolved nothing, since it has no wheel of numpy or of the packages in this lab folder"


def _engine(services: Services, name: str, working: dict[str, Engine]) -> str:
    engine = services.connect(name, is_tried_again=True)
    _run(services, engine, ("-c", "import ssl, zlib; open('written', 'w')"))
    working[name] = engine
    product = "bubblewrap" if name == "bwrap" else services.daemon(name).traits.description
    return f"{product}; ran Python in a container"


def _memory(working: dict[str, Engine]) -> str:
    total = next((engine.memory_mb for engine in working.values()), host.memory_mb())
    if total < _LITTLE_MEMORY_MB:
        raise LabError(f"containers get only {total} MiB; give the machine or Docker's VM more")
    return f"{total} MiB for containers"


def _gpu() -> str:
    if found := host.gpu():
        return found
    raise LabError("no NVIDIA driver; cells that need a GPU will be unavailable")


def _cuda(services: Services, engine: Engine) -> str:
    found = _gpu()
    _run(services, engine, ("/lab/cuda_check.py",), gpu=True)
    return f"a kernel gave the right numbers on {found}"


def _run(services: Services, engine: Engine, words: tuple[str, ...], gpu: bool = False) -> None:
    """Runs Python as a step would be run."""
    version = services.pythons.known(_PYTHON)[-1].version
    lock = Lock(version, host.wheel_platform(False), "", ())
    with services.cache.temporary() as folder:
        for name in ("case", "work", "tmp"):
            (folder / name).mkdir()
        container = Container(
            command=(f"{environments.MOUNT}/bin/python", *words),
            python=services.pythons.folder(version),
            environment=services.environments.folder(lock, EnvSpec(())),
            guest=services.guest(),
            folder=folder,
            limits=Limits(),
            gpu=gpu,
        )
        outcome = engine.run(container)
    if outcome.exit_code != 0:
        raise LabError(f"Python failed in a container: {one_line(outcome.text[-300:])}")


def _packages_of(lab: Lab) -> list[str]:
    """A few of those that the lab's images pin."""
    packages: list[str] = []
    with suppress(BadInput):  # there need be no lab here
        for image in lab.image_files():
            packages += [sweep.package for sweep in image.sweeps] or sorted(subjects(image))
    return packages[:_MAX_PACKAGES]


def can_run(checks: list[Check]) -> bool:
    """With checks of the GPU, one of those must pass too."""
    ok = {check.name for check in checks if check.ok}
    of_the_gpu = [check.ok for check in checks if check.name.startswith(_CUDA)]
    has_gpu = any(of_the_gpu) or not of_the_gpu
    return ok >= {"disk", "memory", "index", "conda-forge"} and bool(ok & {*ENGINES}) and has_gpu


def _checked(name: str, probe: Callable[[], str], usual_fix: str | None) -> Check:
    try:
        return Check(name, True, probe())
    except Fixable as problem:
        return Check(name, False, str(problem), problem.fix)
    except (LabError, Unavailable) as problem:
        return Check(name, False, str(problem), usual_fix)
    except OSError as problem:
        return Check(name, False, str(disk_failure(problem)), _OTHER_CACHE)
