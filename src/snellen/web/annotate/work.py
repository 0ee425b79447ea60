"""A folder's entries. Finished ones are the data file's rows; the rest wait in a file beside it."""

import shlex
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct

from snellen.benchmarks.builtin.wimmelbench.files import ANNOTATIONS, Boxed, item_id, read_objects
from snellen.benchmarks.catalogue import ANNOTATED
from snellen.core.errors import InputError
from snellen.core.files import replace_files
from snellen.core.hashing import digest
from snellen.core.wording import count
from snellen.web.annotate import files
from snellen.web.annotate.entry import Annotation, Cells, from_row, missing, to_row
from snellen.web.annotate.folder import Folder


class Conflict(Exception):
    """The files changed on disk after the page loaded them."""


class Stored(Struct, frozen=True, omit_defaults=True):
    entry: Annotation
    other: Cells = {}
    """The columns that the annotator doesn't know."""


class SaveState(Struct, frozen=True):
    """What the page needs to know of a saved entry."""

    version: str
    missing: str


class Work:
    def __init__(self, root: Path, output: Path | None = None) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: {'it is not a' if root.exists() else 'no such'} folder")
        output = output or root / ANNOTATED
        if output.is_dir():
            output /= ANNOTATED
        if output.suffix.lower() != ".json":
            raise InputError(f"--output {output}: name a .json file, or a folder that exists")
        self.data_file = output.parent.resolve() / output.name
        self.unfinished_file = self.data_file.with_suffix(".unfinished.json")
        self.folder = Folder(root.resolve(), self.data_file)
        self.revision = ""
        self._removed: dict[str, Cells] = {}
        """The unknown columns of deleted entries, for when that is undone."""
        self._import_notice = ""
        self.load()
        try:
            tempfile.TemporaryFile(dir=self.data_file.parent).close()
            if not (self.data_file.exists() or self.unfinished_file.exists()):
                self._import_wimmelbench()
        except OSError as error:
            raise InputError(
                f"can't write in {self.data_file.parent}: {error.strerror}. Save elsewhere with "
                "--output FILE.json; the pictures can stay where they are."
            ) from None

    @property
    def command(self) -> str:
        return shlex.join(["snellen", "run", str(self.data_file), "-m", "MODEL"])

    @property
    def entries(self) -> list[Annotation]:
        return [kept.entry for kept in self._kept.values()]

    @property
    def notices(self) -> list[str]:
        notices = [self._import_notice] if self._import_notice else []
        if left_out := self.folder.left_out:
            notices.append(f"Left out {count(len(left_out), 'file')}: {', '.join(left_out[:3])}.")
        if self._uneditable:
            notices.append(
                f"Kept unchanged and not shown: {count(len(self._uneditable), 'row')} of "
                f"{self.data_file.name} with a missing picture or a form that can't be edited here."
            )
        return notices

    def save_state(self, id_: str) -> SaveState:
        kept = self._kept[id_]
        stored = self._rows.get(id_, kept)
        return SaveState(digest(stored), "" if id_ in self._rows else missing(kept.entry))

    def load(self) -> None:
        """Reload the pictures and both files from disk."""
        self.folder.scan()
        revision = self._revision_on_disk()
        head, rows = files.read_document(self.data_file, "items")
        unfinished_head, listed = files.read_document(self.unfinished_file, "entries")
        try:
            unfinished = msgspec.convert(listed, list[Stored])
        except msgspec.ValidationError as error:
            raise files.unreadable(self.unfinished_file, str(error)) from None
        self.revision, self._heads = revision, (head, unfinished_head)
        # An entry is in both files if a save was cut short. Then its row counts.
        self._kept = {kept.entry.id: kept for kept in unfinished}
        self._rows: dict[str, Cells] = {}
        self._uneditable: list[Cells] = []
        for row in rows:
            read = from_row(row)
            if read and read[0].id not in self._rows and read[0].image in self.folder.indices:
                self._kept[read[0].id], self._rows[read[0].id] = Stored(*read), row
            else:
                self._uneditable.append(row)

    def save(self, revision: str, id_: str, entry: Annotation | None) -> None:
        """Save one entry, or delete it. Raises `Conflict`, `InputError` or `OSError`."""
        if entry and (entry.id != id_ or entry.image not in self.folder.indices):
            raise InputError("the entry has another id, or no picture of this folder")
        if any(str(row.get("id")) == id_ for row in self._uneditable):
            raise InputError(f'another row has the id "{id_}"')
        if not revision == self.revision == self._revision_on_disk():
            raise Conflict(f"{self.data_file.name} was changed in another tab or another program.")
        kept, rows = dict(self._kept), dict(self._rows)
        if before := kept.pop(id_, None):
            self._removed[id_] = before.other
        rows.pop(id_, None)
        if entry:
            kept[id_] = Stored(entry, self._removed.get(id_, {}))
            if entry.review == "accepted" and not missing(entry):
                row = to_row(entry)
                rows[id_] = row | kept[id_].other | row
        self._write(kept, rows)

    def _write(self, kept: dict[str, Stored], rows: dict[str, Cells]) -> None:
        def unfinished(kept: dict[str, Stored], rows: dict[str, Cells]) -> list[Stored]:
            return [kept[id_] for id_ in sorted(kept.keys() - rows.keys())]

        contents = {}
        if (waiting := unfinished(kept, rows)) != unfinished(self._kept, self._rows):
            listed = msgspec.to_builtins(waiting)
            contents[self.unfinished_file] = files.to_document(self._heads[1], "entries", listed)
        if rows != self._rows:
            ordered = sorted(rows.values(), key=lambda row: (row["image"], row["id"]))
            contents[self.data_file] = files.to_document(
                self._heads[0], "items", ordered + self._uneditable
            )
        # The file that gains an entry goes first, so that a crash between the two loses none.
        gains_row = len(rows) > len(self._rows)
        order = reversed(contents) if gains_row else contents
        replace_files({path: [contents[path]] for path in order})
        self._kept, self._rows, self.revision = kept, rows, self._revision_on_disk()

    def _revision_on_disk(self) -> str:
        return digest(files.read_bytes(self.data_file), files.read_bytes(self.unfinished_file))

    def _import_wimmelbench(self) -> None:
        path = self.folder.root / ANNOTATIONS
        if not path.is_file():
            return
        try:
            pictures = read_objects(path, Boxed)
        except InputError as error:
            self._import_notice = f"Not opened: {error}"
            return
        kept, left_out = {}, []
        for picture, objects in pictures.items():
            places = (self.folder.cell(path.parent / sub / picture) for sub in ("img", ""))
            image = next((cell for cell in places if cell in self.folder.indices), None)
            for name, boxed in objects.items():
                row = {"id": item_id(picture, name).strip(), "image": image, "object": name}
                row |= {"description": boxed.description, "origin": ANNOTATIONS}
                if read := from_row(row | {"box": boxed.bbox}):
                    kept[read[0].id] = Stored(read[0])
                else:
                    left_out.append(item_id(picture, name))
        if left_out:
            self._import_notice = (
                f"Left out {count(len(left_out), 'object')} of {ANNOTATIONS} with a missing "
                f"picture or a box that isn't from 0 to 1: {', '.join(left_out[:3])}."
            )
        self._write(kept, {id_: to_row(k.entry) for id_, k in kept.items() if not missing(k.entry)})
