"""Counts the rows of a large text file, to refuse an oversized one before it is parsed."""

from codecs import iterdecode
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from snellen.datasets.formats.text import TextFile, open_file
from snellen.datasets.row import MAX_CELLS, MAX_ROWS, refuse_cells, refuse_large

COUNT_AT = 1000
"""After this many rows a reader knows the number of columns, and counts the remaining rows."""

_CHUNK = 2**20
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},:'))


def refuse_many_rows(file: TextFile, columns: int, rows: Callable[[], Iterable[object]]) -> None:
    """Refuse a file with too many rows. `rows` is only called if it has enough lines for that."""
    most = min(MAX_ROWS, MAX_CELLS // max(1, columns))
    ends = 0
    with open_file(file.path) as raw:
        while ends < most and (chunk := raw.read(_CHUNK)):
            ends += chunk.count(b"\n") or chunk.count(b"\r")
    if ends >= most:
        refuse_large(file.path, columns, sum(1 for _ in islice(rows(), most + 1)))


def refuse_large_document(file: TextFile) -> None:
    """Counts the rows of a JSON document in any of its shapes, from its brackets and commas."""
    if file.path.stat().st_size < 2 * MAX_ROWS:
        return
    import numpy as np

    depth, quoted, last, is_list = 0, 0, 0, None
    commas, opened, listed = np.zeros(5, int), np.zeros(5, int), 0
    for chunk in _structure(file):
        marks = np.frombuffer(chunk, np.uint8)
        quotes = marks == ord('"')
        inside = (np.cumsum(quotes) + quoted) % 2
        quoted = (quoted + int(quotes.sum())) % 2
        if not len(marks := marks[(inside == 0) & ~quotes]):
            continue
        is_list = marks[0] == ord("[") if is_list is None else is_list
        opens, closes = np.isin(marks, list(b"[{")), np.isin(marks, list(b"]}"))
        depths = depth + np.cumsum(opens.astype(int) - closes)
        levels, in_list = depths.clip(0, 4), np.append(last, marks[:-1]) != ord(":")
        commas += np.bincount(levels[marks == ord(",")], minlength=5)
        opened += np.bincount(levels[opens], minlength=5)
        listed += int(((marks == ord("{")) & (levels == 3) & in_list).sum())
        depth, last = int(depths[-1]), int(marks[-1])
        if is_list:
            rows, cells = commas[1] + 1, commas[2] + opened[2]
        elif opened[1] > 1:  # Objects, one after the other.
            rows, cells = opened[1], commas[1] + opened[1]
        else:  # An object of id to row, of lists of rows, or of columns.
            rows = max(opened[2], listed, commas[2] // max(1, opened[2]) + 1)
            cells = commas[3] + listed if listed else commas[2] + opened[2]
        refuse_large(file.path, 1, int(rows))
        refuse_cells(file.path, int(cells))


def _structure(file: TextFile) -> Iterator[bytes]:
    """The file's brackets, commas, colons and unescaped quotes."""
    with open_file(file.path) as raw:
        raw.seek(file.start)
        carried = b""
        for text in iterdecode(iter(lambda: raw.read(_CHUNK), b""), file.encoding, "replace"):
            data = (carried + text.encode()).replace(b"\\\\", b"")
            carried = b"\\" if data.endswith(b"\\") else b""
            yield data.replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
