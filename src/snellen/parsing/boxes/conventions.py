"""Box conventions by name, and coordinates to a box and back."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from snellen.core.box import Box
from snellen.core.convention import Convention, Size
from snellen.core.errors import unknown_name
from snellen.parsing.prose.regex import regex

PLAIN = tuple(
    order + scale
    for order in ("xyxy", "yxyx", "xywh", "xy", "yx")
    for scale in ("", "-100", "-1000", "-pixels")
)
"""An order, alone for 0 to 1 or with a scale. Any other whole number is a scale too."""

_PLAIN = regex(r"(xyxy|yxyx|xywh|xy|yx)(?:-([1-9][0-9]{0,5}|pixels))?")


@cache
def families() -> dict[str, tuple[str, Convention]]:
    """By name: the pattern of the models' names, and their convention."""
    text = Path(__file__).with_name("conventions.toml").read_text(encoding="utf-8")
    found = {}
    for name, fields in tomllib.loads(text).items():
        models = fields.pop("models")
        scale = None if fields["scale"] == "pixels" else fields["scale"]
        found[name] = models, msgspec.convert(fields | {"name": name, "scale": scale}, Convention)
    return found


def find_convention(name: str) -> Convention:
    name = name.strip().lower()
    if name in families():
        return families()[name][1]
    plain = _PLAIN.fullmatch(name)
    if not plain:
        raise unknown_name("box convention", name, [*families(), *PLAIN])
    order, scale = plain.groups("1")
    fields = {"name": name, "order": order, "scale": None if scale == "pixels" else float(scale)}
    return msgspec.convert(fields | {"key": "point" if len(order) == 2 else "bbox"}, Convention)


def usual_convention(model_name: str) -> Convention:
    fitting = (c for models, c in families().values() if re.search(models, model_name.lower()))
    return next(fitting, Convention())


def grid_convention(cells: int) -> Convention:
    return Convention(name=f"grid-{cells}", form="cells", key="cells", cells=cells)


def to_box(numbers: Sequence[float], convention: Convention, size: Size | None) -> Box:
    """Convert numbers to a box, without ordering or clipping. `size` is for pixel conventions."""
    values = [number + convention.offset for number in numbers]
    a, b, c, d = values if len(values) == 4 else values * 2
    if convention.order.startswith("yx"):
        a, b, c, d = b, a, d, c
    elif convention.order == "xywh":
        c, d = a + c, b + d
    width, height = _extent(convention, size)
    return Box(a / width, b / height, c / width, d / height)


def to_numbers(box: Box, convention: Convention, size: Size | None) -> list[float]:
    width, height = _extent(convention, size)
    x1, y1, x2, y2 = box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    values = {
        "xyxy": (x1, y1, x2, y2),
        "yxyx": (y1, x1, y2, x2),
        "xywh": (x1, y1, x2 - x1, y2 - y1),
        "xy": (x, y),
        "yx": (y, x),
    }[convention.order]
    return [value - convention.offset for value in values]


def _extent(convention: Convention, size: Size | None) -> tuple[float, float]:
    if convention.scale:
        return convention.scale, convention.scale
    assert size is not None
    return convention.seen(size)
