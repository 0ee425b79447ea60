"""ScreenSpot, its v2 and ScreenSpot-Pro: click the element that an instruction needs."""

from snellen.benchmarks import coordinates, fields
from snellen.core.image import Image
from snellen.core.item import Case, Item
from snellen.datasets.row import Row

_PLATFORMS = {
    **dict.fromkeys(("ios", "android"), "mobile"),
    **dict.fromkeys(("windows", "macos"), "desktop"),
    **dict.fromkeys(("gitlab", "shop", "forum", "tool"), "web"),
}
_LARGEST_SHARE = 2
"""A box with a larger value is in pixels. A share passes 1 where a box overhangs the picture."""


def to_case(row: Row) -> Case:
    """The Hub's copies have corners from 0 to 1. The authors' have x, y, w, h in pixels."""
    images, box = _screenshot(row), coordinates.numbers(row, "bbox", 4)
    if max(box) < _LARGEST_SHARE:
        gold = coordinates.scaled(box, (1, 1))
    else:
        gold = coordinates.scaled(coordinates.corners(box), coordinates.size_of(row, images))
    source = fields.text(row, "data_source").lower()
    groups = fields.groups(
        row,
        platform=_PLATFORMS.get(source, source),
        type=fields.text(row, "data_type"),
        source=source,
    )
    return _case(row, images, groups, gold)


def to_pro_case(row: Row) -> Case:
    """Its boxes are corners in pixels."""
    images, box = _screenshot(row), coordinates.numbers(row, "bbox", 4)
    size = coordinates.size_of(row, images, "img_size") if max(box) >= _LARGEST_SHARE else (1, 1)
    groups = fields.groups(
        row, "group", "application", "platform", type=fields.text(row, "ui_type")
    )
    return _case(row, images, groups, coordinates.scaled(box, size))


def _screenshot(row: Row) -> tuple[Image, ...]:
    return fields.images(row) or tuple(map(row.files.image, row.texts("img_filename")))


def _case(
    row: Row, images: tuple[Image, ...], groups: dict[str, tuple[str, ...]], gold: str
) -> Case:
    question = fields.text(row, "instruction")
    item = Item(id=fields.row_id(row), question=question, images=images, groups=groups)
    return Case(item=item, kind="point", gold=(gold,))
