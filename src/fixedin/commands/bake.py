"""`images`: the lab's images as ordinary, tagged Docker images."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fixedin.commands.matrix import all_images, chosen_images
from fixedin.errors import Unavailable
from fixedin.lab.placement import image_spec
from fixedin.model import Image
from fixedin.running.workbench import Workbench


@dataclass(frozen=True)
class Baked:
    image: str
    tag: str | None  # None where it cannot be made here
    reason: str = ""
    versions: dict[str, str] = field(default_factory=dict)


def bake_images(bench: Workbench, globs: Sequence[str]) -> list[Baked]:
    services = bench.services
    services.locks.writes_to_lab = True
    images = chosen_images(all_images(bench), globs, "images")
    services.engine()
    builder = services.image_builder()

    def bake(image: Image) -> Baked:
        try:
            services.daemon().base_id(image.base)
            lock = services.locks.lock(image_spec(image))
        except Unavailable as reason:
            return Baked(image.name, None, str(reason))
        python = services.pythons.folder(lock.python)
        baked = builder.bake(
            python, services.environments.folder(lock, image_spec(image)), image.base
        )
        tag = f"fixedin/{re.sub(r'[^a-z0-9.]+', '-', image.name.lower()).strip('.-')}:latest"
        labels = {
            "org.opencontainers.image.title": image.name,
            "org.opencontainers.image.description": " ".join(image.requires),
            "fixedin.image": image.name,
            "fixedin.lock": lock.digest[:12],
            "fixedin.versions": " ".join(f"{k}=={v}" for k, v in lock.versions.items()),
        }
        builder.label(baked, tag, labels)
        return Baked(image.name, tag, versions=lock.versions)

    return bench.each(bake, images)
