"""MMBench and CCBench: a question counts if it is answered under every rotation of its options."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import BadRow, Row

_ROTATION_OFFSET = 1_000_000


def to_case(row: Row) -> Case:
    """Each rotation is a row of the data, and its index says which question it belongs to."""
    index, hint = row.text("index").strip(), fields.text(row, "hint")
    if not index.isdecimal() or len(index) > 18:
        raise BadRow(f'the index "{index[:40]}" is not a whole number')
    rotation, base = divmod(int(index), _ROTATION_OFFSET)
    item = Item(
        id=index,
        question=fields.text(row, "question"),
        images=fields.images(row),
        options=row.letter_options(),
        slots=fields.slots(hint=hint, hint_and_space=hint and f"{hint} "),
        groups=fields.groups(row, "l2-category", "category", rotation=str(rotation)),
        unit=fields.text(row, "g_index") or str(base),
    )
    return fields.answered(item, fields.text(row, "answer"))
