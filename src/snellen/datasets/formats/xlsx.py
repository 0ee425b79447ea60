"""What calamine doesn't report of an xlsx file: its size, merged cells, styles and pictures."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from snellen.core.image import Image
from snellen.datasets.formats.sheets import (
    CellIndex,
    PastedImage,
    Sheet,
    packed_image,
    refuse_span,
    refuse_unpacked,
    rows_under,
)

BUILT_IN_PERCENT = (9, 10)

_EMU_PER_POINT = 12700
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_TAG = rb"<(?:\w{1,9}:)?"
_CELL = re.compile(_TAG + rb"c( [^<>]{1,200})>")
_FORMULA = re.compile(
    _TAG + rb"c( [^<>]{1,200})>\s*+" + _TAG + rb"f\b[^<>]{0,200}>([^<]*+)(?:</[\w:]++>)?\s*+"
    rb"(" + _TAG + rb"v>[^<])?"
)
_ERROR = re.compile(_TAG + rb'c( [^<>]{0,200}\b(?:t="e"|vm=")[^<>]{0,200})>')
_MERGED = re.compile(_TAG + rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_ROW = re.compile(_TAG + rb"row( [^<>]{1,400})>")
_PLACE = re.compile(rb'\br="([A-Z]{0,4})(\d{1,9})"')
_SHARED_TEXT = re.compile(_TAG + rb"si\b")
_SHARED_USE = re.compile(rb"""\bt=["']s["'][^<>]{0,200}>\s*+<(?:\w{1,9}:)?v>(\d{1,9})<""")
_PICTURE_FORMULA = re.compile(r'=?(?:_xlfn\.)?(IMAGE|DISPIMG)\((?:"([^"]*)"\s*[,)])?', re.I)


def is_percent(number_format: str) -> bool:
    return "%" in _LITERAL.sub("", number_format)


def read_xlsx(path: Path, archive: ZipFile) -> dict[str, Sheet]:
    """The sheets by name, without their values. Refuses a file that is too large to unpack."""
    _refuse_large(path, archive)
    book = _XlsxBook(path, archive)
    links = book.links("xl/workbook.xml")
    return {
        sheet.get("name", ""): book.sheet(links.get(_link(sheet, "id"), ""))
        for sheet in book.xml("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
    }


def _refuse_large(path: Path, archive: ZipFile) -> None:
    parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    refuse_unpacked(path, sum(part.file_size for part in parts))
    lengths: list[int] = []
    uses: Counter[int] = Counter()
    for part in parts:
        with archive.open(part) as file:
            xml = file.read(part.file_size + 1)  # One that understates its size fails its checksum.
        if part.filename.lower() == "xl/sharedstrings.xml":
            lengths = list(map(len, _SHARED_TEXT.split(xml)[1:]))
        elif b"sheetData" in xml:
            rows, letters = 0, {b""}
            for place in _PLACE.finditer(xml):
                rows = max(rows, int(place[2]))
                letters.add(place[1])
            refuse_span(path, rows * max(map(_column_number, letters)))
            uses.update(int(use[1]) for use in _SHARED_USE.finditer(xml))
    # A text is stored once, and unpacked for each cell that has it.
    refuse_unpacked(path, sum(length * uses[number] for number, length in enumerate(lengths)))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _attribute(attributes: bytes, name: bytes) -> bytes:
    return attributes.partition(b" " + name + b'="')[2][:40].partition(b'"')[0]


def _cells(pattern: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[CellIndex, re.Match[bytes]]]:
    for cell in pattern.finditer(xml):
        if place := _PLACE.search(cell[1]):
            yield (int(place[2]) - 1, _column_number(place[1]) - 1), cell


def _link(element: Element, *names: str) -> str:
    """The relationship id in one of these attributes, whose namespace differs by version."""
    found = (value for key, value in element.items() if key.partition("}")[2] in names)
    return next(found, "")


def _number(element: Element, path: str, attribute: str | None = None) -> int:
    found = element.find(path)
    if found is None:
        return 0
    return int(float((found.get(attribute) if attribute else found.text) or 0))


class _XlsxBook:
    def __init__(self, path: Path, archive: ZipFile) -> None:
        self._path, self._archive = path, archive
        self._members = {name.lower(): name for name in archive.namelist()}
        self._percent = self._percent_styles()
        self._by_number = self._excel_pictures()
        self._by_name = self._wps_pictures()

    def read(self, part: str) -> bytes:
        member = self._members.get(part.lower())
        return self._archive.read(member) if member and not part.startswith("xl/media/") else b""

    def xml(self, part: str) -> Element:
        return fromstring(self.read(part) or b"<none/>")

    def links(self, part: str, kind: str = "") -> dict[str, str]:
        """Return the targets of a part's relationships, by id."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id", ""): link.get("Target", "")
            if link.get("TargetMode") == "External"
            else posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in self.xml(f"{folder}/_rels/{name}.rels")
            if link.get("Type", "").endswith(kind)
        }

    def sheet(self, part: str) -> Sheet:
        xml, sheet = self.read(part), Sheet()
        for letters, top, bottom in _MERGED.findall(xml):
            sheet.merged.append((range(int(top) - 1, int(bottom)), _column_number(letters) - 1))
        if self._percent:
            styled = ((at, _attribute(cell[1], b"s")) for at, cell in _cells(_CELL, xml))
            sheet.percent = [at for at, style in styled if style in self._percent]
        special = dict(self._special_cells(xml))
        sheet.valueless = [at for at, image in special.items() if not image]
        sheet.picture_cells = [at for at, image in special.items() if image is not None]
        sheet.pictures = [PastedImage(*at, image) for at, image in special.items() if image]
        for drawing in self.links(part, "/drawing").values():
            sheet.pictures += self._floating(drawing, _row_heights(xml))
        return sheet

    def _special_cells(self, xml: bytes) -> Iterator[tuple[CellIndex, Image | str | None]]:
        """Each cell's picture; "" if it is unreadable; None for a cell with no value."""
        for at, cell in _cells(_ERROR, xml):
            yield at, self._by_number.get(_attribute(cell[1], b"vm"))
        for at, cell in _cells(_FORMULA, xml):
            if call := _PICTURE_FORMULA.match(unescape(cell[2].decode())):
                named = call[2] or ""
                yield at, named if call[1].upper() == "IMAGE" else self._by_name.get(named, "")
            elif not cell[3] and _attribute(cell[1], b"t") != b"str":
                yield at, None

    def _image(self, target: str) -> Image | str:
        member = self._members.get(target.lower())
        return packed_image(self._path, member) if member else target or "(a lost picture)"

    def _floating(self, part: str, height_of: Callable[[int], float]) -> Iterator[PastedImage]:
        links = self.links(part)
        for anchor in self.xml(part).iterfind(".//{*}clientData/.."):
            row, column = _number(anchor, "{*}from/{*}row"), _number(anchor, "{*}from/{*}col")
            offset = _number(anchor, "{*}from/{*}rowOff") + _number(anchor, "{*}pos", "y")
            height: float = _number(anchor, "{*}ext", "cy")
            if anchor.find("{*}to") is not None:
                rows = range(row, _number(anchor, "{*}to/{*}row"))[:500]
                height = sum(map(height_of, rows)) + _number(anchor, "{*}to/{*}rowOff") - offset
                width = _number(anchor, ".//{*}xfrm/{*}ext", "cx")
                if _number(anchor, "{*}to/{*}colOff") > 0.75 * width > 0:
                    column = _number(anchor, "{*}to/{*}col")
            row, covered = rows_under(row, offset, height, height_of)
            for fill in anchor.iterfind(".//{*}blip/.."):
                target = "".join(_link(blip, "embed", "link") for blip in fill.findall("{*}blip"))
                cropped = any(_number(fill, "{*}srcRect", side) > 0 for side in "ltrb")
                yield PastedImage(row, column, self._image(links.get(target, "")), covered, cropped)

    def _excel_pictures(self) -> dict[bytes, Image | str]:
        """Pictures placed in cells, by a cell's `vm`: each list below indexes the next."""
        metadata, folder = self.xml("xl/metadata.xml"), "xl/richData"
        blocks = metadata.findall("{*}futureMetadata[@name='XLRICHVALUE']/{*}bk")
        values = self.xml(f"{folder}/rdrichvalue.xml")
        structures = self.xml(f"{folder}/rdrichvaluestructure.xml")
        relations = self.xml(f"{folder}/richValueRel.xml")
        links = self.links(f"{folder}/richValueRel.xml")
        pictures = {}
        for number, entry in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk"), 1):
            try:
                value = values[_number(blocks[_number(entry, "{*}rc", "v")], ".//{*}rvb", "i")]
                keys = [key.get("n") for key in structures[int(value.get("s", 0))]]
                index = value.findall("{*}v")[keys.index("_rvRel:LocalImageIdentifier")].text
                target = links[_link(relations[int(index or 0)], "id")]
            except (LookupError, ValueError):
                continue  # Another kind of rich value, such as a stock. Its cell has no value.
            pictures[b"%d" % number] = self._image(target)
        return pictures

    def _wps_pictures(self) -> dict[str, Image | str]:
        """Pictures that WPS Office places in cells, by the name in their DISPIMG formula."""
        links = self.links("xl/cellimages.xml")
        return {
            label.get("name", ""): self._image(links.get(_link(blip, "embed", "link"), ""))
            for picture in self.xml("xl/cellimages.xml").iterfind(".//{*}pic")
            for label in picture.iterfind(".//{*}cNvPr")
            for blip in picture.iterfind(".//{*}blip")
        }

    def _percent_styles(self) -> set[bytes]:
        styles = self.xml("xl/styles.xml")
        percent = set(map(str, BUILT_IN_PERCENT)) | {
            own.get("numFmtId", "")
            for own in styles.iterfind("{*}numFmts/{*}numFmt")
            if is_percent(own.get("formatCode", ""))
        }
        listed = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        return {b"%d" % number for number, style in listed if style.get("numFmtId") in percent}


def _row_heights(xml: bytes) -> Callable[[int], float]:
    usual = float(_attribute(xml[:4096], b"defaultRowHeight") or 15)
    heights = {
        row: 0
        if _attribute(found[1], b"hidden") in (b"1", b"true")
        else float(_attribute(found[1], b"ht") or usual)
        for (row, _), found in _cells(_ROW, xml)
    }
    return lambda row: heights.get(row, usual or 15) * _EMU_PER_POINT
