"""A stored run has only the names and hashes of its images. This finds the images again."""

from collections.abc import Iterable
from pathlib import Path

from snellen.core.errors import BadImage
from snellen.core.image import Image
from snellen.datasets.images import images_in
from snellen.datasets.sources.urls import is_url


def by_name(stored: Image) -> Image | None:
    """Drawn again, or from its own file. None if it has changed, or lies inside a data file."""
    name = stored.name
    if name.startswith("eyechart:"):
        from snellen.benchmarks.eyechart import image_named

        try:
            return image_named(name)
        except BadImage:
            return None
    if is_url(name) or Path(name).is_absolute():
        # For a URL this is the copy that the run downloaded: nothing is fetched.
        return same_as(stored, images_in(name, name, Path(name)))
    return None


def same_as(stored: Image, images: Iterable[Image]) -> Image | None:
    return next((image for image in images if image.digest == stored.digest), None)
