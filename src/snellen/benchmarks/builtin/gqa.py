"""GQA: compositional questions, made from photos' scene graphs."""

from pathlib import Path

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.item import Case, Item
from snellen.datasets.cases import needs_media
from snellen.datasets.cells import as_text
from snellen.datasets.own.mapping import read_mapping
from snellen.datasets.row import Row
from snellen.datasets.sources.hub import load_rows

_PICTURES = "testdev_balanced_images"


def with_pictures(rows: list[Row], wanted: Wanted) -> list[Row]:
    """On the Hub the pictures are a config of their own. A copy may have `ID.jpg` instead."""
    if not (needs_media() and rows and rows[0].has("imageId")) or rows[0].has("image"):
        return rows
    if wanted.data and not (wanted.data / _PICTURES).is_dir():
        return rows
    hub, split = read_mapping(Path(__file__).with_suffix(".toml"), True).locate(wanted.split)
    table = load_rows(
        replace(hub, configs=(_PICTURES,)), split, local=wanted.data, columns=("id", "image")
    )
    pictures = {row.text("id"): list(row.images("image")) for row in table.readable}
    return [row.with_cells({"image": pictures.get(row.text("imageId", ""))}) for row in rows]


def to_case(row: Row) -> Case:
    types = row.value("types")
    types = types if isinstance(types, dict) else {}
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "question"),
        images=fields.images(row) or (row.files.image(f"{row.text('imageId', '')}.jpg"),),
        groups=fields.groups(
            row, structure=as_text(types.get("structural")), subject=as_text(types.get("semantic"))
        ),
    )
    return fields.answered(item, fields.text(row, "answer"))
