"""What the annotator adds to a data file: the kind of its labels, and each picture's digest."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.item import Item
from snellen.core.medium import UNREADABLE
from snellen.datasets.cases import needs_media
from snellen.datasets.formats.text import open_file, read_text
from snellen.datasets.row import BadRow, Row

DIGEST_COLUMN = "annotated_digest"
LABEL_KINDS = ("class", "set", "fields", "transcript")
"""The kinds that the annotator gives a whole file. Questions and boxes need none."""


class _Document(Struct):
    format: int
    items: list[msgspec.Raw]
    kind: str | None = None


def annotated_kind(path: Path) -> str | None:
    """Return the kind that an annotator's file states. Raises `InputError` if it is empty."""
    if (document := _document(path)) is None:
        return None
    if not document.items:
        raise nothing_finished(path)
    return document.kind if document.kind in LABEL_KINDS else None


def nothing_finished(path: Path) -> InputError:
    return InputError(f"{path}: it has no items yet. Finish an entry with `snellen annotate`.")


def check_picture(row: Row, item: Item) -> None:
    """Raise `BadRow` if another picture has taken the name of the one that was annotated."""
    expected = row.value(DIGEST_COLUMN)
    if not (isinstance(expected, str) and expected and len(item.images) == 1 and needs_media()):
        return
    if item.images[0].digest not in (expected, UNREADABLE):
        raise BadRow(
            f"{item.images[0].name} is not the picture that was annotated. Open its folder with "
            f'`snellen annotate`, or remove "{DIGEST_COLUMN}" from the row if it still fits.'
        )


def _document(path: Path) -> _Document | None:
    if path.suffix.lower() != ".json" or not path.is_file():
        return None
    with open_file(path) as file:
        if b'"format"' not in file.read(4096):
            return None
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(read_text(path), type=_Document)
    return None
