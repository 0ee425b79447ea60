"""CV-Bench: counting and spatial relations in 2D, depth and distance in 3D."""

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, STANDARD, VLMEVALKIT, Benchmark, prompt
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.core.protocol import Metric
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub

_ITEMS_IN_2D = 1438

_TOTAL = Metric(macro=("type", "source"))
_METRICS = (
    _TOTAL,
    *(replace(_TOTAL, name=part.lower(), where={"type": (part,)}) for part in ("2D", "3D")),
)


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


CV_BENCH = Benchmark(
    name="cv-bench",
    title="Counting, spatial relations, depth and distance",
    citation="Tong et al., arXiv:2406.16860",
    load=Published(
        hub=Hub(("nyu-visionx/CV-Bench",)),
        columns=("question", "prompt", "choices|A", "type|split", "source", fields.IMAGE),
        to_case=to_case,
    ),
    splits=("test",),
    protocols={
        "standard": replace(STANDARD, prompt=prompt("cv-bench"), metrics=_METRICS),
        "official": replace(
            STANDARD, prompt=prompt("cv-bench-official"), parser="cv-bench", metrics=_METRICS
        ),
        "lmms-eval": replace(
            LMMS_EVAL,
            prompt=prompt("cv-bench-lmms-eval"),
            max_tokens=1024,
            parser="first-letter",
            metrics=tuple(replace(metric, macro=()) for metric in _METRICS),
        ),
        "vlmevalkit": replace(VLMEVALKIT, prompt=prompt("original"), metrics=_METRICS),
    },
)
