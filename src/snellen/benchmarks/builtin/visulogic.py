"""VisuLogic: pictures in which a rule is to be found, each with four drawn options."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    """The authors' rows name a file in images.zip; other copies hold the picture."""
    name = fields.text(row, "image_path")
    item = Item(
        id=fields.row_id(row, first=0),
        question=fields.text(row, "question"),
        images=row.images("image") or ((row.files.image(name),) if name else ()),
        options=tuple("ABCD"),
        groups=fields.groups(row, tag=fields.text(row, "tag", "category")),
    )
    return fields.answered(item, fields.text(row, "label", "answer"))
