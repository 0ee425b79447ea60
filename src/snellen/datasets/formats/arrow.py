"""Rows from Parquet files and Arrow tables, whose images stay on disk."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from snellen.core.errors import InputError
from snellen.datasets.cells import HEAVY, BadRow, Blob, lighten
from snellen.datasets.row import Row, Table, refuse_large

MAX_TEXT = 2**29

_BATCH_ROWS = 16
_WINDOW_BYTES = 64 * 2**20
_PRESENT = b""
"""Marks bytes that are there but were not read."""

_cursor_lock = threading.Lock()


class ParquetSource(Protocol):
    """A Parquet file, on disk or elsewhere. Equal sources hold the same bytes."""

    def __hash__(self) -> int: ...

    def open(self) -> Any:
        """A `pyarrow.parquet.ParquetFile`."""

    def require(self, group: int) -> None:
        """Called before the pictures of a row group are read."""


class LocalParquet(Struct, frozen=True):
    path: Path
    modified: int

    @classmethod
    def at(cls, path: Path) -> "LocalParquet":
        return cls(path, path.stat().st_mtime_ns)

    def open(self) -> Any:
        return open_parquet(self.path)

    def require(self, group: int) -> None:
        pass


def read_parquet(path: Path) -> Table:
    # Shards have the same names in every config's folder.
    origin = path.absolute()
    name = f"{origin.parent.name}/{path.name}" if "-of-" in path.name else path.name
    with readable(path):
        source = LocalParquet.at(origin)
        with source.open() as file:
            columns = tuple(file.schema_arrow.names)
            refuse_large(path, len(columns), file.metadata.num_rows)
        rows = numbered_rows(parquet_cells(source), name, origin)
        return Table(str(path), columns, tuple(_within_limit(path, rows)))


@contextmanager
def readable(name: Path | str) -> Iterator[None]:
    """Turns the errors of reading a Parquet file into `InputError`."""
    try:
        yield
    except (pa.ArrowException, OSError, BadRow, ValueError) as error:
        raise InputError(f"{name}: it is cut off, or not a Parquet file ({error})") from None


def from_arrow(table: Any, name: str, origin: Path, revision: str | None = None) -> Table:
    """Build a table from the memory-mapped Arrow table of a `datasets.Dataset`."""

    def cell(index: int, column: str) -> Any:
        return table.column(column)[index].as_py()

    rows = numbered_rows(_light_cells(table.to_batches(256), cell), name, origin)
    return Table(name, tuple(table.column_names), tuple(rows), revision)


def numbered_rows(records: Iterable[dict[str, Any]], name: str, origin: Path) -> Iterator[Row]:
    return (Row(cells, f"{name}, row {n}", n, origin) for n, cells in enumerate(records, 1))


def open_parquet(file: Any, metadata: Any = None) -> Any:
    return pq.ParquetFile(file, metadata=metadata, buffer_size=2**20, pre_buffer=False)


def _within_limit(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """Limit the total text. Parquet stores a repeated text once, so a tiny file can be huge."""
    held = 0
    for row in rows:
        held += _total(row.cells, lambda cell: len(cell) if isinstance(cell, str) else 0)
        if held > MAX_TEXT:
            raise InputError(f"{path}: its text is over the limit of {MAX_TEXT >> 20} MiB")
        yield row


def _total(value: Any, measure: Callable[[Any], int]) -> int:
    """Sum `measure` over the values in nested lists and dicts."""
    if not isinstance(value, dict | list):
        return measure(value)
    parts = value.values() if isinstance(value, dict) else value
    return sum(_total(part, measure) for part in parts)


def parquet_cells(source: ParquetSource) -> Iterator[dict[str, Any]]:
    """Yield each row's cells, with a `Blob` for each picture."""
    with source.open() as file:
        for group in range(file.num_row_groups):
            skipped = picture_leaves(file, group)
            rows = _group_cells(source, file, group, skipped)
            if skipped:
                rows = list(rows)
                if not all(_count_agrees(leaf, rows) for leaf in skipped.values()):
                    source.require(group)  # Some rows have a path or nothing in place of bytes.
                    rows = _group_cells(source, file, group, {})
            yield from rows


def picture_leaves(file: Any, group: int) -> dict[str, Any]:
    """Return a row group's image column chunks, by path. Listing the rows skips them."""
    metadata = file.metadata.row_group(group)
    leaves = {
        leaf.path_in_schema: leaf for leaf in map(metadata.column, range(metadata.num_columns))
    }
    binary = {field.name for field in file.schema_arrow if _is_binary(field.type)}

    def is_picture(name: str, leaf: Any) -> bool:
        if name in binary:
            return _nulls(leaf) == 0 and len(binary) < len(leaves)
        # An image's `path` shows whether it is there, so its `bytes` needn't be read for that.
        return name.endswith(".bytes") and name.removesuffix("bytes") + "path" in leaves

    return {
        name: leaf
        for name, leaf in leaves.items()
        if _is_large(leaf, metadata) and is_picture(name, leaf)
    }


