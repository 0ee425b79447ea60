"""Streams the pictures and texts of training data, in whatever layout it has."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.image import Image
from snellen.datasets.cells import BadRow, Blob, parse_list
from snellen.datasets.formats.json_rows import stream_lines
from snellen.datasets.formats.tables import read_rows
from snellen.datasets.formats.text import find_encoding
from snellen.datasets.images import file_image, images_in, is_embedded
from snellen.datasets.own.media_columns import PICTURE, kind_of_file
from snellen.datasets.row import Row

_LINES = (".jsonl", ".ndjson")
_TABLES = (*_LINES, ".json", ".parquet", ".csv", ".tsv", ".xlsx", ".gz")
_HEADER = ("id", "image", "images", "question", "answer", "messages", "conversations", "text")
_LONGEST_PATH = 1024


class TrainingPicture(Struct, frozen=True):
    image: Image
    stamp: str
    """Changes when the picture may have, and is known without reading it."""


class TrainingText(Struct, frozen=True):
    where: str
    text: str


class TrainingData:
    """A picture, a data file, or a folder of both."""

    def __init__(self, path: Path, store: Path) -> None:
        if not path.exists():
            raise InputError(f"--against {path}: no such file or folder")
        self.path = Path(os.path.normpath(path.absolute()))
        self._seen = {os.path.realpath(store)}
        self.other_files: Counter[str] = Counter()
        """How many files of each extension were not read."""
        self.faults = 0
        self.first_fault = ""

    def __iter__(self) -> Iterator[TrainingPicture | TrainingText]:
        if not self.path.is_dir():
            is_picture = kind_of_file(self.path.name) == PICTURE
            yield from [_file(str(self.path))] if is_picture else self._table(self.path)
            return
        for name in self._files(str(self.path)):
            suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122  # pathlib is too slow.
            if kind_of_file(f"x{suffix}") == PICTURE:
                yield _file(name)
            elif suffix in _TABLES:
                try:
                    yield from self._table(Path(name))
                except InputError as error:
                    self._fault(str(error))
            else:
                self.other_files[suffix or "no extension"] += 1

    def _files(self, folder: str) -> Iterator[str]:
        """Walk the folder without listing it whole, following each link once."""
        if (real := os.path.realpath(folder)) in self._seen:
            return
        self._seen.add(real)
        try:
            with os.scandir(folder) as entries:
                for entry in (each for each in entries if not each.name.startswith(".")):
                    yield from self._files(entry.path) if entry.is_dir() else [entry.path]
        except OSError as error:
            self._fault(f"{folder}: {error.strerror}")

    def _table(self, path: Path) -> Iterator[TrainingPicture | TrainingText]:
        version = _stamp(str(path))
        for row in _rows(path):
            try:
                if row.fault:
                    raise BadRow(row.fault)
                parts = [p for name, cell in row.cells.items() for p in _parts(cell, name, row)]
            except BadRow as error:
                self._fault(f"{row.where}: {error}")
                continue
            for at, part in enumerate(parts):
                if isinstance(part, str):
                    continue
                if part.name.startswith(row.where):
                    yield TrainingPicture(part, f"{version} {row.position} {at}")
                elif not self._is_walked(part.name):
                    yield TrainingPicture(part, _stamp(part.name))
            if text := "\n".join(part for part in parts if isinstance(part, str)):
                yield TrainingText(row.where, text)

    def _is_walked(self, name: str) -> bool:
        inside = name.startswith(f"{self.path}{os.sep}") and f"{os.sep}." not in name
        return inside and os.path.isfile(name)  # noqa: PTH113

    def _fault(self, message: str) -> None:
        self.faults += 1
        self.first_fault = self.first_fault or message


def _rows(path: Path) -> Iterator[Row]:
    if path.suffix.lower() == ".parquet":
        from snellen.datasets.formats import arrow

        with arrow.readable(path):
            cells = arrow.parquet_cells(arrow.LocalParquet.at(path))
            yield from arrow.numbered_rows(cells, path.name, path)
    elif path.suffix.lower() in _LINES:
        yield from stream_lines(find_encoding(path))
    else:
        yield from read_rows(path, _HEADER).rows


def _parts(cell: Any, column: str, row: Row) -> Iterator[Image | str]:
    """Yield the pictures and texts of a cell, however deeply they are nested."""
    if isinstance(cell, str):
        cell = parse_list(cell) or cell
    if isinstance(cell, list) or (isinstance(cell, dict) and cell.get("bytes") is None):
        for each in cell.values() if isinstance(cell, dict) else cell:
            yield from _parts(each, column, row)
    elif isinstance(cell, dict | Blob) or (isinstance(cell, str) and _is_picture(cell)):
        yield from images_in(cell, f"{row.where}, {column}", row.origin)
    elif isinstance(cell, str):
        yield cell


def _is_picture(text: str) -> bool:
    if len(text) > _LONGEST_PATH:
        return text.startswith("data:image/") and is_embedded(text)
    return kind_of_file(text) == PICTURE


def _file(name: str) -> TrainingPicture:
    return TrainingPicture(file_image(name), _stamp(name))


def _stamp(name: str) -> str:
    with suppress(OSError, ValueError):
        found = os.stat(name)  # noqa: PTH116
        return f"{name} {found.st_size} {found.st_mtime_ns}"
    return name
