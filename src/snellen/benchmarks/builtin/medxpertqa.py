"""MedXpertQA's multimodal part: board-exam questions with clinical images."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.cells import as_text
from snellen.datasets.row import BadRow, Row


def to_case(row: Row) -> Case:
    """The question repeats the options, which are an object from letter to text."""
    options = row.value("options")
    if not isinstance(options, dict):
        raise BadRow("its options are not an object from letter to text")
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "question").partition("\nAnswer Choices:")[0].strip(),
        images=tuple(map(row.files.image, row.texts("images"))),
        options=tuple(as_text(text).strip() for _, text in sorted(options.items())),
        groups=fields.groups(row, "medical_task", "body_system", "question_type"),
    )
    return fields.answered(item, fields.text(row, "label"))
