"""CSV, TSV and spreadsheets: grids of cells, with a header somewhere near the top."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from functools import partial
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.datasets.cells import HEAVY, BadRow, as_text, is_blank, lighten
from snellen.datasets.formats.row_counts import COUNT_AT, refuse_many_rows
from snellen.datasets.formats.text import MAX_LINE, TextFile, unix_line_ends
from snellen.datasets.row import Row, Table, column_key, refuse_large

_HEADER_WITHIN = 50
_FENCE = re.compile(r"\s*(```\w*|\x1a)\s*")
"""What a copy from Markdown, or an old Windows program, leaves after the rows."""

Cells = Sequence[Any]


def read_delimited(file: TextFile, header: Collection[str]) -> Table:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    dialect = _find_dialect(file, header)

    def count_rest(columns: int, titles: int) -> None:
        def rows() -> Iterator[Cells]:
            lenient: dict[str, Any] = dialect | {"strict": False}
            records = csv.reader((line for line, _ in file.lines()), **lenient)
            names = next(islice(records, titles, None), None)
            return (cells for cells in records if cells != names and any(map(str.strip, cells)))

        refuse_many_rows(file, columns, rows)

    try:
        return _to_table(file.path, _records(file, dialect), header, count_rest=count_rest)
    except csv.Error as error:
        # A hand-made TSV has no quoting: its quotation marks are part of the text.
        if dialect["delimiter"] == "\t":
            plain = list(_records(file, dialect | {"quoting": csv.QUOTE_NONE}))
            if len({len(cells) for cells in plain if len(cells) > 1}) == 1:
                return _to_table(file.path, plain, header)
        raise InputError(f"{file.path}, {error}") from None


def _find_dialect(file: TextFile, header: Collection[str]) -> dict[str, Any]:
    sample = file.read(2**16)

    def fit(delimiter: str) -> tuple[int, int]:
        top = list(islice(csv.reader(StringIO(sample, None), delimiter=delimiter), _HEADER_WITHIN))
        names = top[_find_header(top, header)] if top else []
        alike = sum(len(cells) == len(names) for cells in top) if len(names) > 1 else 0
        return _matches(names, header), alike

    usual = "\t" if file.path.suffix.lower() == ".tsv" else ","
    delimiter = max((usual, "\t", ",", ";", "|"), key=fit)
    spaced = delimiter != "\t" and sample.count(f"{delimiter} ") * 2 > sample.count(delimiter)
    return {"delimiter": delimiter, "skipinitialspace": spaced, "strict": True}


def _records(file: TextFile, dialect: dict[str, Any]) -> Iterator[Cells]:
    start = end = file.start

    def lines() -> Iterator[str]:
        nonlocal end
        for line, end in file.lines():  # noqa: B007
            yield line

    count = 0
    try:
        for cells in csv.reader(lines(), **dialect):
            count += 1
            if end - start > HEAVY:
                cells = lighten(cells, partial(_reread, file, dialect, start, end))
            start = end
            yield cells
    except (csv.Error, BadRow):
        raise csv.Error(
            f"row {count + 1}: a quotation mark is out of place or never closed. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _reread(file: TextFile, dialect: dict[str, Any], start: int, end: int) -> list[str]:
    record = file.between(start, end)
    if '"' not in record and not dialect["skipinitialspace"]:  # Far faster than `csv`.
        return record.rstrip("\r\n").split(dialect["delimiter"])
    try:
        return next(csv.reader([record], **dialect), [])
    except csv.Error as error:
        raise ValueError(error) from None


def read_workbook(path: Path, header: Collection[str]) -> Table:
    """Read the sheet whose header fits best, or else the first that isn't empty."""
    from snellen.datasets.formats.sheet_layout import Layout, fill_merged
    from snellen.datasets.formats.workbooks import read_sheets

    sheets = {name: sheet for name, sheet in read_sheets(path).items() if sheet.grid}
    if not sheets:
        return Table(str(path), (), ())
    spans = {name: fill_merged(path, sheet) for name, sheet in sheets.items()}
    tops = {name: _find_header(sheet.grid, header) for name, sheet in sheets.items()}
    fits = {name: _matches(sheet.grid[tops[name]], header) for name, sheet in sheets.items()}
    best = max(sheets, key=fits.__getitem__)
    sheet, top = sheets[best], tops[best]
    rows = sum(not all(map(is_blank, cells)) for cells in islice(sheet.grid, top + 1, None))
    refuse_large(path, sum(not is_blank(name) for name in sheet.grid[top]), rows)
    layout = Layout(path, sheet, top, spans[best])
    table = _to_table(path, sheet.grid, header, faults=layout.faults)
    # A sheet of open questions fits less well than one with options, and is data all the same.
    others = [name for name in sheets if name != best and fits[name] >= min(2, fits[best])]
    warnings = [f'only the sheet "{best}" was read, not "{other}"' for other in others]
    warnings += (*layout.warnings, *table.warnings)
    for column in table.columns:
        dated = [row for row in table.rows if isinstance(row.cells.get(column), date | time)]
        # Among other values, a date is what a spreadsheet makes of 3/4 or 1-2.
        if 0 < len(dated) < sum(not is_blank(row.cells.get(column)) for row in table.rows):
            warnings.append(
                f'"{column}" holds {len(dated)} date(s) among other values, the first at '
                f"{dated[0].where}. If the spreadsheet retyped them, format the column as text."
            )
    return replace(table, warnings=tuple(warnings))


