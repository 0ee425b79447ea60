"""Q-Bench2: comparing the quality of two images."""

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import LMMS_EVAL, Benchmark, prompt
from snellen.benchmarks.published import Published
from snellen.core.item import Case, Item
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub


def to_case(row: Row) -> Case:
    """The authors' JSON Lines have `candidates`, and the pair joined into one picture."""
    options = row.texts("candidates") or [row.text(f"option{at}", "N/A") for at in range(4)]
    item = Item(
        id=fields.row_id(row, first=0),
        question=fields.text(row, "question"),
        images=row.images("image1", "image2") or row.images("img_path"),
        options=tuple(option for option in options if option != "N/A"),
        groups=fields.groups(
            row,
            type=fields.text(row, "question_type", "type"),
            concern=fields.text(row, "question_concern", "concern"),
        ),
    )
    return fields.answered(item, fields.text(row, "correct_choice", "correct_ans", "answer"))


Q_BENCH2 = Benchmark(
    name="q-bench2",
    title="Low-level quality, compared between two images",
    citation="Zhang et al., arXiv:2402.07116",
    load=Published(
        hub=Hub(("q-future/Q-Bench2-HF",)),
        columns=("question", "option0|candidates", "image1|img_path", "image2|img_path"),
        answer="correct_choice|correct_ans",
        unanswered=("test",),
        to_case=to_case,
    ),
    splits=("dev", "test"),
    protocols={
        "lmms-eval": replace(
            LMMS_EVAL,
            prompt=prompt("q-bench2-lmms-eval"),
            max_tokens=32,
            parser="lmms-eval-mmmu",
            guess="per-item",
        ),
    },
)
