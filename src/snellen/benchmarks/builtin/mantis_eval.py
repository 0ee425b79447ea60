"""Mantis-Eval: questions about several images at once."""

from snellen.benchmarks import fields
from snellen.benchmarks.inline import listed, without_labels
from snellen.benchmarks.markers import numbered
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    images, form = row.images("images"), fields.text(row, "question_type")
    given = () if form == "short-answer" else row.texts("options")
    question, *written = numbered([fields.text(row, "question"), *given], len(images))
    options = without_labels(written)
    item = Item(
        id=fields.row_id(row),
        question=question,
        images=images,
        options=options,
        slots=fields.slots(
            written_options="\n".join(written)
            if options != tuple(written)
            else listed(options, "({}) {}"),
            python_list=repr(written) if written else "",
        ),
        groups=fields.groups(row, "category", form=form),
    )
    return fields.answered(item, fields.text(row, "answer"))
