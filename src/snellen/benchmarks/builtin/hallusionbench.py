"""HallusionBench: sets of figures, original and edited, that share their yes/no questions."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.datasets.row import BadRow, Row

# Joined by underscores, these are VLMEvalKit's `index`.
_ID_PARTS = ("category", "subcategory", "visual_input", "set_id", "figure_id", "question_id")


def to_case(row: Row) -> Case | None:
    parts = [fields.text(row, column) for column in _ID_PARTS]
    if not all(parts):
        parts = fields.text(row, "index", "id").split("_")
    if len(parts) != len(_ID_PARTS):
        raise BadRow(f"it needs {', '.join(_ID_PARTS)}, or an index such as VD_math_1_0_0_2")
    category, subcategory, visual_input, set_id, figure_id, question_id = parts
    if visual_input == "0":  # The authors' own file also has the questions without a picture.
        return None
    unit = f"{category}_{subcategory}_{set_id}"
    item = Item(
        id="_".join(parts),
        question=fields.text(row, "question"),
        images=fields.images(row) or row.images("filename"),
        slots={"figure_id": figure_id, "question_id": question_id},
        groups={"category": (category,), "subcategory": (f"{category}_{subcategory}",)},
        cluster=unit,
        unit=unit,
    )
    answer = fields.text(row, "gt_answer", "answer")
    return fields.answered(item, {"0": "no", "1": "yes"}.get(answer, answer))