def _is_large(leaf: Any, metadata: Any) -> bool:
    return bool(leaf.total_uncompressed_size > HEAVY * metadata.num_rows)


def _is_binary(kind: Any) -> bool:
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _nulls(leaf: Any) -> int | None:
    known = leaf.statistics is not None and leaf.statistics.has_null_count
    return leaf.statistics.null_count if known else None


def _count_agrees(leaf: Any, rows: Iterable[dict[str, Any]]) -> bool:
    """Whether the rows hold as many pictures as the file's statistics count for a skipped leaf."""
    if not (nulls := _nulls(leaf)):
        return True
    column = leaf.path_in_schema.partition(".")[0]
    blobs = _total([cells.get(column) for cells in rows], lambda cell: isinstance(cell, Blob))
    return bool(blobs == leaf.num_values - nulls)


def _group_cells(
    source: ParquetSource, file: Any, group: int, skipped: Collection[str]
) -> Iterable[dict[str, Any]]:
    metadata = file.metadata.row_group(group)
    leaves = map(metadata.column, range(metadata.num_columns))
    read = {leaf.path_in_schema: leaf for leaf in leaves if leaf.path_in_schema not in skipped}
    size = _BATCH_ROWS if any(_is_large(leaf, metadata) for leaf in read.values()) else 256
    names = file.schema_arrow.names

    def filled(batch: Any) -> Any:
        for at, name in enumerate(names):
            if name in skipped:  # A column of plain bytes.
                batch = batch.add_column(at, name, pa.array([_PRESENT] * batch.num_rows))
        return batch

    batches = map(filled, file.iter_batches(size, [group], list(read), use_threads=False))
    cell = partial(_parquet_cell, source, group)
    return _light_cells(batches, cell, {leaf.partition(".")[0] for leaf in skipped})


def _light_cells(
    batches: Iterable[Any], cell: Callable[[int, str], Any], skipped: Iterable[str] = ()
) -> Iterator[dict[str, Any]]:
    index = 0
    for batch in batches:
        names = batch.schema.names
        columns = [_to_list(batch.column(at), name in skipped) for at, name in enumerate(names)]
        for values in zip(*columns, strict=True):
            yield {
                name: lighten(value, partial(cell, index, name))
                for name, value in zip(names, values, strict=True)
            }
            index += 1


def _to_list(array: Any, bytes_skipped: bool) -> list[Any]:
    """Like `to_pylist`, with a placeholder for each binary value."""
    kind = array.type
    if _is_binary(kind):
        return [_PRESENT if valid else None for valid in array.is_valid().to_pylist()]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        parts = iter(_to_list(array.flatten(), bytes_skipped))
        lengths = array.value_lengths().to_pylist()
        return [None if length is None else list(islice(parts, length)) for length in lengths]
    if pa.types.is_struct(kind):
        fields = {
            field.name: _to_list(child, bytes_skipped)
            for field, child in zip(kind, array.flatten(), strict=True)
        }
        if bytes_skipped and "path" in fields:
            fields["bytes"] = [_PRESENT] * len(array)
        return [
            {name: values[at] for name, values in fields.items()} if valid else None
            for at, valid in enumerate(array.is_valid().to_pylist())
        ]
    if pa.types.is_float32(kind):  # Widened directly, 0.1 would read 0.100000001490116.
        array = array.cast(pa.string()).cast(pa.float64())
    return list(array.to_pylist())


class _Cursor:
    """Streams one row group, which may be a whole file, and remembers the latest rows."""

    def __init__(self, source: ParquetSource, group: int) -> None:
        self._file, self._group = source.open(), group
        self._rewind()

    def _rewind(self) -> None:
        self._batches = self._file.iter_batches(_BATCH_ROWS, [self._group], use_threads=False)
        self._window: deque[tuple[int, Any]] = deque()
        self._end = self._bytes = 0

    def cell(self, index: int, column: str) -> Any:
        if self._window and index < self._window[0][0]:
            self._rewind()
        while index >= self._end:
            batch = next(self._batches, None)
            if batch is None:
                raise IndexError("the row is gone")
            self._window.append((self._end, batch))
            self._end += batch.num_rows
            self._bytes += batch.nbytes
            while self._bytes > _WINDOW_BYTES and len(self._window) > 2:
                self._bytes -= self._window.popleft()[1].nbytes
        start, batch = next(entry for entry in reversed(self._window) if entry[0] <= index)
        return batch.column(column)[index - start].as_py()


@lru_cache(maxsize=2)
def _cursor(source: ParquetSource, group: int) -> _Cursor:
    return _Cursor(source, group)


def _parquet_cell(source: ParquetSource, group: int, index: int, column: str) -> Any:
    source.require(group)
    with _cursor_lock:
        return _cursor(source, group).cell(index, column)
