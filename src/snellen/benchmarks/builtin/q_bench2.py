"""Q-Bench2: comparing the quality of two images."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    """The authors' JSON Lines have `candidates`, and the pair joined into one picture."""
    options = row.texts("candidates") or [row.text(f"option{at}", "N/A") for at in range(4)]
    item = Item(
        id=fields.row_id(row, first=0),
        question=fields.text(row, "question"),
        images=row.images("image1", "image2") or row.images("img_path"),
        options=tuple(option for option in options if option != "N/A"),
        groups=fields.groups(
            row,
            type=fields.text(row, "question_type", "type"),
            concern=fields.text(row, "question_concern", "concern"),
        ),
    )
    return fields.answered(item, fields.text(row, "correct_choice", "correct_ans", "answer"))
