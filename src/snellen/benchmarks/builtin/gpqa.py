"""GPQA: graduate science questions, text only. The data names the right option; we shuffle."""

import random
from collections.abc import Iterator

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.hashing import uniform
from snellen.core.item import LETTERS
from snellen.datasets.row import Row

_WRONG = ("Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3")
_RIGHT = "Correct Answer"


def _as_shown(row: Row) -> list[str]:
    """Return the options in a result file's own order, to which its replies refer."""
    logged = [row.text(f"choice{number}", "") for number in range(1, 5)]
    if not row.has("answer"):
        return []
    return logged if any(logged) else list(row.letter_options())


def shuffled(rows: list[Row], wanted: Wanted) -> Iterator[Row]:
    """Shuffle by seed and item or, for `official`, with one generator over all rows."""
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
