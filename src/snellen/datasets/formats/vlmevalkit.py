"""Two features of VLMEvalKit's TSV files: images by reference, and rows that are rotations."""

import re
from collections import defaultdict

from msgspec.structs import replace

from snellen.datasets.cells import BadRow, Blob, as_text, parse_list
from snellen.datasets.images import is_embedded
from snellen.datasets.row import Row, Table

_ROTATION_OFFSET = 1_000_000


def follow_references(table: Table) -> Table:
    """Resolve `image` cells that hold the `index` of another row."""
    if not (table.column("index") and table.column("image")):
        return table
    holders = {
        row.text("index", "").strip(): row
        for row in table.readable
        if _holds_image(row.value("image"))
    }
    # The rows share one Image, which is then hashed once.
    images = {index: list(row.images("image")) for index, row in holders.items()}

    def follow(row: Row) -> Row:
        if row.fault:
            return row
        index, cell = row.text("index", "").strip(), row.value("image")
        if holders.get(index) is not row:
            index = as_text(cell).strip() if isinstance(cell, str | int | float) else ""
        return row.with_cells({"image": images[index]}) if index and index in images else row

    return replace(table, rows=tuple(map(follow, table.rows)))


def _holds_image(cell: object) -> bool:
    if isinstance(cell, str) and (listed := parse_list(cell)):
        cell = listed
    parts = cell if isinstance(cell, list) else [cell]
    return bool(parts) and all(
        isinstance(part, Blob) or (isinstance(part, str) and is_embedded(part)) for part in parts
    )


def rotation_units(table: Table) -> dict[int, str]:
    """Map the position of each rotated row to the index of its question's first row."""
    families: dict[object, list[Row]] = defaultdict(list)
    for row in table.rows if table.column("index") else ():
        try:
            index, options = row.text("index", "").strip(), row.letter_options()
            if options and row.has("g_index"):
                families[row.text("g_index")].append(row)
            elif options and re.fullmatch(r"[0-9]{1,18}", index):
                base = int(index) % _ROTATION_OFFSET
                families[base, row.text("question", ""), *sorted(options)].append(row)
        except BadRow:
            continue  # It is reported when its case is made.
    return {
        row.position: rows[0].text("index", "").strip()
        for rows in families.values()
        if len(rows) > 1
        for row in rows
    }
