"""The parts of a running lab, wired together. Each costs nothing until it is used."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.engines.protocol import GUEST_SCRIPTS, Engine
from fixedin.errors import LabError
from fixedin.lab.folder import Lab
from fixedin.locked import Lock
from fixedin.model import EnvSpec
from fixedin.monitor import LATE_IMPORT, Monitor, Once
from fixedin.outside import host
from fixedin.outside.conda import Conda
from fixedin.outside.index import Index
from fixedin.outside.torch_index import TorchIndex
from fixedin.outside.uv import Uv
from fixedin.running.builder import Builder
from fixedin.running.engine_choice import first_working
from fixedin.storage.base import Bases
from fixedin.storage.cache import Cache, cache_root
from fixedin.storage.catalog import Catalog
from fixedin.storage.environments import Environments
from fixedin.storage.files import Files
from fixedin.storage.lock_cache import LockCache
from fixedin.storage.locks import Locks, Renewal
from fixedin.storage.programs import Programs
from fixedin.storage.providers import Providers
from fixedin.storage.pythons import Pythons
from fixedin.storage.records import Records
from fixedin.storage.releases import Releases
from fixedin.storage.resolver import Resolver
from fixedin.storage.room import Room
from fixedin.storage.source_resolver import SourceResolver
from fixedin.storage.sources import Sources
from fixedin.storage.unpacked import UnpackedWheels

if TYPE_CHECKING:
    from fixedin.engines.baking import ImageBuilder
    from fixedin.engines.docker_daemon import Daemon


@dataclass(frozen=True)
class Options:
    engine: str | None = None
    jobs: int | None = None
    rerun: bool = False
    baked: bool = False
    scheduler: str | None = None
    upgrade: bool = False  # make every lock again
    torch: str | None = None  # "cpu" takes the torch packages from PyTorch's CPU index
    plan: bool = False  # nothing may run, and so nothing is built


class Services:
    def __init__(self, lab: Lab, options: Options, monitor: Monitor) -> None:
        self.lab = lab
        self.monitor = monitor
        self.cache = cache = Cache(cache_root(), monitor)
        self.uv = Uv(cache.root / "uv", cache.scratch, monitor)
        self.conda = Conda(cache.root / "conda", monitor)
        self.index = Index(self.uv.index_settings, monitor, cache.root / "uv" / "fixedin-pages")
        self.room = Room(cache, self.uv, monitor)
        self.pythons = Pythons(cache, self.room, self.conda, monitor)
        torch_index = TorchIndex(self.index, self.uv.torch_cpu_index)
        wheels = UnpackedWheels(cache, self.uv, torch_index, monitor)
        self.files = Files(cache, monitor)
        self.sources = Sources(cache, self.files, self.index, monitor)
        self.builder = Builder(self, options.jobs or host.cores(), options.rerun, not options.plan)
        of_wheels = Resolver(self.index, self.uv, wheels, self.pythons, torch_index)
        resolver = SourceResolver(of_wheels, self.index, self.uv, self.sources, self.builder, cache)
        renewal = Renewal(cached=options.rerun, committed=options.upgrade)
        self.programs = Programs(cache, self.conda, monitor, options.rerun or options.upgrade)
        lock_cache = LockCache(cache, self.index)
        releases = Releases(lab.locks, lock_cache, self.index, monitor, options.upgrade)
        self.locks = Locks(
            lab.locks,
            lock_cache,
            self.index,
            resolver,
            self.pythons,
            self.programs,
            monitor,
            renewal,
            cpu_torch=options.torch == "cpu",
        )
        self.environments = Environments(
            cache, self.room, wheels, self.builder.wheel_of, self.programs, monitor
        )
        providers = Providers(cache, lock_cache, self.index)
        self.catalog = Catalog(
            self.index,
            self.pythons,
            releases,
            self.locks,
            self.environments,
            providers,
            self.programs,
        )
        self.bases = Bases(cache, self.conda, monitor)
        self.records = Records(cache)
        self.options = options
        self._engine: Once[Engine] = Once()
        self._daemon: Once[Daemon] = Once()
        self._guest: Once[Path] = Once()

    def close(self, trims: bool = True) -> None:
        """With `trims`, it first brings the cache within its limit."""
        try:
            if trims and self.cache.was_used:
                self.monitor.resume()
                with suppress(LabError, OSError):  # the next command tries again
                    self.room.trim()
        finally:
            self.cache.close()

    def engine(self) -> Engine:
        """The first that can run a container, unless the user chose."""
        return self._engine.get(None, self._choose)

    def build_engine(self) -> Engine:
        """Compilers are mounted, so a build's container is never a baked one."""
        if not self.options.baked:
            return self.engine()
        from fixedin.engines.docker_mounted import MountedDocker

        return MountedDocker(self.daemon(), self.cache)

    def guest(self) -> Path:
        """A copy in the cache, which an engine can read wherever fixedin is installed."""

        def copy() -> Path:
            folder = self.cache.scratch() / "guest"
            (folder / "compilers").mkdir(parents=True)  # a mount point
            for script in GUEST_SCRIPTS.rglob("[!_]*.py"):
                target = folder / script.relative_to(GUEST_SCRIPTS)
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(script, target)
            return folder

        return self._guest.get(None, copy)

    def daemon(self, name: str = "docker") -> Daemon:
        with LATE_IMPORT:
            from fixedin.engines.docker_daemon import Daemon

        return self._daemon.get(name, lambda: Daemon(name, self.cache, self.bases, self.monitor))

    def image_builder(self) -> ImageBuilder:
        from fixedin.engines.baking import ImageBuilder

        dockerfile = self.lab.root / "images" / "Dockerfile"
        return ImageBuilder(self.daemon(), dockerfile, self.cache, self.monitor)

    def connect(self, name: str, is_tried_again: bool = False) -> Engine:
        """Raises LabError if that engine cannot run a container."""
        if name == "bwrap":
            return self.bubblewrap()
        daemon = self.daemon(name)
        from fixedin.engines.docker_baked import BakedDocker
        from fixedin.engines.docker_mounted import MountedDocker

        if self.options.baked:
            return BakedDocker(daemon, self.image_builder())
        return MountedDocker(daemon, self.cache, is_tried_again)

    def bubblewrap(self) -> Engine:
        from fixedin.engines.bubblewrap import Bubblewrap

        return Bubblewrap(self.cache, self.conda, self.bases, self.monitor)

    def _choose(self) -> Engine:
        wanted = self.options.engine or ("docker" if self.options.baked else None)
        return first_working(wanted, self.connect, self.monitor)


class TaggedImages:
    """Builds Docker images for people, from the store's Pythons and environments."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._builder: Once[ImageBuilder] = Once()

    def check_base(self, base: str | None) -> None:
        """Raises Unavailable if Docker lacks the base."""
        self._services.engine()  # where Docker does not answer, this says what to do
        self._services.daemon().base_id(base)

    def build(
        self, lock: Lock, spec: EnvSpec, base: str | None, tag: str, labels: dict[str, str]
    ) -> None:
        """Builds the environment as a Docker image with this tag."""
        builder = self._builder.get(None, self._services.image_builder)
        with (
            self._services.room.taken_by(lock),
            self._services.pythons.held(lock.python) as python,
            self._services.environments.held(lock, spec) as environment,
        ):
            builder.label(builder.bake(python, environment, base), tag, labels, bool(lock.conda))
