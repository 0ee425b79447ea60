"""Zip and tar archives, local or remote, out of which single files are taken."""

import io
import logging
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec
from msgspec import Struct

from snellen.core.files import remove, replace_files
from snellen.core.hashing import digest
from snellen.datasets.sources.remote import RangeReader, disk_faults, write_cached

REQUEST_BYTES = 32 * 2**20

_TAR = re.compile(r"(.+\.tar)(?:\.part[._-]?(?:[a-z]+|\d+)|\.(?:a[a-z]|\d+))?", re.IGNORECASE)
_READ_AHEAD = 2**16
_SAVE_EVERY = 200
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error, EOFError)

log = logging.getLogger("snellen")


class SourceFile(Struct, frozen=True):
    """A file of a data set that can be read in ranges."""

    name: str
    size: int
    key: str
    """Changes whenever its content does."""
    read: Callable[[int, int], bytes]
    path: Path | None = None
    """Set if it is on this machine."""


class ArchiveMember(Struct, frozen=True, array_like=True):
    name: str
    start: int
    end: int
    """In a zip, the range also covers the member's header."""
    size: int
    zipped: tuple[int, int, int] | None = None
    """In a zip: the method, the compressed size and the checksum."""


class _Listing(Struct):
    members: list[ArchiveMember] = []
    resume_at: int | None = 0
    """None once it is complete."""


def local_file(name: str, path: Path) -> SourceFile:
    def read(start: int, end: int) -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    stat = path.stat()
    key = digest(str(path.resolve()), stat.st_size, stat.st_mtime_ns)
    return SourceFile(name, stat.st_size, key, read, path)


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip") or bool(_TAR.fullmatch(name))


def with_parts_joined(archives: Iterable[SourceFile]) -> list[SourceFile]:
    """Return the archives, with `x.tar.part.aa`, `x.tar.part.ab` and so on as one."""
    parts = defaultdict(list)
    for file in sorted(archives, key=lambda file: file.name):
        parts[tar[1] if (tar := _TAR.fullmatch(file.name)) else file.name].append(file)
    return [
        each[0] if each[0].name == name else _joined(name, each) for name, each in parts.items()
    ]


def _joined(name: str, parts: list[SourceFile]) -> SourceFile:
    def read(start: int, end: int) -> bytes:
        pieces = []
        for part in parts:
            if start < part.size and end > 0:
                pieces.append(part.read(max(start, 0), min(end, part.size)))
            start, end = start - part.size, end - part.size
        return b"".join(pieces)

    size, key = sum(part.size for part in parts), digest([part.key for part in parts])
    return SourceFile(name, size, key, read, parts[0].path if all(p.path for p in parts) else None)


def members_of(archive: SourceFile, cache: Path) -> list[ArchiveMember]:
    """List an archive's files, once. A listing that was cut off goes on where it stopped."""
    path, listing = cache / f"{archive.key}.json", _Listing()
    with suppress(OSError, msgspec.DecodeError):
        listing = msgspec.json.decode(path.read_bytes(), type=_Listing)
    if listing.resume_at is None:
        return listing.members

    def save() -> None:
        write_cached(path, msgspec.json.encode(listing))

    try:
        if archive.name.lower().endswith(".zip"):
            listing.members = _zip_members(archive)
        else:
            _list_tar(archive, listing, save)
        listing.resume_at = None
    except _DAMAGE as error:
        log.warning("%s is damaged or cut off, so files may be missing: %s", archive.name, error)
    finally:
        save()
    return listing.members


def _open(file: SourceFile) -> IO[bytes]:
    return io.BufferedReader(RangeReader(file.read, file.size), _READ_AHEAD)


def _zip_members(archive: SourceFile) -> list[ArchiveMember]:
    with zipfile.ZipFile(_open(archive)) as file:
        infos = sorted(file.infolist(), key=lambda info: info.header_offset)
        ends = [*(info.header_offset for info in infos[1:]), file.start_dir]
    return [
        ArchiveMember(
            info.filename.replace("\\", "/"),
            info.header_offset,
            end,
            info.file_size,
            (info.compress_type, info.compress_size, info.CRC),
        )
        for info, end in zip(infos, ends, strict=False)
        if not info.is_dir()
    ]


