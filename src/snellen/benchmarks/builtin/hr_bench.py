"""HR-Bench: 200 questions about 4K and 8K pictures, each under four rotations of its options."""

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.hashing import digest
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def of_one_size(rows: list[Row], wanted: Wanted) -> list[Row]:
    """A copy without its README would merge `hr_bench_4k.parquet` and `hr_bench_8k.parquet`."""
    return [row for row in rows if f"_{wanted.split}" in row.origin.name] or rows


def to_case(row: Row) -> Case:
    """No column says which rows are one question, so they are matched by their text."""
    question, options = fields.text(row, "question"), row.letter_options()
    answer = fields.text(row, "answer")
    right = fields.text(row, answer) if answer else ""
    item = Item(
        id=fields.row_id(row, first=0),
        question=question,
        images=fields.images(row),
        options=options,
        groups=fields.groups(row, "category", rotation=fields.text(row, "cycle_category")),
        unit=digest(question, sorted(options), right)[:12],
    )
    return fields.answered(item, answer)