def _matches(cells: Cells, header: Collection[str]) -> int:
    names = {column_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return len(names & set(map(column_key, header)))


def _find_header(grid: Sequence[Cells], header: Collection[str]) -> int:
    """Return the row with most of these names, or else the first that is too wide for a title."""
    top = grid[:_HEADER_WITHIN]
    matches = [_matches(cells, header) for cells in top]
    if any(matches):
        return matches.index(max(matches))
    filled = [sum(not is_blank(cell) for cell in cells) for cells in top]
    return next((at for at, count in enumerate(filled) if count * 2 > max(filled)), 0)


def _to_table(
    path: Path,
    grid: Iterable[Cells],
    header: Collection[str],
    *,
    faults: Mapping[int, str] = {},
    count_rest: Callable[[int, int], None] | None = None,
) -> Table:
    """Build a table. `faults` is by row from 0; `count_rest` takes the column and title counts."""
    rest = iter(grid)
    top = list(islice(rest, _HEADER_WITHIN))
    if not top:
        return Table(str(path), (), ())
    at = _find_header(top, header)
    names = [as_text(cell).strip() for cell in top[at]]
    columns = tuple(filter(None, names))
    refuse_large(path, len(columns))
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise InputError(f'{path}, row {at + 1}: two columns are named "{twice}". Rename one.')
    rows: list[Row] = []
    origin = path.absolute()
    # The first column may be the index that pandas writes without a name.
    nameless, stray = [n for n, name in enumerate(names) if n and not name], None
    for number, cells in enumerate(chain(top[at + 1 :], rest), at + 2):
        if all(map(is_blank, cells)) or cells == top[at]:  # Joined files repeat their header.
            continue
        if _FENCE.fullmatch(str(cells[0])) and all(map(is_blank, cells[1:])):
            continue
        refuse_large(path, len(columns), len(rows) + 1)
        if count_rest and len(rows) == COUNT_AT:
            count_rest(len(columns), at)
        stray = stray or next(((number, n) for n in nameless if _is_filled(cells, n)), None)
        fault = faults.get(number - 1, "")
        if not all(map(is_blank, cells[len(names) :])):
            fault = (
                f"it has {len(cells)} cells, but the header has {len(names)}. "
                "Put quotes around a cell that holds the separator."
            )
        named = dict.fromkeys(columns, "") | {
            name: unix_line_ends(cell) if isinstance(cell, str) and "\r" in cell else cell
            for name, cell in zip(names, cells, strict=False)
            if name
        }
        rows.append(Row(named, f"{path.name}, row {number}", len(rows) + 1, origin, fault))
    warnings = (
        [f"column {stray[1] + 1} has no name, so it is not read. Row {stray[0]} has a value there."]
        if stray
        else []
    )
    return Table(str(path), columns, tuple(rows), warnings=tuple(warnings))


def _is_filled(cells: Cells, column: int) -> bool:
    return column < len(cells) and not is_blank(cells[column])
