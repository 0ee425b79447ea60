"""A region of a picture, cut out when it is first read."""

import math
from collections.abc import Sequence

from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.media.picture import decode, encode_png


def cropped(image: Image, region: Sequence[float]) -> Image:
    """Return a lazy crop. `region` is in fractions of the upright picture."""

    def cut() -> bytes:
        pixels, notes = decode(image)
        crop.notes = image.notes + notes
        # Rounded first: 0.7 of 100 pixels is not exactly 70.
        edges = [
            round(share * side, 6) for share, side in zip(region, pixels.size * 2, strict=True)
        ]
        left, top = (min(int(edges[n]), pixels.size[n] - 1) for n in (0, 1))
        right, bottom = max(math.ceil(edges[2]), left + 1), max(math.ceil(edges[3]), top + 1)
        return encode_png(pixels.crop((left, top, right, bottom)))

    crop = Image(image.name, cut, digest("crop", region, image))
    return crop
