"""Reads a corrections file: rows of `id` and `answer`, where null drops the item."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from snellen.core.errors import InputError
from snellen.datasets.formats.tables import read_rows
from snellen.datasets.formats.text import find_encoding
from snellen.datasets.row import BadRow, Row, column_key

_COLUMNS = ("id", "answer")


def read_corrections(path: Path) -> dict[str, Row]:
    """Return the rows by item id. The JSON of `snellen check --against` is such a file too."""
    found: dict[str, Row] = {}
    for row in _rows(path):
        try:
            item_id = row.text("id").strip()
            if not item_id:
                raise BadRow("the id is empty")
            if "answer" not in map(column_key, row.cells):
                raise BadRow('it has no "answer". Write null to drop the item.')
            earlier = found.setdefault(item_id, row)
            if earlier.text("answer") != row.text("answer"):
                raise BadRow(f'the id "{item_id}" has another answer at {earlier.where}')
        except BadRow as error:
            raise InputError(f"{row.where}: {error}") from None
    return found


def drops(row: Row) -> bool:
    """Whether the answer is null. A CSV file or a spreadsheet has an empty cell for that."""
    return row.text("answer").strip().lower() in ("", "null")


def _rows(path: Path) -> list[Row]:
    with suppress(InputError, ValueError, RecursionError):  # `read_rows` says what is wrong.
        text = find_encoding(path).read()
        if not text.strip():
            return []
        document = json.loads(text)
        listed = document.get("overlaps") if isinstance(document, dict) else document
        if isinstance(listed, list) and all(isinstance(each, dict) for each in listed):
            return [Row(each, f"{path.name}, row {n}") for n, each in enumerate(listed, 1)]
    table = read_rows(path, _COLUMNS)
    table.require(_COLUMNS)
    for warning in table.warnings:
        logging.getLogger("snellen").warning("%s: %s", path, warning)
    return list(table.rows)
