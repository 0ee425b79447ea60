"""Gzipped files, which are unpacked to a temporary folder because rows are read again lazily."""

import atexit
import gzip
import shutil
import tempfile
import zlib
from functools import cache
from pathlib import Path

from snellen.core.errors import InputError

START = b"\x1f\x8b"
MAX_UNPACKED = 2 * 2**30


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def unpacked(path: Path) -> Path:
    """Return the unpacked copy of a gzipped file. It is deleted when the process ends."""
    state = path.stat()
    try:
        return _unpack(path.absolute(), state.st_mtime_ns, state.st_size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: it can't be unpacked ({error})") from None


@cache
def _unpack(path: Path, *version: int) -> Path:
    folder = tempfile.mkdtemp(prefix="snellen-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, without_gz(path).name)
    with gzip.open(path) as packed, copy.open("wb") as file:
        while chunk := packed.read(2**22):
            if not file.tell() and chunk.startswith(START):
                raise InputError(f"{path}: it is compressed twice. Unpack it first.")
            file.write(chunk)
            if file.tell() > MAX_UNPACKED:
                copy.unlink()
                raise InputError(
                    f"{path}: unpacked, it is over the limit of {MAX_UNPACKED >> 30} GiB. "
                    "Unpack it first."
                )
    return copy
