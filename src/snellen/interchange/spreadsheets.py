"""Tables for spreadsheets, in which text stays text whatever it begins with."""

import csv
import logging
import re
from collections.abc import Sequence
from io import BytesIO, StringIO
from typing import Any

from snellen.core.errors import InputError
from snellen.core.wording import count

log = logging.getLogger("snellen")

LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_575
_LIKE_A_FORMULA = re.compile(r"(?!-?\d+(?:\.\d+)?\Z)'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")

Rows = Sequence[dict[str, Any]]


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _LIKE_A_FORMULA.match(text[1:]) else text


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _grid(rows: Rows) -> list[list[Any]]:
    columns = columns_of(rows)
    return [columns, *([row.get(name) for name in columns] for row in rows)]


def to_csv(rows: Rows) -> str:
    text = StringIO()
    # Quoted throughout, or a spreadsheet that splits at semicolons would start a cell mid-reply.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for cells in _grid(rows):
        writer.writerow(escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def to_xlsx(rows: Rows) -> bytes:
    from xlsxwriter import Workbook

    if len(rows) > _MOST_ROWS:
        raise InputError(f"a sheet holds {_MOST_ROWS:,} rows at most. Export to Parquet or CSV.")
    file, cut = BytesIO(), 0
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for down, cells in enumerate(_grid(rows)):
            for across, cell in enumerate(cells):
                if isinstance(cell, str):
                    cut += len(cell) > LONGEST_CELL
                    sheet.write_string(down, across, cell[:LONGEST_CELL])
                elif cell is not None:
                    sheet.write_number(down, across, cell)
    if cut:
        log.warning("%s cut at a sheet's limit of %d characters", count(cut, "cell"), LONGEST_CELL)
    return file.getvalue()
