"""MM-Vet: open questions that each need several capabilities at once, graded by a judge."""

import re
from collections.abc import Iterator

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.item import Case, Item
from snellen.datasets.row import Row


def with_official_ids(rows: list[Row], _: Wanted) -> Iterator[Row]:
    """VLMEvalKit's `index` counts the same questions, from 1 or from 0."""
    first = 0 if any(fields.text(row, "index") == "0" for row in rows) else 1
    for row in rows:
        id_, index = fields.text(row, "question_id", "id"), fields.text(row, "index")
        if not id_:
            id_ = str(int(index) - first if re.fullmatch("[0-9]{1,9}", index) else row.position - 1)
        yield row.with_cells({"question_id": f"v1_{id_}" if id_.isdigit() else id_})


def to_case(row: Row) -> Case:
    """In the authors' mm-vet.json, `imagename` is a file in the folder `images` beside it."""
    if name := fields.text(row, "imagename"):
        row = row.with_cells({"image": f"images/{name}"})
    listed = ",".join(row.texts("capability") or row.texts("capabilities") or row.texts("category"))
    needs = tuple(sorted(set(re.findall(r"\w+", listed))))
    item = Item(
        id=row.text("question_id"),
        question=fields.text(row, "question"),
        images=fields.images(row),
        groups={"capability": needs, "combination": ("+".join(needs),)} if needs else {},
    )
    answer = re.sub(r"\s*(<AND>|<OR>)\s*", r" \1 ", fields.text(row, "answer"))
    return Case(item=item, kind="text", gold=(answer,) if answer else ())
