"""OSWorld-G: click a box or a polygon on a desktop, or say that the target isn't there."""

from snellen.benchmarks import coordinates, fields
from snellen.core.box import ABSENT
from snellen.core.item import Case, Item
from snellen.datasets.row import BadRow, Row


def to_case(row: Row) -> Case:
    shape = fields.text(row, "box_type").lower()
    elements = row.texts("GUI_types")
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "instruction"),
        images=fields.images(row),
        groups=fields.groups(row, target=shape) | ({"element": elements} if elements else {}),
    )
    if shape == "refusal":
        return Case(item=item, kind="point", gold=(ABSENT,))
    if shape == "bbox":
        pixels = coordinates.corners(coordinates.numbers(row, "box_coordinates", 4))
    elif shape == "polygon":  # In the Hub's copy it has two corners: those of the box around it.
        pixels = coordinates.numbers(row, "box_coordinates")
    else:
        raise BadRow(f'its box_type "{shape[:40]}" is not bbox, polygon or refusal')
    gold = coordinates.scaled(pixels, coordinates.size_of(row, item.images, "image_size"))
    return Case(item=item, kind="point", gold=(gold,))
