"""Tells whether one picture is a resized or recompressed copy of another.

A small hash finds the candidates. It can't tell two charts or pages of one template apart, so the
pixels decide.
"""

from collections.abc import Iterator

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.Image import Resampling, Transform
from PIL.ImageFilter import GaussianBlur

HASH_VERSION = 1
HASH_BYTES = 16 * 16 + 2 * 4 * 4
NEAR = 8.0**2 * HASH_BYTES
"""The squared distance up to which two hashes may be of one picture."""

_LARGEST_SIDE = 1600
_SMALLEST_SIDE = 48
_BRIGHTNESS_BLUR, _COLOUR_BLUR = 0.8, 4
_MOST_BRIGHTNESS, _MOST_COLOUR = 45, 40
_ROUNDING = 3
_NOISE_QUANTILES, _OVER_NOISE = (0.7, 0.9, 0.99), (12, 4.7, 2.7)
"""The largest difference may be this many times each quantile of the differences."""
_HOPELESS = 200
_DETAIL = 2


def picture_hash(pixels: PIL.Image.Image) -> bytes:
    """Return the mean brightness of 16 x 16 cells, and the mean colour of 4 x 4."""
    small = pixels.resize((64, 64), Resampling.BOX).resize((16, 16), Resampling.BILINEAR)
    brightness, *colours = small.convert("YCbCr").split()
    return b"".join(each.tobytes() for each in (brightness, *(c.reduce(4) for c in colours)))


def is_copy(a: PIL.Image.Image, b: PIL.Image.Image) -> bool:
    """Whether two RGB pictures differ nowhere by more than resizing and compression explain."""
    if a.size == b.size and a.tobytes() == b.tobytes():
        return True
    small, large = sorted((a, b), key=lambda each: each.width * each.height)
    if min(small.size) < _SMALLEST_SIDE and max(small.size) < max(large.size) / 4:
        return False  # Too little is left to tell.
    scale = min(1, _LARGEST_SIDE / max(small.size))
    size = max(1, round(small.width * scale)), max(1, round(small.height * scale))
    ours = small.resize(size, Resampling.LANCZOS)
    brightness = _blurred(ours.convert("L"), _BRIGHTNESS_BLUR)
    detailed = np.abs(np.asarray(ours.convert("L"), np.int16) - brightness) > _DETAIL
    for resized in _resized(large, small.size):
        theirs = resized.resize(size, Resampling.LANCZOS)
        apart = np.abs(brightness - _blurred(theirs.convert("L"), _BRIGHTNESS_BLUR))
        # Compression leaves noise wherever there is detail. A changed digit stands out from it.
        noise = np.maximum(
            1, np.quantile(apart[detailed] if detailed.any() else apart, _NOISE_QUANTILES)
        )
        if apart.max() <= min(_MOST_BRIGHTNESS, _ROUNDING + (noise * _OVER_NOISE).min()):
            colours = _blurred(ours, _COLOUR_BLUR) - _blurred(theirs, _COLOUR_BLUR)
            return bool(np.abs(colours).max() <= _MOST_COLOUR)
        if apart.max() > _HOPELESS or (noise[0] <= _DETAIL and apart.max() > _MOST_BRIGHTNESS):
            break  # Another way of resizing won't explain that.
    return False


def _resized(pixels: PIL.Image.Image, size: tuple[int, int]) -> Iterator[PIL.Image.Image]:
    """Yield the picture as each of the usual tools would resize it."""
    yield pixels.resize(size, Resampling.LANCZOS)
    if pixels.size != size:
        for method in (Resampling.BILINEAR, Resampling.BOX, Resampling.NEAREST):
            yield pixels.resize(size, method)
        # Without antialiasing, as in OpenCV.
        yield pixels.transform(size, Transform.EXTENT, (0, 0, *pixels.size), Resampling.BILINEAR)


def _blurred(pixels: PIL.Image.Image, radius: float) -> NDArray[np.int16]:
    return np.asarray(pixels.filter(GaussianBlur(radius)), np.int16)
