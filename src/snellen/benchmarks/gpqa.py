"""GPQA: graduate science questions, text only. The data names the right option; we shuffle."""

import random
from collections.abc import Iterator

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import STANDARD, Benchmark, Wanted, prompt
from snellen.benchmarks.published import Published
from snellen.core.hashing import uniform
from snellen.core.item import LETTERS, Case, Item
from snellen.core.protocol import Protocol
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import Hub

_WRONG = ("Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3")
_RIGHT = "Correct Answer"
_SETS = ("diamond", "main", "extended")


def _as_shown(row: Row) -> list[str]:
    """A result file's own order, to which its replies and its `answer` refer."""
    logged = [row.text(f"choice{number}", "") for number in range(1, 5)]
    if not row.has("answer"):
        return []
    return logged if any(logged) else list(row.letter_options())


def _shuffled(rows: list[Row], wanted: Wanted) -> Iterator[Row]:
    """By the seed and the item alone; or, as the authors do, by one generator over all rows."""
    generator = random.Random(wanted.seed)
    for row in rows:
        if shown := _as_shown(row):
            yield row.with_cells({"options": shown})
            continue
        order, id_ = [*_WRONG, _RIGHT], fields.row_id(row, "Record ID")
        if wanted.protocol == "official":
            generator.shuffle(order)
        else:
            order = [each for _, each in sorted((uniform(wanted.seed, id_, c), c) for c in order)]
        options = [row.text(column, "").strip() for column in order]
        yield row.with_cells({"options": options, "answer": LETTERS[order.index(_RIGHT)]})


def to_case(row: Row) -> Case:
    item = Item(
        id=fields.row_id(row, "Record ID"),
        question=fields.text(row, "Question"),
        options=row.texts("options"),
        groups=fields.groups(
            row,
            domain=fields.text(row, "High-level domain"),
            subdomain=fields.text(row, "Subdomain"),
        ),
    )
    return fields.answered(item, row.text("answer"))


GPQA = Benchmark(
    name="gpqa",
    title="Graduate science questions, text only (gated)",
    citation="Rein et al., arXiv:2311.12022",
    load=Published(
        hub=Hub(("Idavidrein/gpqa",)),
        columns=("Question", *_WRONG),
        answer=_RIGHT,
        places={name: (f"gpqa_{name}", "train") for name in _SETS},
        to_case=to_case,
        arrange=_shuffled,
    ),
    splits=_SETS,
    protocols={
        "standard": replace(STANDARD, prompt=prompt("gpqa")),
        "official": replace(STANDARD, prompt=prompt("gpqa"), parser="gpqa"),
        "lmms-eval": Protocol(method="rank", prompt=prompt("gpqa-lmms-eval"), parser="rank-sum"),
    },
)
