"""A folder of pictures with a `metadata` file, in the layout of Hugging Face's imagefolder."""

from pathlib import Path

from msgspec.structs import replace

from snellen.datasets.row import Row, Table, column_key

_FILES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_SPLITS = {
    "test": ("test", "testing", "eval", "evaluation"),
    "validation": ("validation", "valid", "val", "dev"),
    "train": ("train", "training"),
}
"""The names of each split's folder. The first split that exists is the default."""


def metadata_in(folder: Path) -> Path | None:
    return next((folder / name for name in _FILES if (folder / name).is_file()), None)


def metadata_by_split(folder: Path) -> dict[str, Path]:
    """Return the metadata file of each subfolder that has one, the default split first."""
    order = [name for names in _SPLITS.values() for name in names]
    parents = (path for base in (folder, folder / "data") for path in sorted(base.glob("*/")))
    found = {path.name: file for path in parents if (file := metadata_in(path))}

    def place(name: str) -> int:
        return order.index(name.lower()) if name.lower() in order else len(order)

    files = {name: found[name] for name in sorted(found, key=place)}
    for split, names in _SPLITS.items():  # As `datasets` calls them.
        if name := next((each for each in found if each.lower() in names), None):
            files.setdefault(split, found[name])
    return files


def from_metadata(table: Table) -> Table:
    """Read `file_names` and `NAME_file_name` as images, and a path's first folder as its split."""
    named = [name for name in table.columns if " file name" in f" {column_key(name)}"]
    if not named or table.column("image", "images") or not table.readable:
        return table
    splits = {name: split for split, names in _SPLITS.items() for name in names}

    def cells_of(row: Row) -> dict[str, object]:
        paths = [path for name in named for path in row.texts(name)]
        split = paths and splits.get(paths[0].replace("\\", "/").partition("/")[0].lower())
        own = {name: cell for name, cell in row.cells.items() if name not in named}
        return own | {"image": paths} | ({"split": split} if split and not row.has("split") else {})

    rows = [r if r.fault else Row(cells_of(r), r.where, r.position, r.origin) for r in table.rows]
    columns = dict.fromkeys(name for row in rows for name in row.cells)
    return replace(table, columns=tuple(columns), rows=tuple(rows))


def with_pictures_in(table: Table, folder: Path) -> Table:
    """Look for the rows' pictures in this folder, not beside the file."""
    origin = folder.absolute() / Path(table.source).name
    rows = (Row(row.cells, row.where, row.position, origin, row.fault) for row in table.rows)
    return replace(table, rows=tuple(rows))
