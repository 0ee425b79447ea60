"""OCRBench: 1,000 questions on text in images, a point each."""

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import STANDARD, Benchmark, prompt
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.core.protocol import Metric
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub


def to_case(row: Row) -> Case:
    item = Item(
        id=fields.row_id(row, first=0),
        question=fields.text(row, "question"),
        images=fields.images(row),
        groups=fields.groups(row, type=fields.text(row, "question_type", "category")),
    )
    return Case(item=item, kind="text", gold=tuple(filter(str.strip, row.texts("answer"))))


# Its rule looks for the gold text in the whole reply, so nothing may be cut from that.
_STANDARD = replace(
    STANDARD,
    prompt=prompt("question"),
    parser="raw",
    scorer="contains",
    metrics=(Metric(name="score", scale=1000.0), Metric()),
)

OCRBENCH = Benchmark(
    name="ocrbench",
    title="Text, documents and formulas in images",
    citation="Liu et al., arXiv:2305.07895",
    load=Published(
        hub=Hub(("echo840/OCRBench",)),
        columns=("question", "question_type|category", fields.IMAGE),
        to_case=to_case,
    ),
    splits=("test",),
    protocols={
        "standard": _STANDARD,
        "lmms-eval": replace(_STANDARD, max_tokens=128),
        "vlmevalkit": _STANDARD,
    },
)
