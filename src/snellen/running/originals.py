"""A stored run has only the names and hashes of its images. This finds the images again."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from snellen.benchmarks.catalogue import registered
from snellen.core.errors import BadImage
from snellen.core.image import Image
from snellen.core.medium import Medium
from snellen.datasets.images import images_in
from snellen.datasets.sources.urls import is_url

M = TypeVar("M", bound=Medium)


def by_name(stored: Image) -> Image | None:
    """Draw the image again or read its file. None if it has changed, or is inside a data file."""
    name = stored.name
    benchmark = registered(name.partition(":")[0]) if ":" in name else None
    if benchmark and benchmark.find_image:
        try:
            return benchmark.find_image(name)
        except BadImage:
            return None
    if is_url(name) or Path(name).is_absolute():
        # For a URL this is the copy that the run downloaded: nothing is fetched.
        return same_as(stored, images_in(name, name, Path(name)))
    return None


def same_as(stored: Medium, media: Iterable[M]) -> M | None:
    return next((each for each in media if each.digest == stored.digest), None)
