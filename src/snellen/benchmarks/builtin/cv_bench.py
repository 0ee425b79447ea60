"""CV-Bench: counting and spatial relations in 2D, depth and distance in 3D."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import Row

_ITEMS_IN_2D = 1438


def to_case(row: Row) -> Case:
    part, id_ = fields.text(row, "type", "split"), fields.row_id(row, "idx")
    if part == "3D" and row.has("index") and id_.isdecimal() and not row.has("idx"):
        id_ = str(_ITEMS_IN_2D + int(id_))  # VLMEvalKit has two files, each counted from 0.
    question, whole = fields.text(row, "question"), fields.text(row, "prompt")
    # Some prompts have a sentence between the question and its options.
    lead_in = whole.removeprefix(question).partition("\n")[0] if whole.startswith(question) else ""
    source, scene = fields.text(row, "source"), fields.text(row, "source_filename")
    item = Item(
        id=id_,
        question=question,
        images=fields.images(row),
        options=fields.options(row, "choices"),
        slots=fields.slots(original=whole, lead_in=lead_in),
        groups=fields.groups(
            row, type=part, source=source, task=fields.text(row, "task", "category")
        ),
        # Boxes are drawn on a scene for each question, so related images differ in their bytes.
        cluster=f"{source}/{scene}" if scene else None,
    )
    return fields.answered(item, fields.text(row, "answer"))
