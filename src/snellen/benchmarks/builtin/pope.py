"""POPE: does the model see objects that aren't there? The absent ones are chosen in three ways."""

from collections.abc import Iterator

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.datasets.row import Row


def prepare_rows(rows: list[Row], wanted: Wanted) -> Iterator[Row]:
    """Remove the instruction, and repeat a VLMEvalKit row for each category that it lists."""
    for row in rows:
        question = fields.text(row, "question").removesuffix(" Please answer yes or no.")
        if not row.has("index"):
            yield row.with_cells({"question": question})
            continue
        for category in fields.text(row, "category").split(","):
            id_ = f"{row.text('index')}/{category}"
            yield row.with_cells({"question": question, "category": category, "id": id_})
