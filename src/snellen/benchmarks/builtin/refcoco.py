"""RefCOCO, RefCOCO+ and RefCOCOg: box the object that a phrase refers to."""

from collections.abc import Iterator
from contextlib import suppress

from snellen.benchmarks import coordinates, fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.item import Case, Item
from snellen.datasets.row import BadRow, Row


def each_phrase(rows: list[Row], wanted: Wanted) -> Iterator[Row]:
    """A row is an object with its phrases, and each phrase is an item."""
    for row in rows:
        shared = {}
        with suppress(BadRow):  # `to_case` reports it.
            shared["image"] = list(fields.images(row))  # So that the picture is read once.
        id_ = fields.row_id(row, "question_id")
        for number, phrase in enumerate(row.texts("answer") or ("",), 1):
            yield row.with_cells({**shared, "id": f"{id_}-{number}", "phrase": phrase})


def to_case(row: Row) -> Case:
    if not (phrase := fields.text(row, "phrase")):
        raise BadRow('it has no phrase in "answer"')
    images = fields.images(row)
    box = coordinates.corners(coordinates.numbers(row, "bbox", 4))
    gold = coordinates.scaled(box, coordinates.size_of(row, images))
    return Case(
        item=Item(id=row.text("id"), question=phrase, images=images), kind="box", gold=(gold,)
    )
