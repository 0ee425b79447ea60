"""A table from Python objects: a list of dicts, a DataFrame or a `datasets.Dataset`."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from snellen.core.errors import InputError
from snellen.core.hashing import digest, digest_bytes
from snellen.core.image import Image
from snellen.datasets.cells import MAX_NESTING, BadRow, Blob, as_text
from snellen.datasets.row import Row, Table, refuse_large

MakeImage = Callable[[str, Callable[[], bytes]], Image]
"""Makes an image from a hash of its content and a function that returns its bytes."""

_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


def read_objects(data: Any, name: str | None, make_image: MakeImage) -> Table:
    """Return the rows as a table. Without a name, it is named after a hash of its content."""
    rows = []
    for position, given in enumerate(_records(data), 1):
        try:
            if not isinstance(given, Mapping):
                raise BadRow(f"it is a {type(given).__name__}, not a dict")
            rows.append(({str(key): _cell(each, make_image) for key, each in given.items()}, ""))
        except (BadRow, OSError, TypeError, ValueError) as error:
            rows.append(({}, str(error)))
        refuse_large(name or "the table", len(rows[-1][0]), position)
    texts = [{key: _text(cell) for key, cell in cells.items()} for cells, _ in rows]
    name = name or f"table-{digest(texts)[:6]}"
    origin = Path("table").absolute()  # Paths of images are relative to the current folder.
    return Table(
        name,
        tuple(dict.fromkeys(column for cells, _ in rows for column in cells)),
        tuple(
            Row(cells, f"{name}, row {position}", position, origin, fault)
            for position, (cells, fault) in enumerate(rows, 1)
        ),
    )


def _records(data: Any) -> Iterable[Any]:
    if hasattr(data, "reset_index"):
        return _frame_records(data)
    return _dataset_records(data) if hasattr(data, "with_format") else data


def _frame_records(frame: Any) -> Iterable[dict[str, Any]]:
    """Return the rows, with a named index as a column. `to_dict` would widen float32 values."""
    if not frame.columns.is_unique:
        raise InputError("the DataFrame has two columns of one name")
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = (column.array for _, column in frame.items())
    return (dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True))


def _dataset_records(dataset: Any) -> Iterable[dict[str, Any]]:
    """Return the rows, with class labels as their names."""
    from snellen.datasets.formats.arrow import from_arrow

    rows, features = dataset, dataset.features or {}
    if hasattr(dataset, "format") and dataset.format["type"] != "custom":
        # Read from Arrow, so that no image is decoded. A stream or a transform has to be iterated.
        rows = (row.cells for row in from_arrow(dataset.with_format("arrow")[:], "", Path()).rows)
    return ({key: _label(cell, features.get(key)) for key, cell in row.items()} for row in rows)


def _label(cell: Any, feature: Any) -> Any:
    if isinstance(cell, list):
        return [_label(each, getattr(feature, "feature", None)) for each in cell]
    if isinstance(cell, int) and hasattr(feature, "int2str"):
        return feature.int2str(cell) if cell >= 0 else None
    return cell


def _cell(value: Any, make_image: MakeImage, depth: int = 0) -> Any:
    """Convert a value to what a data file's cell can hold, with an `Image` for each picture."""
    if depth > MAX_NESTING:
        raise BadRow(f"it is nested more than {MAX_NESTING} levels deep")
    inner = partial(_cell, make_image=make_image, depth=depth + 1)
    match value:
        case Pillow.Image():
            return make_image(_pixel_hash(value), partial(_encode, value))
        case np.ndarray() if value.dtype == np.uint8 and value.ndim > 1:
            return inner(Pillow.fromarray(value))
        case np.ndarray() if value.ndim > 2:
            raise BadRow(f"a picture's array must be of uint8, not {value.dtype}")
        case bytes():
            return make_image(digest_bytes(value), lambda: value)
        case Blob():
            stored = value.load()
            return make_image(digest_bytes(stored), value.load) if type(stored) is bytes else stored
        case {"bytes": bytes() | Blob() as stored}:
            return inner(stored)
        case Mapping():
            return {str(key): inner(each) for key, each in value.items()}
        case list() | tuple() | np.ndarray():
            return [inner(each) for each in value]
    return _scalar(value)


def _scalar(value: Any) -> Any:
    match value:
        case np.floating():
            return float(str(value))  # Widened directly, 0.1 would read 0.100000001490116.
        case np.generic():
            return value.item()
        case os.PathLike():
            return os.fspath(value)
    pandas = sys.modules.get("pandas")
    return None if pandas and (value is pandas.NA or value is pandas.NaT) else value


def _text(cell: Any) -> Any:
    if isinstance(cell, dict | list):
        return [_text(each) for each in (cell.values() if isinstance(cell, dict) else cell)]
    return cell.name if isinstance(cell, Image) else as_text(cell)


def _pixel_hash(picture: Pillow.Image) -> str:
    """Hash all that `_encode` writes. That is far quicker than encoding."""
    pixels = digest_bytes(picture.tobytes())
    about = (picture.getpalette("RGBA"), picture.getexif().tobytes(), picture.info)
    return digest(pixels, picture.mode, picture.size, repr(about))


def _encode(picture: Pillow.Image) -> bytes:
    file = BytesIO()
    upright = ImageOps.exif_transpose(picture)
    upright.save(file, "PNG" if picture.mode in _PNG_MODES else "TIFF")
    return file.getvalue()
