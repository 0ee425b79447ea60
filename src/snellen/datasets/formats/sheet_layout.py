"""Gives each row of a sheet the merged cells and the pictures that a person sees in it."""

import re
from pathlib import Path

from snellen.core.errors import InputError
from snellen.core.wording import count
from snellen.datasets.cells import as_text, is_blank
from snellen.datasets.formats.sheets import CellIndex, PastedImage, Sheet, refuse_span
from snellen.datasets.own.media_columns import LIKE_GOLD
from snellen.datasets.row import MAX_CELLS, column_key

_IMAGE = re.compile(r"images?|image ?(\d{1,3}|path|url)")
_NEVER_A_PICTURE = ("question", "id", "index", "hint", "cluster")


def fill_merged(path: Path, sheet: Sheet) -> dict[CellIndex, range]:
    """Copies a merged cell's value down, and returns the rows that each such place belongs to.

    Not across: a title or an option that is merged over two columns is still one.
    """
    grid = sheet.grid
    merged = [(rows[: max(0, len(grid) - rows.start)], at) for rows, at in sheet.merged]
    refuse_span(path, sum(len(rows) for rows, _ in merged), MAX_CELLS)
    spans = {(row, column): rows for rows, column in merged if len(rows) > 1 for row in rows}
    own = {each.row for each in sheet.pictures if (each.row, each.column) not in spans}
    # A row with nothing of its own is the lower half of a tall one.
    filled = {row for row, _ in spans if row in own or not all(map(is_blank, grid[row]))}
    for (row, column), rows in spans.items():
        if row in filled and column < len(grid[row]) and is_blank(grid[row][column]):
            grid[row][column] = grid[rows.start][column]
    return spans


class Layout:
    """Puts a sheet's pictures into its cells, and collects what is wrong or lost."""

    def __init__(
        self, path: Path, sheet: Sheet, header: int, spans: dict[CellIndex, range]
    ) -> None:
        self.faults: dict[int, str] = {}
        """By row, from 0."""
        self.warnings: list[str] = []
        self._grid, self._header, self._spans = sheet.grid, header, spans
        self._keys = [column_key(as_text(name)) for name in sheet.grid[header]]
        self._images = [at for at, key in enumerate(self._keys) if _IMAGE.fullmatch(key)]
        rows = range(header + 1, len(sheet.grid))
        self._named = {r for r in rows if any(self._has(r, column) for column in self._images)}
        self._note_valueless(sheet)
        self._place(sorted(sheet.pictures, key=lambda each: (each.row, each.column)))
        if unread := sheet.unreadable_pictures:
            why = "pictures pasted into an xls file can't be read. Save it as xlsx."
            if not self._named and (self._images or unread > 1):  # A lone one may be a logo.
                raise InputError(f"{path}: {why}")
            self.warnings.append(why)

    def _has(self, row: int, column: int) -> bool:
        return column < len(self._keys) and not is_blank(self._grid[row][column])

    def _is_data(self, row: int) -> bool:
        return self._header < row < len(self._grid) and not all(map(is_blank, self._grid[row]))

    def _note_valueless(self, sheet: Sheet) -> None:
        lost = [
            (row, column)
            for row, column in sheet.valueless
            if self._is_data(row) and column < len(self._keys) and self._keys[column]
            if not self._has(row, column)
        ]
        what = "an error, or a formula that was saved without its value"
        for row, column in lost:
            if column in self._images:
                self.faults[row] = f"its image cell holds {what}"
        if others := [(row, column) for row, column in lost if column not in self._images]:
            row, column = others[0]
            self.warnings.append(
                f"{count(len(others), 'cell')} with {what}, such as "
                f'"{self._grid[self._header][column]}" in row {row + 1}, will be read as empty'
            )

    def _place(self, pictures: list[PastedImage]) -> None:
        placed = [(each, self._add_to_cells(each)) for each in pictures]
        with_image = self._named.union(*(rows for _, rows in placed))
        for picture, rows in placed:
            for row in picture.covered if rows else ():
                if row not in with_image and self._is_data(row):
                    self.faults[row] = (
                        f"the picture of row {picture.row + 1} also lies over this row. "
                        "If it is for both, merge their cells; if not, fit it into its own row."
                    )
        unsent = [each for each, rows in placed if not rows]
        self._warn(unsent, "not sent: it is in no row of data, or in one that names its own image")
        cropped = [each for each, rows in placed if rows and each.cropped]
        self._warn(cropped, "sent whole, though it is cropped in the sheet")

    def _warn(self, pictures: list[PastedImage], what: str) -> None:
        if pictures:
            more = f" (and {len(pictures) - 1:,} more)" if len(pictures) > 1 else ""
            self.warnings.append(f"the picture at row {pictures[0].row + 1}{more} is {what}")

    def _add_to_cells(self, picture: PastedImage) -> list[int]:
        """Add a picture to its cells, and return their rows."""
        row = picture.row
        span = self._spans.get((row, picture.column), range(row, row + 1))
        rows = [at for at in span if self._is_data(at)]
        if not rows:
            if row > self._header and not self._named:
                self._refuse_stray(row)
            return []
        if not (rows := [at for at in rows if at not in self._named or self._is_free(picture, at)]):
            return []
        column = picture.column if self._is_free(picture, rows[0]) else self._image_column()
        if len(span) == 1:
            rows = [at for at in self._spans.get((row, column), span) if self._is_data(at)]
        for at in rows:
            cell = self._grid[at][column]
            self._grid[at][column] = [*(cell if isinstance(cell, list) else []), picture.image]
        return rows

    def _refuse_stray(self, row: int) -> None:
        above = next(
            (at for at in range(min(row, len(self._grid)), self._header, -1) if self._is_data(at)),
            None,
        )
        if above is not None:
            self.faults[above] = (
                f"a picture lies below it, in the empty row {row + 1}. "
                "Move it into the row of its question, or delete it."
            )

    def _is_free(self, picture: PastedImage, row: int) -> bool:
        """Whether the picture stays in the column that it lies in, and not in `image`."""
        column = picture.column
        key = self._keys[column] if column < len(self._keys) else ""
        if not key or key in _NEVER_A_PICTURE:
            return False
        cell = self._grid[row][column]
        # One over an explanation must not reach the model.
        hidden = key not in ("answer", "answers") and bool(LIKE_GOLD.search(key))
        return is_blank(cell) or isinstance(cell, list) or hidden

    def _image_column(self) -> int:
        if not self._images:
            self._images.append(len(self._keys))
            self._keys.append("image")
            header = list(self._grid[self._header])
            for cells in self._grid:
                cells.append("image" if cells == header else "")
        return self._images[0]
