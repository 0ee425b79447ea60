"""The store's one file format: JSON Lines, each line with its format version and a checksum.

{"format":1,"crc":"3610a686","data":{...}}
"""

import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec

from snellen.core.errors import InputError
from snellen.core.image import IMAGE, Image
from snellen.core.medium import Medium

FORMAT = 1
_START = re.compile(rb'\{"format":%d,"crc":"([0-9a-f]{8})","data":' % FORMAT)
_ANY_FORMAT = re.compile(rb'\{"format":(\d{1,9}),')
"""How the lines of every format begin, whatever else changes."""
UNKNOWN_KIND = "is of a kind that this version doesn't know. Upgrade Snellen."

T = TypeVar("T")


class StoreError(InputError):
    """The store can't be read or written."""

    @classmethod
    def reading(cls, path: Path, error: OSError) -> "StoreError":
        return cls(f"{path}: can't read the store: {error.strerror}")

    @classmethod
    def writing(cls, path: Path, error: OSError) -> "StoreError":
        return cls(
            f"{path}: can't write to the store: {error.strerror}. What it holds is safe; "
            "fix that, or name another folder with --store, and run the command again."
        )


def _by_reference(medium: Medium) -> dict[str, str]:
    tag = {} if medium.tag == IMAGE else {"tag": medium.tag}
    return {**tag, "name": medium.name, "digest": medium.digest}


_encoder = msgspec.json.Encoder(enc_hook=_by_reference)


def to_line(record: object) -> bytes:
    data = _encoder.encode(record)
    return b'{"format":%d,"crc":"%08x","data":%b}\n' % (FORMAT, crc32(data), data)


class Appender:
    """Writes to a file of its own in a folder: unbuffered, so that a kill loses no record."""

    def __init__(self, folder: Path, first: object = None) -> None:
        self._folder = folder
        self._first = b"" if first is None else to_line(first)
        self._file: FileIO | None = None

    def append(self, record: object) -> None:
        line = to_line(record)
        try:
            if self._file is None:
                self._folder.mkdir(parents=True, exist_ok=True)
                stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
                self._file = FileIO(self._folder / f"{stamp}-{secrets.token_hex(4)}.jsonl", "x")
                line = self._first + line
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            self.close()  # The next record must not continue a torn line.
            raise StoreError.writing(self._folder, error) from None

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError), file:
                os.fsync(file.fileno())


def _from_reference(_: type, reference: dict[str, str]) -> Medium:
    def read() -> bytes:
        raise OSError("the store holds only its name")  # A record must not choose what is opened.

    tag, name, digest = reference.get("tag", IMAGE), reference["name"], reference["digest"]
    return Image(name, read, digest) if tag == IMAGE else Medium(tag, name, read, digest)


def decoder(kind: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(kind, dec_hook=_from_reference)


class Scan(msgspec.Struct):
    """How far a file has been read, and the numbers of the lines that were skipped."""

    end: int = 0
    lines: int = 0
    """`end` and `lines` leave out an unfinished last line, which its writer may yet complete."""
    damaged: list[int] = []
    unknown: list[int] = []

    def report(self, path: Path, warn: Callable[[str], Any]) -> None:
        for numbers, cause in ((self.damaged, "is torn or damaged"), (self.unknown, UNKNOWN_KIND)):
            if numbers:
                more = f" and {len(numbers) - 1} more" if len(numbers) > 1 else ""
                warn(f"{path}, line {numbers[0]}{more}: skipped, since the record {cause}")


def read_lines(
    path: Path, records: msgspec.json.Decoder[T], warn: Callable[[str], Any]
) -> Iterator[T]:
    """Yield a file's records. Damaged ones and unknown kinds are skipped, with a warning."""
    scan = Scan()
    for _, record in scan_lines(path, records, scan):
        yield record
    scan.report(path, warn)


def scan_lines(path: Path, records: msgspec.json.Decoder[T], scan: Scan) -> Iterator[tuple[int, T]]:
    """Yield each record after `scan.end` with its offset, and update `scan`."""
    scan.damaged = [number for number in scan.damaged if number <= scan.lines]
    scan.unknown = [number for number in scan.unknown if number <= scan.lines]
    number = newest = 0
    try:
        with path.open("rb", buffering=2**16) as file:
            file.seek(scan.end)
            for number, line in enumerate(file, scan.lines + 1):
                try:
                    yield scan.end, from_line(line, records)
                except msgspec.ValidationError:  # Its checksum is right.
                    scan.unknown.append(number)
                except (ValueError, RecursionError):
                    scan.damaged.append(number)
                    newest = max(newest, _format_of(line))
                if not line.endswith(b"\n"):
                    break
                scan.end, scan.lines = scan.end + len(line), number
    except OSError as error:
        raise StoreError.reading(path, error) from None
    # A file has one format, so a higher number among valid lines is only damage.
    if newest > FORMAT and len(scan.damaged) == number:
        raise StoreError(
            f"{path} is in store format {newest}, and this version of Snellen reads "
            f"formats up to {FORMAT}. Upgrade Snellen."
        )


def _format_of(line: bytes) -> int:
    stated = _ANY_FORMAT.match(line)
    return int(stated[1]) if stated else 0


def from_line(line: bytes, records: msgspec.json.Decoder[T]) -> T:
    """Return the line's record, or raise `ValueError`."""
    start = _START.match(line)
    if not start:
        raise ValueError("not a record")
    data = line[start.end() :].rstrip()[:-1]
    if crc32(data) != int(start[1], 16):
        raise ValueError("wrong checksum")
    return records.decode(data)
