"""Mantis-Eval: questions about several images at once."""

import re

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, Benchmark, prompt
from snellen.benchmarks.inline import listed, without_labels
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub


def _numbered(texts: list[str], images: int) -> list[str]:
    """The `<image>` markers take the last images, so that any others go first."""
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


MANTIS_EVAL = Benchmark(
    name="mantis-eval",
    title="Reasoning over several images",
    citation="Jiang et al., arXiv:2405.01483",
    load=Published(
        hub=Hub(("TIGER-Lab/Mantis-Eval",)),
        columns=("id", "question_type", "question", "options", "images"),
        to_case=to_case,
    ),
    splits=("test",),
    protocols={
        "standard": replace(STANDARD, prompt=prompt("mantis-eval")),
        "official": replace(
            STANDARD, prompt=prompt("mantis-eval-official"), parser="mantis", scorer="verbatim"
        ),
        "lmms-eval": replace(
            LMMS_EVAL,
            prompt=prompt("mantis-eval-lmms-eval"),
            max_tokens=64,
            temperature=0.2,
            parser="mantis",
            scorer="verbatim",
        ),
    },
)
