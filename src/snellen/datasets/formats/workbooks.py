"""A spreadsheet's cells, as they were typed."""

import struct
import zlib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from snellen.core.errors import InputError
from snellen.datasets.cells import as_text
from snellen.datasets.formats.ods import read_ods
from snellen.datasets.formats.sheets import CellIndex, Sheet
from snellen.datasets.formats.text import open_file
from snellen.datasets.formats.xls import read_xls
from snellen.datasets.formats.xlsx import read_xlsx

# zipfile raises a RuntimeError for a password or an unknown compression.
_READ_ERRORS = (
    *(CalamineError, BadZipFile, ParseError, ExpatError, zlib.error, struct.error),
    *(EOFError, ValueError, RuntimeError, LookupError, OSError, OverflowError),
)


def read_sheets(path: Path) -> dict[str, Sheet]:
    try:
        return _read_sheets(path)
    except _READ_ERRORS as error:
        raise InputError(f"{path}: it is damaged, or not a spreadsheet ({error})") from None


def _read_sheets(path: Path) -> dict[str, Sheet]:
    """Scan the file first, to refuse one that would exhaust memory in calamine."""
    by_name: dict[str, Sheet] = {}
    in_order: list[Sheet] = []
    with open_file(path) as file:
        if file.read(2) != b"PK":
            in_order = read_xls(path)
        else:
            with ZipFile(path) as archive:
                scan = read_ods if "content.xml" in archive.namelist() else read_xlsx
                by_name = scan(path, archive)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    by_name |= zip(book.sheet_names, in_order, strict=False)
    sheets = {name: by_name.get(name) or Sheet() for name in book.sheet_names}
    for name, sheet in sheets.items():
        grid = sheet.grid = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for row, column in _within(grid, sheet.picture_cells):
            grid[row][column] = ""
        for row, column in _within(grid, sheet.percent):
            if type(grid[row][column]) in (int, float):
                grid[row][column] = f"{Decimal(as_text(grid[row][column]) or 0).scaleb(2):f}%"
    return sheets


def _within(grid: list[list[Any]], places: list[CellIndex]) -> Iterator[CellIndex]:
    return ((row, at) for row, at in places if 0 <= row < len(grid) and 0 <= at < len(grid[row]))
