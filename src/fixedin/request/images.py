"""The lab's images, with each family expanded into its columns."""

from __future__ import annotations

from fixedin.errors import BadInput
from fixedin.lab.placement import subjects
from fixedin.model import Image
from fixedin.running.context import Context
from fixedin.text import shown


def all_images(context: Context) -> list[Image]:
    expanded = context.runs.each(context.catalog.columns, context.lab.image_files())
    images: dict[str, Image] = {}
    for image in (image for columns in expanded for image in columns):
        if image.name in images:
            raise BadInput(
                f"{shown(image.source)}: gives the image '{image.name}', and so does "
                f"{shown(images[image.name].source)}. Rename one of the files."
            )
        if not subjects(image):
            raise BadInput(
                f"{shown(image.source)}: packages: nothing is pinned, so no step would run here. "
                "Pin a package with ==, or add a sweep."
            )
        images[image.name] = image
    return list(images.values())
