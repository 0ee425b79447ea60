"""What a spreadsheet holds beside its values, and the limits on its size, in every format."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.image import Image
from snellen.datasets.images import MAX_IMAGE_BYTES

MAX_UNPACKED_BYTES = 2**30
MAX_SHEET_CELLS = 50_000_000

_LAST_ROW = 2**20
_MOST_ROWS_COVERED = 500

CellIndex = tuple[int, int]
"""A row and a column, from 0."""


class PastedImage(Struct, frozen=True):
    """A picture in a cell or over it."""

    row: int
    column: int
    image: Image | str
    """Text is the path or URL of a linked picture."""
    covered: tuple[int, ...] = ()
    """Other rows that it lies over."""
    cropped: bool = False


class Sheet(Struct):
    grid: list[list[Any]] = []
    merged: list[tuple[range, int]] = []
    """The rows and the first column of each merged area."""
    percent: list[CellIndex] = []
    """A typed 50% is stored as 0.5, and only its style tells."""
    valueless: list[CellIndex] = []
    """Errors such as #N/A, and formulas that were saved without a value."""
    pictures: list[PastedImage] = []
    picture_cells: list[CellIndex] = []
    """Cells that are a picture, or were meant to be. Their stored value means nothing."""
    unreadable_pictures: int = 0


def refuse_unpacked(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: it unpacks to over the limit of 1 GiB. Save it as CSV.")


def refuse_span(path: Path, cells: int, most: int = MAX_SHEET_CELLS) -> None:
    """A sheet is held as a full grid, so one stray cell far out can take all memory."""
    if cells > most:
        raise InputError(
            f"{path}: it spans {cells:,} cells, over the limit of {most:,}. "
            "Delete stray cells, or save it as CSV."
        )


def rows_under(
    row: int, offset: float, height: float, height_of: Callable[[int], float]
) -> tuple[int, tuple[int, ...]]:
    """The row of a picture that starts `offset` below the top of `row`, and others it covers."""
    while offset >= height_of(row) and row < _LAST_ROW:
        offset -= height_of(row)
        row += 1
    overlap, start, left = {}, offset, height
    for at in range(row, row + _MOST_ROWS_COVERED):
        overlap[at] = min(height_of(at) - start, left)
        start, left = 0, left - overlap[at]
        if left <= 0:
            break
    covered = [at for at in overlap if overlap[at] > height_of(at) / 2]
    if offset:  # It was placed by hand, and may begin in the row above its own.
        most = max(overlap, key=overlap.__getitem__)
        row = covered[0] if covered and overlap[most] <= height / 2 else most
    return row, tuple(at for at in covered if at != row)


def packed_image(path: Path, member: str) -> Image:
    return Image(f"{path.name}, {member}", partial(_read_member, path.absolute(), member))


def _read_member(path: Path, member: str) -> bytes:
    try:
        with ZipFile(path) as archive, archive.open(member) as file:
            if archive.getinfo(member).file_size > MAX_IMAGE_BYTES:
                raise OSError(f"the file is over the limit of {MAX_IMAGE_BYTES >> 20} MiB")
            return file.read(MAX_IMAGE_BYTES)
    except (BadZipFile, KeyError, ZlibError, EOFError, RuntimeError) as error:
        raise OSError(f"the spreadsheet is damaged, or changed during the run ({error})") from None
