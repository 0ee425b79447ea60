"""What calamine doesn't report of an ods file: its size, merged cells, styles and pictures."""

import re
from bisect import bisect_right
from pathlib import Path
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from snellen.datasets.formats.sheets import (
    PastedImage,
    Sheet,
    packed_image,
    refuse_span,
    refuse_unpacked,
    rows_under,
)
from snellen.datasets.row import MAX_CELLS, refuse_large

_CELLS = ("table:table-cell", "table:covered-table-cell")
_POINTS = {"pt": 1, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75}
_LENGTH = re.compile(rf"(-?[\d.]+)({'|'.join(_POINTS)})")
_USUAL_HEIGHT = 12.8

Attributes = dict[str, str]


def read_ods(path: Path, archive: ZipFile) -> dict[str, Sheet]:
    """The sheets by name, without their values. Refuses a file that is too large to unpack."""
    parts = (part for part in archive.infolist() if not part.filename.startswith("Pictures/"))
    refuse_unpacked(path, sum(part.file_size for part in parts))
    scan, parser = _Scan(path, set(archive.namelist())), ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = scan.start, scan.end
    parser.CharacterDataHandler = lambda text: scan.add_text(len(text))
    with archive.open("content.xml") as file:
        while chunk := file.read(2**22):
            parser.Parse(chunk)
    return scan.sheets


def _points(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _POINTS[found[2]] if found else 0


def _count(attributes: Attributes, name: str) -> int:
    return max(1, int(attributes.get(name, 1)))


class _Scan:
    """Follows the XML as a stream. Equal rows and cells are stored once, with a count."""

    def __init__(self, path: Path, members: set[str]) -> None:
        self.sheets: dict[str, Sheet] = {}
        self._path, self._members = path, members
        self._style, self._style_heights = "", dict[str, float]()
        self._cropping_styles: set[str] = set()
        self._cells_before = self._text = 0
        self._begin_sheet()

    def _begin_sheet(self) -> None:
        self._sheet = Sheet()
        self._row = self._column = self._height = self._width = self._filled_rows = 0
        self._rows = self._columns = 1
        self._heights: list[tuple[int, float]] = [(0, _USUAL_HEIGHT)]
        self._frame: Attributes | None = None
        self._images: list[tuple[int, int, Attributes, str]] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in _CELLS:
            self._cell(attributes)
        elif tag == "table:table-row":
            self._column, self._rows = 0, _count(attributes, "table:number-rows-repeated")
            height = self._style_heights.get(attributes.get("table:style-name", ""), _USUAL_HEIGHT)
            if height != self._heights[-1][1]:
                self._heights.append((self._row, height))
        elif tag == "text:s":
            self.add_text(_count(attributes, "text:c"))
        elif tag == "table:table":
            self._begin_sheet()
            self.sheets[attributes.get("table:name", "")] = self._sheet
        elif tag == "draw:frame":
            self._frame = attributes
        elif tag == "draw:image" and self._frame is not None:
            link = attributes.get("xlink:href", "(a lost picture)")
            self._images.append((self._row, self._column, self._frame, link))
            self._frame = None  # Further images in a frame are other formats of the same one.
        elif tag.startswith("style:"):
            self._note_style(attributes)

    def end(self, tag: str) -> None:
        if tag in _CELLS:
            self._column, self._columns = self._column + self._columns, 1
        elif tag == "table:table-row":
            self._row, self._rows = self._row + self._rows, 1
        elif tag == "table:table":
            self._cells_before += self._height * self._width
            self._sheet.pictures = [self._pasted(*each) for each in self._images]

    def add_text(self, length: int) -> None:
        self._text += length * self._rows * self._columns
        refuse_unpacked(self._path, self._text)

    def _note_style(self, attributes: Attributes) -> None:
        self._style = attributes.get("style:name", self._style)
        if height := _points(attributes.get("style:row-height", "")):
            self._style_heights[self._style] = height
        if any(float(side) > 0 for side, _ in _LENGTH.findall(attributes.get("fo:clip", ""))):
            self._cropping_styles.add(self._style)

    def _cell(self, attributes: Attributes) -> None:
        self._columns = _count(attributes, "table:number-columns-repeated")
        row, column = self._row, self._column
        if "table:number-rows-spanned" in attributes:
            rows = range(row, row + _count(attributes, "table:number-rows-spanned"))
            self._sheet.merged.append((rows, column))
        if not any(name.startswith(("office:", "table:formula")) for name in attributes):
            return
        if self._height <= row:
            self._filled_rows += self._rows
            refuse_large(self._path, 1, self._filled_rows - 1)
        self._height, self._width = row + self._rows, max(self._width, column + self._columns)
        # Calamine holds all sheets at once, each as a full grid.
        refuse_span(self._path, self._cells_before + self._height * self._width, MAX_CELLS)
        stored = (attributes.get(name, "") for name in ("office:string-value", "table:formula"))
        self.add_text(sum(map(len, stored)))
        kind = attributes.get("calcext:value-type") or attributes.get("office:value-type")
        if kind == "percentage":
            columns = range(column, column + self._columns)
            self._sheet.percent += [(r, c) for r in range(row, self._height) for c in columns]
        elif kind == "error":
            self._sheet.valueless.append((row, column))

    def _height_of(self, row: int) -> float:
        return self._heights[bisect_right(self._heights, row, key=lambda run: run[0]) - 1][1]

    def _pasted(self, row: int, column: int, frame: Attributes, link: str) -> PastedImage:
        offset, height = (_points(frame.get(name, "")) for name in ("svg:y", "svg:height"))
        row, covered = rows_under(row, max(0, offset), height, self._height_of)
        # A link is relative to the archive, which counts as a folder.
        image = (
            packed_image(self._path, link) if link in self._members else link.removeprefix("../")
        )
        cropped = frame.get("draw:style-name") in self._cropping_styles
        return PastedImage(row, column, image, covered, cropped)
