"""MMVP: pairs of similar pictures, with one question and opposite answers."""

import re

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import BadRow, Row

_LABEL = re.compile(r"\([a-z]\)")


def to_case(row: Row) -> Case:
    index, written = fields.row_id(row), fields.text(row, "options")
    if not index.isdecimal() or len(index) > 18:
        raise BadRow(f'the index "{index[:40]}" is not a whole number')
    options = tuple(text.strip() for text in _LABEL.split(written)[1:]) or row.letter_options()
    item = Item(
        id=index,
        question=fields.text(row, "question"),
        # The authors' table names no picture.
        images=fields.images(row) or (row.files.image(f"{index}.jpg"),),
        options=options,
        unit=str((int(index) + 1) // 2),
    )
    return fields.answered(item, fields.text(row, "Correct Answer", "answer").strip("()").upper())
