"""Mantis-Eval: questions about several images at once."""

import re

from snellen.benchmarks import fields
from snellen.benchmarks.inline import listed, without_labels
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def _numbered(texts: list[str], images: int) -> list[str]:
    """Number the `<image>` markers. They take the last images, so any others go first."""
    markers = sum(text.count("<image>") for text in texts)
    numbered = (f"<image {number + 1}>" for number in range(max(0, images - markers), images))
    return [re.sub("<image>", lambda marker: next(numbered, marker[0]), text) for text in texts]


def to_case(row: Row) -> Case:
    images, form = row.images("images"), fields.text(row, "question_type")
    given = () if form == "short-answer" else row.texts("options")
    question, *written = _numbered([fields.text(row, "question"), *given], len(images))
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
