"""The pictures of a folder: the only files that the annotator serves."""

import os
from pathlib import Path

from snellen.core.errors import BadImage
from snellen.core.image import Image
from snellen.core.printable import printable
from snellen.datasets.images import images_in, is_file
from snellen.media.opening import open_header

_SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".mpo", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}


class Folder:
    def __init__(self, root: Path, data_file: Path) -> None:
        self.root = root
        self.paths: list[Path] = []
        """It only grows, so that an index means the same picture to every tab."""
        self.indices: dict[str, int] = {}
        """By the picture's cell in the data file."""
        self.left_out: list[str] = []
        self._data_file = data_file

    def scan(self) -> None:
        self.left_out = []
        for parent, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
                self._consider(path)

    def cell(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._data_file.parent)).as_posix()

    def image(self, index: int) -> Image:
        if not 0 <= index < len(self.paths):
            raise BadImage("there is no such picture")
        path = self.paths[index]
        if not self._contains(path):
            raise BadImage(f"{path.name} is no longer in the folder")
        return self._images_of(self.cell(path))[0]

    def _consider(self, path: Path) -> None:
        cell, name = self.cell(path), str(path.relative_to(self.root))
        if cell in self.indices or (path.suffix and path.suffix.lower() not in _SUFFIXES):
            return
        if not self._contains(path):
            self.left_out.append(f"{printable(name)} (a link that leaves the folder, or no file)")
        elif not (path.suffix or _is_picture(path)):
            return
        elif printable(cell) != cell or [i.name for i in self._images_of(cell)] != [str(path)]:
            self.left_out.append(f"{printable(name)} (a data file can't hold this name)")
        else:
            self.indices[cell] = len(self.paths)
            self.paths.append(path)

    def _contains(self, path: Path) -> bool:
        return is_file(path) and path.resolve().is_relative_to(self.root)

    def _images_of(self, cell: str) -> list[Image]:
        return images_in(cell, cell, self._data_file)


def _is_picture(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            open_header(file.read(2**20))
    except (OSError, ValueError):
        return False
    return True
