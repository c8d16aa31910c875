"""Baking an environment into an ordinary, self-contained Docker image."""

from __future__ import annotations

import tarfile
from pathlib import Path

from fixedin.digests import digest_of
from fixedin.engines.docker_daemon import Daemon, as_root_owned, failures_as_lab_errors
from fixedin.engines.protocol import CONDA_LIBRARIES
from fixedin.errors import LabError
from fixedin.monitor import Monitor, Once
from fixedin.storage.cache import Cache
from fixedin.storage.programs import TOOLS_MOUNT
from fixedin.text import one_line, read_text

DEFAULT_DOCKERFILE = Path(__file__).with_name("Dockerfile")


class ImageBuilder:
    def __init__(self, daemon: Daemon, dockerfile: Path, cache: Cache, monitor: Monitor) -> None:
        self.recipe = read_text(dockerfile if dockerfile.is_file() else DEFAULT_DOCKERFILE)
        self._daemon = daemon
        self._cache = cache
        self._monitor = monitor
        self._baked: Once[str] = Once()

    def bake(self, python: Path, environment: Path, base: str | None) -> str:
        """The image of this environment, named by its content and built if Docker lacks it."""
        digest = digest_of(self.recipe, self._daemon.base_id(base), environment.name)
        name = f"fixedin/environment:{digest[:12]}"

        def build() -> str:
            # One at a time for each Python, so that the second finds its layer in Docker's cache.
            with self._cache.mutex(f"bake-{python.name}"):
                if self._daemon.image_id(name) is None:
                    self._build(name, python, environment, base)
            return name

        return self._baked.get(name, build)

    def with_tools(self, baked: str, tools: Path) -> str:
        """The image with git, sed and grep, at the place where mounted runs have them."""
        name = f"fixedin/environment:{digest_of(baked, tools.name)[:12]}"

        def build() -> str:
            if self._daemon.image_id(name) is None:
                self._extend(baked, name, f"COPY tools {TOOLS_MOUNT}", {"tools": tools})
            return name

        return self._baked.get(name, build)

    def label(self, baked: str, name: str, labels: dict[str, str], has_conda: bool = False) -> None:
        """Gives a baked image a name for people, and labels. It adds no layer."""
        line = f"ENV LD_LIBRARY_PATH={CONDA_LIBRARIES}" if has_conda else ""
        self._extend(baked, name, line, {}, labels=labels)

    def _extend(
        self, baked: str, name: str, line: str, folders: dict[str, Path], **options: object
    ) -> None:
        with self._cache.temporary() as folder:
            (folder / "Dockerfile").write_text(f"FROM {baked}\n{line}\n")
            with tarfile.open(folder / "context.tar", "w") as archive:
                archive.add(folder / "Dockerfile", "Dockerfile")
                for inside, source in folders.items():
                    archive.add(source, inside, filter=self._lasting)
            self._submit(folder / "context.tar", name, **options)

    def _build(self, name: str, python: Path, environment: Path, base: str | None) -> None:
        base_image = self._daemon.base_image(base)
        with self._monitor.task(f"baking {name}"), self._cache.temporary() as folder:
            (folder / "Dockerfile").write_text(self.recipe)
            with tarfile.open(folder / "context.tar", "w") as archive:
                archive.add(folder / "Dockerfile", "Dockerfile")
                archive.add(python, "python", filter=self._lasting)
                archive.add(environment, "env", filter=self._lasting)
            self._submit(folder / "context.tar", name, buildargs={"BASE": base_image})

    def _lasting(self, member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        """Leaves out what runs add to the store, which would keep layers from being shared."""
        self._monitor.check()
        passing = ("__pycache__", "conda-meta", ".bytecode")
        return None if member.name.endswith(passing) else as_root_owned(member)

    def _submit(self, context: Path, name: str, **options: object) -> None:
        with context.open("rb") as file, failures_as_lab_errors():
            events = self._daemon.api.build(
                fileobj=file,
                custom_context=True,
                tag=name,
                rm=True,
                forcerm=True,
                decode=True,
                use_config_proxy=False,
                **options,
            )
            for event in events:
                self._monitor.check()
                if "errorDetail" in event or "error" in event:  # the latter is deprecated
                    problem = event.get("errorDetail", {}).get("message") or event.get("error", "")
                    raise LabError(f"Docker could not build {name}: {one_line(problem)}")
