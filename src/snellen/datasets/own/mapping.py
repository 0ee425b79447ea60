"""A TOML file that maps the columns of any file or Hub data set to items."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from snellen.core.errors import InputError, unknown_name
from snellen.core.item import Dataset
from snellen.datasets.answers import Written
from snellen.datasets.formats.text import read_toml
from snellen.datasets.own.box_rows import BoxColumns
from snellen.datasets.own.columns import Columns
from snellen.datasets.own.table import find_columns, load_columns
from snellen.datasets.row import Table
from snellen.datasets.sources.hub import Hub, load_rows

Names = str | tuple[str, ...]


class _ColumnNames(Struct, frozen=True, kw_only=True):
    """What is left out is found under its usual name."""

    id: str | None = None
    question: str | None = None
    options: Names | None = None
    answer: str | None = None
    images: Names | None = None
    hint: str | None = None
    cluster: str | None = None
    groups: Names | None = None
    box: str | None = None
    """Boxes count only if this is named."""
    object: str | None = None
    description: str | None = None


class Mapping(Struct, frozen=True, kw_only=True):
    name: str = ""
    path: str | None = None
    hub: str | None = None
    config: Names = ()
    split: str = "test"
    revision: str | None = None
    answer_is: Written | None = None
    columns: _ColumnNames = _ColumnNames()
    protocol: dict[str, Any] = {}
    """As it was written: the engine interprets it."""

    @property
    def source(self) -> Hub:
        return Hub((self.hub,) if self.hub else (), _several(self.config), self.revision)

    def load(
        self, data: Path | None = None, split: str | None = None, fetch_urls: bool = False
    ) -> Dataset:
        """`data` and `split` take the place of the mapping's own."""
        named = {
            role: _several(names)
            for role, names in msgspec.structs.asdict(self.columns).items()
            if names is not None
        }
        wanted = [name for names in named.values() for name in names if name]
        if "question" not in named and "object" not in named:
            wanted.append("question")
        local = data or (Path(self.path) if self.path else None)
        table = load_rows(self.source, split or self.split, local=local, columns=wanted)
        of_boxes = {
            role: named.pop(role)[0] for role in BoxColumns.__struct_fields__ if role in named
        }
        columns = _resolve(table, named)
        boxes = BoxColumns(**of_boxes) if self.columns.box else None
        return load_columns(
            table, columns, boxes, fixed=named, answer_is=self.answer_is, fetch_urls=fetch_urls
        )


def read_mapping(path: Path) -> Mapping:
    raw = _known_keys(path, read_toml(path), Mapping)
    if isinstance(raw.get("columns"), dict):
        raw["columns"] = _known_keys(path, raw["columns"], _ColumnNames)
    try:
        mapping = msgspec.convert(raw, Mapping)
    except msgspec.ValidationError as error:
        fault = str(error).replace("`$.", "`")
        if "answer_is" in fault:
            fault = '`answer_is` must be "letter", "text", "index0" or "index1"'
        raise InputError(f"{path}: {fault}") from None
    if bool(mapping.path) == bool(mapping.hub):
        raise InputError(f'{path}: give either path = "FILE" or hub = "OWNER/NAME"')
    data = mapping.path and str(path.parent / Path(mapping.path.replace("\\", "/")).expanduser())
    return replace(mapping, name=mapping.name or path.stem, path=data)


def _known_keys(path: Path, raw: dict[str, Any], struct: type[Struct]) -> dict[str, Any]:
    for key in raw:
        if key.lower() not in struct.__struct_fields__:
            if key in Mapping.__struct_fields__:
                raise InputError(f"{path}: move `{key}` above the line [columns]")
            raise InputError(f"{path}: {unknown_name('key', key, struct.__struct_fields__)}")
    return {key.lower(): value for key, value in raw.items()}


def _several(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def _resolve(table: Table, named: dict[str, tuple[str, ...]]) -> Columns:
    chosen: dict[str, Any] = {
        role: names if role in ("options", "images", "groups") else names[0] or None
        for role, names in named.items()
    }
    if "images" in chosen:
        chosen["spare_image"] = None
    taken = {table.column(name) for names in named.values() for name in names}
    free = replace(table, columns=tuple(name for name in table.columns if name not in taken))
    return replace(find_columns(free), **chosen)
