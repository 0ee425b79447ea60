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
        if not data.columns.is_unique:
            raise InputError("the DataFrame has two columns of one name")
        named = [name for name in data.index.names if name and name not in data.columns]
        return list((data.reset_index(named) if named else data).to_dict("records"))
    if (
        hasattr(data, "with_format")
        and getattr(data, "format", {}).get("type", "custom") != "custom"
    ):
        return _dataset_records(data)
    return data  # type: ignore[no-any-return]


def _dataset_records(dataset: Any) -> Iterable[dict[str, Any]]:
    """Yield rows with class labels as their names, and without decoding any image."""
    from snellen.datasets.formats.arrow import from_arrow

    labels = {key: each.names for key, each in dataset.features.items() if hasattr(each, "int2str")}
    for row in from_arrow(dataset.with_format("arrow")[:], "", Path()).rows:
        indices = {key: -1 if row.cells[key] is None else row.cells[key] for key in labels}
        yield row.cells | {key: labels[key][n] if n >= 0 else None for key, n in indices.items()}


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
