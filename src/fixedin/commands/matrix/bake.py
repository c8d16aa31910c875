"""`images`: the lab's images as ordinary, tagged Docker images."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fixedin.commands.matrix.plan import chosen_images
from fixedin.errors import Unavailable
from fixedin.lab.placement import image_spec
from fixedin.lab.questions import as_of
from fixedin.model import Image
from fixedin.request.images import all_images
from fixedin.running.context import Context
from fixedin.running.services import TaggedImages


@dataclass(frozen=True)
class Baked:
    image: str
    tag: str | None  # None where it cannot be made here
    reason: str = ""
    versions: dict[str, str] = field(default_factory=dict)


def bake_images(
    context: Context, globs: Sequence[str], builder: TaggedImages, when: str | None = None
) -> list[Baked]:
    moment = None if when is None else as_of(when, "--as-of")
    images = chosen_images(all_images(context), globs, "images")
    if not globs:
        images = [image for image in images if not image.optional]

    def bake(image: Image) -> Baked:
        spec = replace(image_spec(image), as_of=moment)
        try:
            builder.check_base(image.base)
            lock = context.catalog.lock(spec)
        except Unavailable as reason:
            return Baked(image.name, None, str(reason))
        context.catalog.commit([] if moment else [spec])
        tag = f"fixedin/{re.sub(r'[^a-z0-9.]+', '-', image.name.lower()).strip('.-')}:latest"
        pins = [f"{name}=={version}" for name, version in lock.versions.items()]
        labels = {
            "org.opencontainers.image.title": image.name,
            "org.opencontainers.image.description": " ".join(image.requires),
            "fixedin.image": image.name,
            "fixedin.lock": lock.digest[:12],
            "fixedin.versions": " ".join(pins),
        }
        builder.build(lock, spec, image.base, tag, labels)
        return Baked(image.name, tag, versions=lock.versions)

    return context.runs.each(bake, images)
