"""From images to a processor's pixels, once for each set of images."""

import copy
from typing import Any

import PIL.Image

from snellen.core.image import Image
from snellen.media.picture import decode
from snellen.models.hf.cache import TensorCache
from snellen.models.hf.options import HfOptions


class PixelCache:
    def __init__(self) -> None:
        self._memo = TensorCache(megabytes=512)

    def decode(self, image: Image) -> tuple[PIL.Image.Image, tuple[str, ...]]:
        decoded: tuple[PIL.Image.Image, tuple[str, ...]] | None = self._memo.get(image.digest)
        if decoded is None:
            decoded = decode(image)
            decoded[0].info = {"digest": image.digest}  # it travels through the processor's copies
            self._memo.put(image.digest, decoded)
        return decoded

    def remembering(self, processor: Any) -> Any:
        """A copy of the processor that keeps the pixels of pictures from `decode`."""
        original = processor.image_processor

        def preprocess(images: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                key = repr((_digests(images), args, kwargs))
            except (AttributeError, KeyError):
                return original.preprocess(images, *args, **kwargs)
            pixels = self._memo.get(key)
            if pixels is None:
                pixels = original.preprocess(images, *args, **kwargs)
                self._memo.put(key, pixels)
            return copy.copy(pixels)  # processors take entries out of it

        twin = copy.copy(processor)
        twin.image_processor = copy.copy(original)
        twin.image_processor.preprocess = preprocess
        return twin


def image_backend(image_processor: Any) -> str:
    """Return the library that resizes its images, or its class's name if it doesn't say."""
    return str(getattr(image_processor, "backend", None) or type(image_processor).__name__)


def image_settings(image_processor: Any, options: HfOptions) -> dict[str, Any]:
    """The user's settings as the processor takes them. It would ignore an unknown one."""
    declared = getattr(image_processor, "valid_kwargs", None)
    saved = getattr(image_processor, "__dict__", {})
    options.check_image_settings(declared.__annotations__ if declared else saved)
    settings = dict(options.image_settings)
    # Given alone, either of Qwen-VL's bounds would make its processor forget the other.
    for bound, edge in (("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge")):
        if bound in settings and edge in (size := dict(saved.get("size") or {})):
            settings["size"] = {**settings.get("size", size), edge: settings.pop(bound)}
    return settings


def _digests(images: Any) -> Any:
    if isinstance(images, list | tuple):
        return [_digests(image) for image in images]
    return images.info["digest"], images.size
