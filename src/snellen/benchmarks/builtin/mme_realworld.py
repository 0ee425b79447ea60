"""MME-RealWorld: five options about a large picture from one of five fields."""

from snellen.benchmarks import fields
from snellen.benchmarks.inline import without_labels
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    ability, _, domain = fields.text(row, "category").partition("/")
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "question"),
        images=row.images("bytes") or fields.images(row),
        options=without_labels(fields.options(row, "multi-choice options")),
        groups=fields.groups(row, "l2-category", ability=ability.capitalize(), domain=domain),
    )
    return fields.answered(item, fields.text(row, "answer"))
