"""Requests that carry their images' bytes, since a worker may not see the driver's disk."""

import asyncio
from functools import partial

from snellen.core.call import Request
from snellen.core.image import Image

_REMEMBERED = 16


class ImageInliner:
    """An image's requests come together, so a derived image is made once for all of them."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str, str], tuple[Image, asyncio.Future[bytes]]] = {}

    async def inline(self, request: Request) -> Request:
        """Raises `BadImage`."""
        inlined = {image: await self._inline(image) for image in request.images}
        return request.with_images(inlined.__getitem__)

    async def _inline(self, image: Image) -> Image:
        key = image.name, image.digest
        if key not in self._recent:
            if len(self._recent) >= _REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[key] = image, asyncio.ensure_future(asyncio.to_thread(image.read))
        first, reading = self._recent[key]
        data = await asyncio.shield(reading)
        image.notes = first.notes
        return Image(image.name, partial(bytes, data), image.digest)
