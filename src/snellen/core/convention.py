"""How a model writes boxes, and the picture that its coordinates refer to."""

import math
from typing import Literal

from msgspec import Struct

Size = tuple[int, int]

_PATCH = 28


class Convention(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str = "xyxy"
    order: Literal["xyxy", "yxyx", "xywh", "xy", "yx"] = "xyxy"
    """Two letters are a point."""
    scale: float | None = 1.0
    """What the picture's full width or height is written as. None for pixels."""
    offset: float = 0.0
    """Added to each number, where it names a bin and not a place."""
    form: str = "json"
    """The name of the prompt wording that asks for this format."""
    key: str = "bbox"
    resize: Literal["none", "round-to-patches", "fit-patches"] = "none"
    """What the model does to a picture before it counts pixels."""
    min_pixels: int = 0
    max_pixels: int = 0
    max_side: int = 0
    cells: int = 0
    """The cells a side of a grid, whose labels then take the place of numbers."""

    @property
    def points(self) -> bool:
        return len(self.order) == 2

    def seen(self, size: Size) -> Size:
        """The size at which the model sees a picture that was sent at `size`."""
        match self.resize:
            case "none":
                return size
            case "round-to-patches":
                return _rounded(size, self.min_pixels, self.max_pixels)
            case "fit-patches":
                return _fitted(size, self.max_side, self.max_pixels)


class Frame(Struct, frozen=True, omit_defaults=True):
    convention: Convention = Convention()
    size: Size | None = None
    """The picture's size, stored because the picture may be gone when the run is read."""


def _rounded(size: Size, least: int, most: int) -> Size:
    """Qwen-VL's rule: sides of whole patches, and an area between the bounds."""
    width, height = (round(side / _PATCH) for side in size)
    area = width * height * _PATCH**2
    if area > most:
        factor = math.sqrt(math.prod(size) / most)
        width, height = (max(1, math.floor(side / factor / _PATCH)) for side in size)
    elif area < max(least, 1):
        factor = math.sqrt(max(least, 1) / math.prod(size))
        width, height = (math.ceil(side * factor / _PATCH) for side in size)
    return width * _PATCH, height * _PATCH


def _fitted(size: Size, max_side: int, max_pixels: int) -> Size:
    """Claude's rule: the largest size that stays within both once padded to whole patches."""
    for longer in range(min(max(size), max_side), 0, -1):
        width, height = (max(1, round(side * longer / max(size))) for side in size)
        if math.ceil(width / _PATCH) * math.ceil(height / _PATCH) * _PATCH**2 <= max_pixels:
            break
    return width, height
