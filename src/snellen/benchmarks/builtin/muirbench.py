"""MuirBench: questions about several images, each with a twin that can't be answered."""

from snellen.benchmarks import fields
from snellen.benchmarks.markers import numbered
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    images = row.images("image_list") or fields.images(row)
    written = [fields.text(row, "question"), *fields.options(row, "options")]
    question, *options = numbered(written, len(images))
    id_, twin = fields.row_id(row, "idx"), fields.text(row, "counterpart_idx")
    item = Item(
        id=id_,
        question=question,
        images=images,
        options=tuple(options),
        groups=fields.groups(row, "task", "image_relation", "image_type"),
        cluster=min(id_, twin) if twin else None,
    )
    return fields.answered(item, fields.text(row, "answer"))
