"""Files that are downloaded in byte ranges, each range once, and read from a cache."""

import errno
import io
import logging
import shutil
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from snellen.core.activity import activity
from snellen.core.errors import InputError
from snellen.core.files import replace_files
from snellen.core.item import Case

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

T = TypeVar("T")
R = TypeVar("R")

Span = tuple[int, int]
"""The first byte, and the one after the last."""

_MAX_REQUEST_BYTES = 32 * 2**20
_SMALL_GAP = 4096
"""Bytes between two wanted ranges that cost less than a second request."""
_THREADS = 8
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)

log = logging.getLogger("snellen")
_in_use: "weakref.WeakSet[RemoteFile]" = weakref.WeakSet()
_listing = ContextVar("listing", default=False)


class RemoteFile:
    """`folder` holds a file for each range, named `START-END`. Processes can share it.

    `get` returns the bytes of a span, or the whole file if the server ignores ranges. It raises
    `InputError`, since an `OSError` would pass for a broken picture and change the items.
    """

    def __init__(self, source: str, size: int, folder: Path, get: Callable[[Span], bytes]) -> None:
        self.source, self.size, self.folder, self._get = source, size, folder, get
        self._held: list[Span] = []
        self._lock = threading.Lock()
        _in_use.add(self)

    def missing(self, spans: Iterable[Span]) -> list[Span]:
        """The parts of `spans` that aren't in the cache."""
        wanted = _merged(spans, _SMALL_GAP)
        if not _without(wanted, self._held):
            return []
        for path in self.folder.glob("[0-9]*-*[0-9]"):
            start, end = map(int, path.name.split("-"))
            if (start, end) not in self._held and path.stat().st_size == end - start:
                self._hold((start, end))
        return _without(wanted, self._held)

    def require(self, spans: Iterable[Span]) -> None:
        """Downloads the ranges that a picture is in, unless `fetch_images` is listing them."""
        if _listing.get():
            raise _NotDownloaded(self, list(spans))
        download({self: spans}, "pictures")

    def open(self) -> io.RawIOBase:
        return RangeReader(self.read, self.size)

    def read(self, start: int, end: int) -> bytes:
        for span in self.missing([(start, end)]):
            self.store(span)
        parts = []
        for first, last in self._held:
            if first <= start < min(last, end):
                with (self.folder / f"{first}-{last}").open("rb") as file:
                    file.seek(start - first)
                    parts.append(file.read(min(last, end) - start))
                start = min(last, end)
        return b"".join(parts)

    def read_uncached(self, start: int, end: int) -> bytes:
        """For a caller with its own cache. Only a whole file that came unasked is kept."""
        if self.missing([(start, end)]):
            span, data = self._download((start, end))
            if span == (start, end):
                return data
            self._keep(span, data)
        return self.read(start, end)

    def store(self, span: Span) -> None:
        if _without([span], self._held):
            self._keep(*self._download(span))

    def _download(self, span: Span) -> tuple[Span, bytes]:
        data = self._get(span)
        start, end = (0, self.size) if len(data) == self.size else span
        if len(data) != end - start:
            raise InputError(f"{self.source}: a download was cut off. Run the command again.")
        return (start, end), data

    def _keep(self, span: Span, data: bytes) -> None:
        write_cached(self.folder / f"{span[0]}-{span[1]}", data)
        self._hold(span)

    def _hold(self, span: Span) -> None:
        with self._lock:
            self._held = sorted([*self._held, span])


def download(wanted: Mapping[RemoteFile, Iterable[Span]], what: str) -> None:
    """Log the size of the missing ranges, then download them."""
    parts = [
        (file, (at, min(at + _MAX_REQUEST_BYTES, end)))
        for file, spans in wanted.items()
        for start, end in file.missing(spans)
        for at in range(start, end, _MAX_REQUEST_BYTES)
    ]
    if not parts:
        return
    first, size = parts[0][0], sum(end - start for _, (start, end) in parts)
    announce(first.source, size, what, first.folder)
    with activity(f"{first.source}: downloading {what}"):
        in_parallel(lambda part: part[0].store(part[1]), parts)


def fetch_images(cases: Sequence[Case]) -> None:
    """Downloads these cases' media together. Otherwise each is fetched on first use."""
    from snellen.datasets.sources.data_files import fetch_files

    fetch_files(cases)
    if not _in_use:
        return
    wanted: dict[RemoteFile, list[Span]] = defaultdict(list)
    token = _listing.set(True)
    try:
        for image in (image for case in cases for image in case.item.all_media):
            try:
                image.digest  # noqa: B018  (A local picture is hashed now, and not again.)
            except _NotDownloaded as needed:
                wanted[needed.file] += needed.spans
    finally:
        _listing.reset(token)
    download(wanted, "pictures")


def announce(source: str, size: int, what: str, folder: Path) -> None:
    """Logs the size of a download. Raises `InputError` if `folder` has no room for it."""
    if not is_offline():
        log.info("%s: downloading %s of %s", source, size_text(size), what)
        free = shutil.disk_usage(next(up for up in (folder, *folder.parents) if up.exists())).free
        if free < size:
            raise _disk_error(
                f"{size_text(size)} are needed in {folder}, {size_text(free)} are free"
            )


def is_offline() -> bool:
    import datasets

    return bool(datasets.config.HF_HUB_OFFLINE)


def size_text(size: float) -> str:
    unit, name = next((pair for pair in ((1e9, "GB"), (1e6, "MB")) if size >= pair[0]), (1e3, "kB"))
    return f"{max(size / unit, 0.1):,.1f} {name}"


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map over threads. An error or Ctrl-C cancels the work that hasn't started."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def write_cached(path: Path, data: bytes) -> None:
    try:
        replace_files({path: [data]}, keep_mode=False)
    except OSError as error:
        raise _disk_error(f"{path.parent}: {error.strerror or error}") from None


@contextmanager
def disk_faults() -> Iterator[None]:
    """Turns a full or read-only disk into `InputError`, however a library has wrapped it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, OSError) and (
                cause.errno in _DISK_FAULTS or "enough disk space" in str(cause)
            ):
                raise _disk_error(str(cause)) from None
            cause = cause.__cause__ or cause.__context__
        raise


def _disk_error(cause: str) -> InputError:
    return InputError(
        f"the download can't be saved: {cause}. Free some disk space, or set HF_HOME to a folder "
        "on another disk."
    )


class _NotDownloaded(Exception):
    def __init__(self, file: RemoteFile, spans: list[Span]) -> None:
        self.file, self.spans = file, spans


class RangeReader(io.RawIOBase):
    """A file object over a function that returns the bytes from a start to an end."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size, self._at = read, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, (0, self._at, self._size)[whence] + offset)
        return self._at

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        end = min(self._at + len(view), self._size)
        data = self._read(self._at, end) if self._at < end else b""
        view[: len(data)] = data
        self._at += len(data)
        return len(data)


def _merged(spans: Iterable[Span], gap: int) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + gap:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _without(spans: Iterable[Span], held: list[Span]) -> list[Span]:
    """Subtract `held`, which is sorted and may overlap, from `spans`."""
    left = []
    for start, end in spans:
        for first, last in held:
            if first < end and start < last:
                if start < first:
                    left.append((start, first))
                start = last
        if start < end:
            left.append((start, end))
    return left
