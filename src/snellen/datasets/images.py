"""The lazy images that a cell names or holds."""

import base64
import os
import re
import unicodedata
from functools import lru_cache, partial
from io import FileIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from snellen.core.image import Image
from snellen.datasets.cells import HEAVY, BadRow, Blob, as_text, is_blank, parse_list
from snellen.datasets.sources import urls

MAX_IMAGE_BYTES = 512 * 2**20
MAX_IMAGES = 4000
_PARENTS_TRIED = 3

# How JPEG, PNG, GIF, WebP, BMP, TIFF, HEIC and PDF files begin in base64.
_BASE64_STARTS = ("/9j/", "iVBOR", "R0lGOD", "UklGR", "Qk", "SUkq", "TU0A", "AAAA", "JVBER")
_BASE64 = re.compile(r"[A-Za-z0-9+/\s_-]{32,}={0,2}")


def images_in(value: Any, name: str, origin: Path) -> list[Image]:
    """Return a cell's images. Embedded ones get `name`; paths are relative to the file `origin`."""
    if is_blank(value):
        return []
    if isinstance(value, Image):
        return [value]
    if isinstance(value, str):
        return _images_in_text(value.strip(), name, origin)
    if isinstance(value, list):
        if len(value) > MAX_IMAGES:
            raise BadRow(f"it lists {len(value):,} images, over the limit of {MAX_IMAGES:,}")
        return [
            image
            for number, part in enumerate(value, 1)
            for image in images_in(part, f"{name} {number}", origin)
        ]
    if isinstance(value, dict):
        if not value.keys() & {"bytes", "path", "url"}:
            raise BadRow('an image object needs "bytes", "path" or "url"')
        path = value.get("path") or value.get("url")
        if value.get("bytes") is None:
            return images_in(path, name, origin)
        return [Image(name, partial(_embedded, value["bytes"], path, origin))]
    if isinstance(value, Blob | bytes):
        return [Image(name, partial(_embedded, value, None, origin))]
    return [file_image(_locate(as_text(value), origin))]


def is_embedded(text: str) -> bool:
    if text.startswith("data:"):
        return True
    return (len(text) > HEAVY or text.startswith(_BASE64_STARTS)) and bool(_BASE64.fullmatch(text))


def _images_in_text(text: str, name: str, origin: Path) -> list[Image]:
    if (listed := parse_list(text)) is not None:
        return images_in(listed, name, origin)
    if is_embedded(text):
        return [Image(name, partial(_embedded, text, None, origin))]
    if urls.is_url(text):
        return [Image(text, partial(_read_file, urls.cache_path(text)))]
    # As text, since pathlib would take longer than all else that a row needs.
    if is_file(plain := os.path.join(os.path.dirname(origin), text)):  # noqa: PTH118, PTH120
        return [file_image(os.path.normpath(plain))]
    path = _locate(text, origin)
    if not is_file(path):
        several = [
            _locate(part.strip(), origin) for part in re.split(r"[;,|\n]", text, maxsplit=99)
        ]
        if all(map(is_file, several)):
            return [file_image(each) for each in several]
    return [file_image(path)]


def _embedded(value: Any, path: str | None, origin: Path) -> bytes:
    try:
        stored = value.load() if isinstance(value, Blob) else value
    except (ValueError, LookupError, TypeError) as error:
        raise OSError(f"the data file is damaged, or changed during the run ({error})") from None
    if isinstance(stored, bytes):
        return stored
    if stored is None and path:
        return _read_file(_locate(path, origin))
    text = as_text(stored)
    if text.startswith("data:"):
        text = text.partition(",")[2]
    try:
        return base64.urlsafe_b64decode(text + "==")  # This takes the usual alphabet too.
    except ValueError:
        raise OSError("its base64 text is cut off or damaged") from None


def file_image(path: Path | str) -> Image:
    return Image(str(path), partial(_read_file, path))


def _read_file(path: Path | str) -> bytes:
    if not is_file(path):  # A pipe or a device would be read for ever.
        raise OSError("no such file")
    with FileIO(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES:
            raise OSError(f"the file is over the limit of {MAX_IMAGE_BYTES >> 20} MiB")
        return file.readall()


def is_file(path: Path | str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises on an overlong name.)


def _locate(text: str, origin: Path) -> Path:
    """Find the file that `text` names. If it is missing, return its expected path."""
    if text.startswith("file://"):
        text = unquote(text.removeprefix("file://"))
    folder = origin.parent
    written = Path(text.strip('"').replace("\\", "/"))
    if is_file(folder / written):
        return Path(os.path.normpath(folder / written))
    # VLMEvalKit's place, and paths that are spelled from a folder further up.
    places = [folder / "images" / origin.stem, folder / "images"]
    places += [up.parent for up in (folder, *folder.parents) if written.parts[:1] == (up.name,)]
    found = next((place / written for place in places if is_file(place / written)), None)
    found = found or _in_any_case(folder, written) or _from_a_parent(folder, written)
    return Path(os.path.normpath(found or folder / written))


def _from_a_parent(folder: Path, written: Path) -> Path | None:
    """Find `images/1.png` beside `annotations/`. A bare name up there is likely another file."""
    parents = folder.parents[:_PARENTS_TRIED] if len(written.parts) > 1 else ()
    return next((up / written for up in parents if is_file(up / written)), None)


def _in_any_case(folder: Path, written: Path) -> Path | None:
    """Look a path up case-insensitively, as Windows and macOS do."""
    try:
        for part in written.parts:
            names = _names_in(folder, folder.stat().st_mtime_ns).get(_folded(part), [])
            folder /= names[0] if len(names) == 1 else part
    except (OSError, ValueError):
        return None
    return folder if is_file(folder) else None


@lru_cache(maxsize=8)
def _names_in(folder: Path, _modified: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for entry in folder.iterdir():
        names.setdefault(_folded(entry.name), []).append(entry.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