def _list_tar(archive: SourceFile, listing: _Listing, save: Callable[[], None]) -> None:
    """A tar has no directory, so this goes from header to header."""
    if not archive.path:
        log.info("%s: listing its files, once, in up to one request for each", archive.name)
    reader = _open(archive)
    reader.seek(listing.resume_at or 0)
    with tarfile.open(fileobj=reader, mode="r:") as file:
        for number, info in enumerate(file, 1):
            if info.isfile():
                start = info.offset_data
                listing.members.append(
                    ArchiveMember(info.name, start, start + info.size, info.size)
                )
            listing.resume_at = file.offset
            if number % _SAVE_EVERY == 0:
                save()


class PackedFile(Struct, frozen=True):
    """A member of an archive, or all of a remote file."""

    source: SourceFile
    member: ArchiveMember
    cache: Path

    @property
    def path(self) -> Path:
        """No part of it comes from the member's name, which may lead anywhere."""
        return self.cache / digest(self.source.key, self.member.start, self.member.end)

    @property
    def _partial(self) -> Path:
        return self.path.with_suffix(".part")

    @property
    def bytes_to_download(self) -> int:
        if self.source.path or self.path.exists():
            return 0
        held = self._partial.stat().st_size if self._partial.exists() else 0
        return self.member.end - self.member.start - held

    def unpack(self) -> Path:
        """Return its path in the cache. Raises `OSError` if it is damaged, or else `InputError`."""
        from huggingface_hub.utils import WeakFileLock  # type: ignore[attr-defined]

        if not self.path.exists():
            with disk_faults():
                self.cache.mkdir(parents=True, exist_ok=True)
                with WeakFileLock(self.path.with_suffix(".lock")):
                    if not self.path.exists():  # Another process may have been quicker.
                        self._write()
        return self.path

    def _write(self) -> None:
        if not self.source.path:
            self._download()
            if not self.member.zipped:
                self._partial.replace(self.path)
                return
        try:
            with _open(self.source) if self.source.path else self._partial.open("rb") as file:
                file.seek(self.member.start if self.source.path else 0)
                replace_files({self.path: self._contents(file)}, keep_mode=False)
        except (*_DAMAGE, RuntimeError) as error:  # The last is for an unknown method.
            remove(self._partial)
            raise OSError(f"its copy in {self.source.name} is damaged ({error})") from None
        remove(self._partial)

    def _download(self) -> None:
        start, end = self.member.start, self.member.end
        with self._partial.open("ab") as file:
            for at in range(start + file.tell(), end, REQUEST_BYTES):
                file.write(self.source.read(at, min(at + REQUEST_BYTES, end)))
                file.flush()
        if self._partial.stat().st_size != end - start:
            remove(self._partial)
            raise OSError(f"{self.source.name} ends before it does")

    def _contents(self, file: IO[bytes]) -> Iterator[bytes]:
        left = self.member.size
        read = _unzipped(file, self.member).read if self.member.zipped else file.read
        while left:
            if not (chunk := read(min(left, 2**20))):
                raise EOFError("it is cut off")
            left -= len(chunk)
            yield chunk


def _unzipped(file: IO[bytes], member: ArchiveMember) -> zipfile.ZipExtFile:
    """Read a member from its header on, and check its checksum."""
    signature, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    if signature != b"PK\x03\x04" or member.zipped is None:
        raise zipfile.BadZipFile("it has no header")
    file.seek(name_bytes + extra_bytes, io.SEEK_CUR)
    info = zipfile.ZipInfo(PurePosixPath(member.name).name)
    info.compress_type, info.compress_size, info.CRC = member.zipped
    info.file_size = member.size
    return zipfile.ZipExtFile(file, "r", info)
