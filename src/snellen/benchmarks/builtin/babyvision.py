"""BabyVision: puzzles that need no knowledge, as choices or as blanks to fill."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    is_choice = fields.text(row, "ansType") == "choice"
    item = Item(
        id=fields.row_id(row, "taskId"),
        question=fields.text(row, "question"),
        images=fields.images(row),
        options=row.texts("options") if is_choice else (),
        groups=fields.groups(row, "type", "subtype", form=fields.text(row, "ansType")),
    )
    letter = fields.letter_at(fields.text(row, "choiceAns").removesuffix(".0"))
    return fields.answered(item, letter if is_choice else fields.text(row, "blankAns", "answer"))
