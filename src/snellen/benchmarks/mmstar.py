"""MMStar: questions from other benchmarks that can't be answered without the image."""

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT, Benchmark, prompt
from snellen.benchmarks.inline import listed, split_options
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.core.protocol import Metric
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub


def to_case(row: Row) -> Case:
    original = question = fields.text(row, "question")
    if options := row.letter_options():
        original = f"{question}\nOptions: {listed(options, '{}: {}', ', ')}"
    else:
        question, options = split_options(original)
    item = Item(
        id=fields.row_id(row, first=0),
        question=question,
        images=fields.images(row),
        options=options,
        slots=fields.slots(original=original),
        groups=fields.groups(row, "category", "l2-category"),
    )
    return fields.answered(item, fields.text(row, "answer"))


MMSTAR = Benchmark(
    name="mmstar",
    title="Six abilities, in questions that need the image",
    citation="Chen et al., arXiv:2403.20330",
    load=Published(
        hub=Hub(("Lin-Chen/MMStar",)),
        columns=("index", "question", "category", "l2_category", fields.IMAGE),
        to_case=to_case,
    ),
    splits=("val",),
    protocols={
        "standard": replace(STANDARD, prompt=prompt("mmstar")),
        "official": replace(STANDARD, prompt=prompt("mmstar-official"), parser="mmstar"),
        "lmms-eval": replace(
            LMMS_EVAL, prompt=prompt("mmstar-lmms-eval"), metrics=(Metric(macro=("l2-category",)),)
        ),
        "vlmevalkit": VLMEVALKIT,
    },
)
