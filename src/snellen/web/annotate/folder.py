"""The pictures of a folder: the only files that the annotator serves."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from snellen.core.errors import BadImage
from snellen.core.image import IMAGE, Image
from snellen.core.medium import UNREADABLE, Medium
from snellen.core.printable import printable
from snellen.datasets.images import file_image, images_in, is_file
from snellen.datasets.row import BadRow
from snellen.media.opening import open_header

_SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".mpo", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}


class Folder:
    """A picture is known by its content's digest. Its cell is its path in the data file."""

    def __init__(self, root: Path, data_file: Path) -> None:
        self.root = root
        self.paths: dict[str, Path] = {}
        """By cell."""
        self.digests: dict[str, str] = {}
        """By cell."""
        self.left_out: list[str] = []
        self._first_cells: dict[str, str] = {}
        self._data_file = data_file

    def scan(self) -> None:
        self.left_out, paths = [], list[Path]()
        for parent, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            files = (Path(parent, name) for name in sorted(names) if name[0] != ".")
            paths += filter(self._takes, files)
        with ThreadPoolExecutor(4) as pool:
            digests = list(pool.map(_digest, paths))
        self.paths = {self.cell(path): path for path in paths}
        self.digests = dict(zip(self.paths, digests, strict=True))
        self._first_cells = {digest: cell for cell, digest in reversed(self.digests.items())}

    def cell(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._data_file.parent)).as_posix()

    def find(self, cell: str, digest: str) -> str | None:
        """Return the picture's cell as of the last scan. Among copies, `cell` is preferred."""
        return cell if self.digests.get(cell) == digest else self._first_cells.get(digest)

    def has_changed(self, cell: str) -> bool:
        """Whether the picture was replaced, renamed or deleted since the last scan."""
        path = self.paths[cell]
        return not self._contains(path) or _digest(path) != self.digests[cell]

    def is_elsewhere(self, cell: str) -> bool:
        """Whether the cell is none of this folder's pictures, nor a file that is missing."""
        if cell in self.paths:
            return False
        try:
            paths = [Path(image.name) for image in self._images_of(cell)]
        except BadRow:
            return True
        return len(paths) != 1 or not paths[0].is_absolute() or is_file(paths[0])

    def image(self, digest: str) -> Image:
        """Return the picture with this content, or raise `BadImage`."""
        cell = self._first_cells.get(digest)
        if cell is None or self.has_changed(cell):
            raise BadImage("the picture is no longer in the folder")
        return file_image(self.paths[cell])

    def _takes(self, path: Path) -> bool:
        if path.suffix and path.suffix.lower() not in _SUFFIXES:
            return False
        cell = self.cell(path)
        if not self._contains(path):
            cause = "a link that leaves the folder, or no file"
        elif not (path.suffix or _is_picture(path)):
            return False
        elif printable(cell) != cell or [i.name for i in self._images_of(cell)] != [str(path)]:
            cause = "a data file can't hold this name"
        elif not os.access(path, os.R_OK):
            cause = "it can't be read"
        else:
            return True
        self.left_out.append(f"{printable(str(path.relative_to(self.root)))} ({cause})")
        return False

    def _contains(self, path: Path) -> bool:
        return is_file(path) and path.resolve().is_relative_to(self.root)

    def _images_of(self, cell: str) -> list[Image]:
        return images_in(cell, cell, self._data_file)


def _digest(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return UNREADABLE
    # File times are coarse: a file this new could change again and keep them.
    if time.time() - stat.st_ctime < 2:
        return Medium.from_file(IMAGE, path).digest
    return _cached_digest(path, (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino))


@lru_cache(maxsize=2**18)
def _cached_digest(path: Path, _state: tuple[int, ...]) -> str:
    return Medium.from_file(IMAGE, path).digest


def _is_picture(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            open_header(file.read(2**20))
    except (OSError, ValueError):
        return False
    return True
