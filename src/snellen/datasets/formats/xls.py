"""What calamine doesn't report of an xls file: its size, merged cells, styles and pictures."""

from collections.abc import Iterator
from pathlib import Path
from struct import iter_unpack, unpack_from

from olefile import OleFileIO

from snellen.core.errors import InputError
from snellen.datasets.formats.sheets import Sheet, refuse_span, refuse_unpacked
from snellen.datasets.formats.xlsx import BUILT_IN_PERCENT, is_percent
from snellen.datasets.row import MAX_CELLS

# BiffRecord types, under their names in Microsoft's [MS-XLS].
_FORMULA, _EOF, _FILE_PASS, _CONTINUE, _OBJ, _BOUND_SHEET = 0x06, 0x0A, 0x2F, 0x3C, 0x5D, 0x85
_MUL_RK, _XF, _MERGE_CELLS, _SST, _LABEL_SST, _DIMENSIONS = 0xBD, 0xE0, 0xE5, 0xFC, 0xFD, 0x200
_NUMBER, _LABEL, _BOOL_ERR, _RK, _FORMAT, _R_STRING = 0x203, 0x204, 0x205, 0x27E, 0x41E, 0xD6
_VALUES = {_FORMULA, _MUL_RK, _LABEL_SST, _NUMBER, _LABEL, _BOOL_ERR, _RK, _R_STRING}
_PICTURE_OBJECT = 8

BiffRecord = tuple[int, list[bytes]]
"""Its type, and its data in the pieces that Continue records make of it."""


def read_xls(path: Path) -> list[Sheet]:
    """The sheets in order, without their values. Refuses a file that is too large to unpack."""
    refuse_unpacked(path, path.stat().st_size)
    with OleFileIO(path) as container:
        if container.exists("EncryptedPackage"):
            raise _locked(path)
        name = "Workbook" if container.exists("Workbook") else "Book"
        if container.get_size(name) > path.stat().st_size:
            raise ValueError("its workbook is larger than the file")
        stream = container.openstream(name).read()
    book = _XlsBook(path, stream)
    return [book.sheet(start) for start in book.starts]


def _locked(path: Path) -> InputError:
    return InputError(f"{path}: it is locked with a password. Save a copy without one.")


def _records(stream: bytes, at: int) -> Iterator[BiffRecord]:
    kind, pieces = -1, list[bytes]()
    while kind != _EOF and at + 4 <= len(stream):
        found, size = unpack_from("<HH", stream, at)
        if found != _CONTINUE:
            yield kind, pieces
            kind, pieces = found, []
        pieces.append(stream[at + 4 : at + 4 + size])
        at += 4 + size
    yield kind, pieces


def _text_lengths(pieces: list[bytes]) -> Iterator[int]:
    """Yield each shared string's length. One that continues in the next piece has new flags."""
    rest = iter(pieces)
    data, at = next(rest), 8
    while True:
        while at >= len(data):
            at -= len(data)
            if not (data := next(rest, b"")):
                return
        left, flags = unpack_from("<HB", data, at)
        yield left
        at, after = at + 3, 0
        if flags & 8:
            at, after = at + 2, 4 * unpack_from("<H", data, at)[0]
        if flags & 4:
            at, after = at + 4, after + unpack_from("<I", data, at)[0]
        while left > (room := (len(data) - at) >> (flags & 1)):
            if not (data := next(rest, b"")):
                return
            left, flags, at = left - room, data[0], 1
        at += (left << (flags & 1)) + after


class _XlsBook:
    def __init__(self, path: Path, stream: bytes) -> None:
        self._path, self._stream = path, stream
        self.starts: list[int] = []
        self._lengths: list[int] = []
        self._cells = self._text = 0
        formats, percent = [], set(BUILT_IN_PERCENT)
        for kind, pieces in _records(stream, 0):
            if kind == _FILE_PASS:
                raise _locked(path)
            if kind == _BOUND_SHEET:
                self.starts.append(unpack_from("<I", pieces[0])[0])
            elif kind == _SST:
                self._lengths = list(_text_lengths(pieces))
            elif kind == _XF:
                formats.append(unpack_from("<H", pieces[0], 2)[0])
            elif kind == _FORMAT and is_percent(pieces[0][4:].replace(b"\0", b"").decode("latin1")):
                percent.add(unpack_from("<H", pieces[0])[0])
        if len(set(self.starts)) < len(self.starts):
            raise ValueError("two of its sheets are stored in one place")
        self._percent = {style for style, number in enumerate(formats) if number in percent}

    def sheet(self, start: int) -> Sheet:
        sheet, height, width = Sheet(), 0, 0
        for kind, pieces in _records(self._stream, start):
            if kind in _VALUES:
                row, column = self._note_values(sheet, kind, pieces[0])
                height, width = max(height, row + 1), max(width, column + 1)
            elif kind == _DIMENSIONS and len(pieces[0]) == 14:
                # Calamine reserves memory for the size that a sheet claims.
                top, bottom, left, right = unpack_from("<IIHH", pieces[0])
                refuse_span(self._path, abs((bottom - top) * (right - left)), MAX_CELLS)
            elif kind == _MERGE_CELLS:
                areas = iter_unpack("<4H", pieces[0][2:])
                sheet.merged += [(range(top, bottom + 1), left) for top, bottom, left, _ in areas]
            elif kind == _OBJ:
                sheet.unreadable_pictures += unpack_from("<H", pieces[0], 4)[0] == _PICTURE_OBJECT
        # It also holds all sheets at once, each as a full grid with a copy of each shared text.
        self._cells += height * width
        refuse_span(self._path, self._cells, MAX_CELLS)
        refuse_unpacked(self._path, self._text)
        return sheet

    def _note_values(self, sheet: Sheet, kind: int, data: bytes) -> tuple[int, int]:
        """Returns the row and the last column of the record's cells."""
        row, column, style = unpack_from("<HHH", data)
        styles = (
            [each for each, _ in iter_unpack("<HI", data[4:-2])] if kind == _MUL_RK else [style]
        )
        sheet.percent += [
            (row, at) for at, each in enumerate(styles, column) if each in self._percent
        ]
        if kind == _LABEL_SST:
            index = unpack_from("<I", data, 6)[0]
            self._text += sum(self._lengths[index : index + 1])
        elif (kind == _BOOL_ERR and data[7]) or (
            kind == _FORMULA and data[6] == 2 and data[12:14] == b"\xff\xff"
        ):
            sheet.valueless.append((row, column))
        return row, column + len(styles) - 1
